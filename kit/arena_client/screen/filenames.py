"""Which names in an upload are kept, dropped or refused. A kept name can always be written on Linux."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Collection, Iterable
from pathlib import Path

from arena_client.screen.findings import Refusal

# The lengths are in bytes of UTF-8. Some file systems of containers take a little under the usual 255.
LONGEST_NAME, LONGEST_PATH, MAX_FOLDERS = 240, 512, 20

JUNK = frozenset(
    {"__macosx", ".ds_store", "icon\r", "thumbs.db", "desktop.ini"}
    | {"__pycache__", ".ipynb_checkpoints", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
    | {".git", ".hg", ".svn", ".idea", ".vscode", ".venv", ".conda"}
)

# A virtual environment may have any name, and may share its folder with the student's own files.
VENV_MARKER = "pyvenv.cfg"
VENV_PARTS = frozenset({VENV_MARKER, "bin", "etc", "include", "lib", "lib64", "scripts", "share"})


def decode_name(raw: bytes) -> str:
    """A name that the zip doesn't mark as UTF-8. macOS writes UTF-8 anyway; the standard says cp437."""
    try:
        return raw.decode("utf-8")
    except UnicodeDecodeError:
        # In Shift JIS and GBK a backslash can be half of a character.
        return (raw.replace(b"\\", b"_") if b"/" in raw else raw).decode("cp437")


def normal_path(name: str) -> str:
    """`name` as a relative path with forward slashes."""
    parts = name.replace("\\", "/").split("/")
    if name.startswith(("/", "\\")) or re.match(r"[A-Za-z]:", name) or ".." in parts:
        raise Refusal(
            name,
            "This name points outside the upload: it is absolute or contains '..'.",
            "Put your files in one folder, and zip them from inside it.",
        )
    # macOS splits accents from their letters, and an import looks for them joined.
    return unicodedata.normalize("NFC", "/".join(part for part in parts if part not in ("", ".")))


def upload_path(relative: Path) -> str:
    """The path that a file on this machine would have in an upload."""
    return normal_path(decode_name(os.fsencode(relative.as_posix())))


def is_junk(name: str, beside_venv_marker: bool = False) -> bool:
    name = name.lower()
    return name in JUNK or name.startswith("._") or (beside_venv_marker and name in VENV_PARTS)


def without_junk(paths: Collection[str]) -> set[str]:
    split = [path.split("/", MAX_FOLDERS + 1) for path in paths]
    venvs = {tuple(parts[:-1]) for parts in split if parts[-1] == VENV_MARKER}
    return {
        "/".join(parts)
        for parts in split
        if not any(is_junk(part, tuple(parts[:depth]) in venvs) for depth, part in enumerate(parts))
    }


def check_writable(paths: Iterable[str]) -> None:
    """Refuse paths that a file system could not hold, alone or together."""
    files: set[str] = set()
    folders: set[str] = set()
    for path in paths:
        _check_path(path)
        if path in files:
            raise Refusal(path, "The upload has two files of this name.", "Keep one, and make a new zip.")
        files.add(path)
        folders.update(path[: slash.start()] for slash in re.finditer("/", path))
    if files & folders:
        raise Refusal(min(files & folders), "This name is both a file and a folder.", "Rename one of them.")


def _check_path(path: str) -> None:
    if not path:
        raise Refusal("(no name)", "A file in the zip has no name.", "Make a new zip.")
    if re.search(r"[\x00-\x1f\x7f]", path):
        raise Refusal(path, "This name contains a control character.", "Rename the file.")
    encoded = path.encode()
    if len(encoded) > LONGEST_PATH or max(map(len, encoded.split(b"/"))) > LONGEST_NAME:
        raise Refusal(
            path,
            f"This name is too long: the limit is {LONGEST_NAME} bytes, or {LONGEST_PATH} with its folders.",
            "Shorten it.",
        )
    if path.count("/") > MAX_FOLDERS:
        raise Refusal(path, f"This file is more than {MAX_FOLDERS} folders down.", "Move it up.")
