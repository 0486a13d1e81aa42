"""A student's file as text that says what Python will see, and can do nothing to a terminal or a page."""

import json
import re
from functools import cache
from pathlib import Path

from arena_client import engine
from arena_client.screen.entry import KIT_PACKAGE
from arena_common.files import installed_folder

# Python calls these printable, and allows some in names, but they leave no mark: fillers and selectors.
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
    """Keeps tabs and line feeds. Whatever else leaves no mark of its own is spelled out, as <U+001B>."""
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
    """Is this source file "template" or "kit", as handed out? Windows may have changed its line ends."""
    if data == b"" and f"/{path}".endswith(f"/{KIT_PACKAGE}/__init__.py"):
        return "kit"
    data = data.replace(b"\r\n", b"\n")
    return next((kind for kind, original in handed_out().items() if data == original), None)
