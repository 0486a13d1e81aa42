"""Reading the files that people type, and writing the ones that must not be lost."""

import errno
import importlib.util
import json
import math
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


def decode_text(data: bytes) -> str:
    """A file's text, with line feeds for line ends. Raises UnicodeError if it is not text."""
    from charset_normalizer import from_bytes  # here, since most importers of this module never need it

    encodings = ["utf_8", "cp1252", json.detect_encoding(data)]  # the last may be a form of UTF-16
    # With no threshold, a short file is never refused for having many accents or symbols.
    readings = from_bytes(data, cp_isolation=encodings, threshold=math.inf, preemptive_behaviour=False)
    # By the library's own ranking, UTF-8 with a zero-width space in it can look more like Windows-1252.
    best = min(readings, key=lambda reading: reading.encoding == "cp1252", default=None)
    if best is None:
        raise UnicodeError("it is not text in UTF-8, UTF-16 or Windows-1252")
    return str(best).replace("\r\n", "\n").replace("\r", "\n")


def write_private(path: Path, data: bytes) -> None:
    """Write a file that only its owner can read. After a crash it is whole or absent."""
    with private_file(path, replace=True) as file:
        file.write(data)


@contextmanager
def private_file(path: Path, *, replace: bool) -> Iterator[IO[bytes]]:
    """`write_private` as a stream. Without `replace`, a file that is there by the end is an error."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name[:40]}-")
    try:
        with open(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        (os.replace if replace else _name_without_replacing)(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
    sync_folder(path.parent)


def _name_without_replacing(draft: str, path: Path) -> None:
    try:
        os.link(draft, path)
    except OSError:
        if os.path.lexists(path):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(path)) from None
        os.rename(draft, path)  # a file system with no hard links, as on a USB stick


def sync_folder(path: Path) -> None:
    """Make the names in it last through a power cut."""
    folder = os.open(path, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def installed_folder(package: str) -> Path:
    """Where a folder of plain files is, in a checkout or in an installed wheel."""
    spec = importlib.util.find_spec(package)
    assert spec is not None
    return Path(next(iter(spec.submodule_search_locations or [])))
