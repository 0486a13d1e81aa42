"""Streams an upload into and out of the database in pieces, so that it is never whole in memory."""

import os
import struct
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import IO

from arena_common.database import Connection
from arena_common.spool import PIECE_BYTES, rest_of

# COPY's binary format is the only way to send one value in pieces.
_HEADER, _TRAILER = b"PGCOPY\n\xff\r\n\0" + bytes(8), struct.pack("!h", -1)


async def insert(
    connection: Connection, table: str, submission_id: int, file: IO[bytes], *texts: str
) -> None:
    """Adds a row whose columns are the id, any `texts`, and what is left of `file`."""
    start = file.tell()
    size = file.seek(0, os.SEEK_END) - start
    file.seek(start)
    fields = [struct.pack("!i", submission_id), *(text.encode() for text in texts)]

    async def row() -> AsyncIterator[bytes]:
        yield _HEADER + struct.pack("!h", len(fields) + 1)
        yield b"".join(struct.pack("!i", len(field)) + field for field in fields) + struct.pack("!i", size)
        for piece in rest_of(file):
            yield piece
        yield _TRAILER

    await connection.copy_to_table(table, source=row(), format="binary")


async def read(query: Callable[..., Awaitable[bytes]], size: int) -> AsyncIterator[bytes]:
    """`query` takes a `start`, from 1, and a `length`. No connection is held between pieces."""
    for start in range(1, size + 1, PIECE_BYTES):
        yield await query(start=start, length=PIECE_BYTES)
