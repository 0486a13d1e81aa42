"""Fitting a dump's SQL to a server that is older than the program that wrote it."""

import re
from collections.abc import AsyncIterator, Collection

# The newest pg_dump whose SQL is known to differ from an older one's only in the header.
NEWEST_KNOWN_PG_DUMP = 18

_FIRST_OBJECT = b"\n-- Name: "
_SETTING = re.compile(rb"^SET (\w+) = .*;\n", re.MULTILINE)


async def without_unknown_settings(
    pieces: AsyncIterator[bytes], known: Collection[str]
) -> AsyncIterator[bytes]:
    """Drops the header's SET lines that the server doesn't know, such as 17's transaction_timeout.

    Only the header is changed: further down, the same text could be a student's data.
    """
    start = b""
    async for piece in pieces:
        start += piece
        if _FIRST_OBJECT in start:
            break
    header, heading, rest = start.partition(_FIRST_OBJECT)
    yield _SETTING.sub(lambda line: line[0] if line[1].decode() in known else b"", header) + heading + rest
    async for piece in pieces:
        yield piece
