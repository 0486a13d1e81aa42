"""A student's file as text that says what Python will see, and can do nothing to a terminal or a page."""

import json
import re
from functools import cache
from pathlib import Path

from arena_client import engine
from arena_client.screen.entry import KIT_PACKAGE
from arena_common.files import installed_folder

# Invisible fillers and variation selectors, which Python counts as printable and partly allows in names.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)


def is_source(path: str) -> bool:
    return path.lower().endswith(".py")


def plain_text(data: bytes) -> str:
    """UTF-8 or UTF-16. Any other byte is spelled out, since a reviewer must see what is really there."""
    text = data.decode(json.detect_encoding(data), "backslashreplace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def visible(text: str) -> str:
    """Escapes invisible characters, as in <U+001B>, except tabs and line feeds."""
    hidden = {
        ord(character): f"<U+{ord(character):04X}>"
        for character in set(text) - {"\n", "\t"}
        if not character.isprintable() or _BLANK.match(character)
    }
    return text.translate(hidden) if hidden else text


@cache
def handed_out() -> dict[str, bytes]:
    """The code that every student has, by kind: the template, and the engine that package.py bundles."""
    paths = {"template": installed_folder("arena_kit") / "my_agent.py", "kit": Path(engine.__file__)}
    return {kind: path.read_bytes() for kind, path in paths.items()}


def unchanged_kind(path: str, data: bytes) -> str | None:
    """Returns "template" or "kit" if the file is that handed-out file, apart from Windows line endings."""
    if data == b"" and f"/{path}".endswith(f"/{KIT_PACKAGE}/__init__.py"):
        return "kit"
    data = data.replace(b"\r\n", b"\n")
    return next((kind for kind, original in handed_out().items() if data == original), None)
