"""The files that staff commands save. Many hold students' work or grades."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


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
