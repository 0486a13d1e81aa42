"""Keeps an upload out of memory while it passes through a service."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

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


class Outbox(io.RawIOBase):
    """A file that can't seek, so that zipfile writes straight through."""

    def __init__(self) -> None:
        self._written = bytearray()

    def write(self, data: Any) -> int:
        self._written += data
        return len(data)

    def take(self) -> bytes:
        written, self._written = self._written, bytearray()
        return bytes(written)
