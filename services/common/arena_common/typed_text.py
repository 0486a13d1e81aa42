"""A few lines that one person writes for another, such as a question or its answer."""

import unicodedata

from arena_common.net.rpc import invalid

LONGEST_TEXT = 2000


def checked_text(typed: str, wanted: str) -> str:
    """Lines are kept. Whatever else could steer a terminal is refused. `wanted` starts the refusal."""
    lines = [" ".join(line.split()) for line in typed.strip().splitlines()]
    text = "\n".join(lines)
    if not 0 < len(text) <= LONGEST_TEXT or any(
        unicodedata.category(each) == "Cc" for each in "".join(lines)
    ):
        raise invalid(f"{wanted}, in 1 to {LONGEST_TEXT:,} characters of plain text.")
    return text
