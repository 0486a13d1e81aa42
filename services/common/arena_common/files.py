"""Reading the files that people type, and writing the ones that must not be lost."""

import importlib.util
import os
import tempfile
from pathlib import Path


def decode_text(data: bytes) -> str:
    """A text file as editors save it: UTF-8 or UTF-16 with any line ends, or else Windows-1252."""
    try:
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode("cp1252")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_private(path: Path, data: bytes) -> None:
    """Write a file that only its owner can read. After a crash it is whole or absent."""
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}-", delete=False) as draft:
        draft.write(data)
        draft.flush()
        os.fsync(draft.fileno())
    os.replace(draft.name, path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def installed_folder(package: str) -> Path:
    """Where a folder of plain files is, in a checkout or in an installed wheel."""
    spec = importlib.util.find_spec(package)
    assert spec is not None
    return Path(next(iter(spec.submodule_search_locations or [])))
