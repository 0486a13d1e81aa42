"""The student's API token: where it is found, and how it is kept."""

from __future__ import annotations

import getpass
import json
import os
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

from arena_client.console import ToolError, ask

VARIABLE, TOKEN_FILE = "ARENA_TOKEN", ".arena-token"
TYPED = "what you entered"


@dataclass(frozen=True)
class Token:
    text: str = field(repr=False)
    origin: str


def find_token(folder: Path) -> Token:
    if os.environ.get(VARIABLE, "").strip():
        return _parse(os.environ[VARIABLE], VARIABLE)
    file = folder / TOKEN_FILE
    try:
        saved = file.read_bytes()  # PowerShell writes UTF-16
        return _parse(saved.decode(json.detect_encoding(saved), "replace"), str(file))
    except FileNotFoundError:
        pass
    except OSError as error:
        raise ToolError(f"{file} cannot be read: {error.strerror}.") from None
    if not (answer := _ask_unseen("Paste your API token, and press Enter: ")):
        raise ToolError(f"There is no token; paste it when asked, set {VARIABLE}, or save it in {file}.")
    return _parse(answer, TYPED)


def save_token(token: Token, folder: Path) -> None:
    file = folder / TOKEN_FILE
    try:
        with open(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w", encoding="ascii") as saved:
            saved.write(f"{token.text}\n")
    except OSError as error:
        print(f"The token could not be saved in {file} ({error.strerror}), so you will be asked again.")
    else:
        print(f"Saved the token in {file}. Keep that file to yourself.")


def _ask_unseen(question: str) -> str:
    if not (sys.stdin and sys.stdin.isatty()):
        return ask(question)
    try:
        return getpass.getpass(question).strip()
    except (EOFError, UnicodeError):
        return ""


def _parse(text: str, origin: str) -> Token:
    """Whatever surrounds the token, such as quotes or "Bearer ", is ignored. No message quotes `text`."""
    found = {token.lower() for token in re.findall(r"(?i)arena_[0-9a-f]{48}(?![0-9a-f])", text)}
    if len(found) > 1:
        raise ToolError(f"There is more than one token in {origin}; keep only yours.")
    if not found:
        raise ToolError(f"There is no token in {origin}; one is arena_ and 48 hex digits, so copy all of it.")
    return Token(found.pop(), origin)
