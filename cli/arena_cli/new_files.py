"""The files that commands save. Many hold students' work or grades."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from arena_common.errors import ArenaError
from arena_common.files import private_file


def refuse_to_overwrite(files: Iterable[Path]) -> None:
    for file in files:
        if os.path.lexists(file):
            raise ArenaError(f"{file} exists, and is never overwritten; remove it, or write somewhere else.")


@contextmanager
def new_file(file: Path) -> Iterator[IO[bytes]]:
    """Only its owner can read it, and it appears only once it is whole. Raises FileExistsError."""
    with _blaming(file), private_file(file, replace=False) as opened:
        yield opened


def write_report(file: Path, content: bytes) -> None:
    """After a crash it is whole or as it was. Whoever may read the folder may read it."""
    with _blaming(file), private_file(file, replace=True) as opened:
        os.fchmod(opened.fileno(), file.parent.stat().st_mode & 0o666)
        opened.write(content)


@contextmanager
def _blaming(file: Path) -> Iterator[None]:
    """A failed write names no file, and other failures name the draft."""
    try:
        yield
    except OSError as error:
        error.filename = str(file)
        raise
