"""The files that commands save. Many hold students' work or grades."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from arena_common.errors import ArenaError
from arena_common.files import private_file


def refuse_to_overwrite(files: Iterable[Path]) -> None:
    for file in files:
        if os.path.lexists(file):
            raise ArenaError(f"{file} exists, and is never overwritten; remove it, or write somewhere else.")


@contextmanager
def new_file(file: Path) -> Iterator[BinaryIO]:
    """Only its owner can read it, and a failure leaves none of it. Raises FileExistsError."""
    opened = os.fdopen(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb")
    try:
        with opened:
            yield opened
    except BaseException as error:
        file.unlink()
        if isinstance(error, OSError):
            error.filename = str(file)  # a failed write names none
        raise


def write_report(file: Path, content: bytes) -> None:
    """After a crash it is whole or as it was. Whoever may read the folder may read it."""
    try:
        with private_file(file, replace=True) as opened:
            os.fchmod(opened.fileno(), file.parent.stat().st_mode & 0o666)
            opened.write(content)
    except OSError as error:
        error.filename = str(file)  # a failed write names none
        raise
