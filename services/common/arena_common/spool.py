"""Keeps an upload out of memory while it passes through a service."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO

PIECE_BYTES = 256 * 1024


@contextmanager
def open_spool(folder: Path) -> Iterator[IO[bytes]]:
    """A file with no name, gone after the block. One that fits in a piece never reaches the disk."""
    spool = tempfile.SpooledTemporaryFile(PIECE_BYTES, dir=str(folder))  # noqa: SIM115
    try:
        yield spool
    finally:
        with suppress(OSError):  # what a full disk refused, it refuses again here
            spool.close()


def rest_of(spool: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(spool.read, PIECE_BYTES), b"")
