"""Ends connections that have stopped moving. A slow one may take as long as it needs."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from arena_gateway.web.problems import Problem

STALL_SECONDS = 60
LINGER_SECONDS = 10  # for the rest of a refused body, so that its sender gets to read the refusal
IDLE_SECONDS = 75  # for a request's headers. A proxy may keep an unused connection for a minute.


@asynccontextmanager
async def while_moving(request: web.Request) -> AsyncIterator[None]:
    """For reading a body. It counts bytes as they arrive, since a parser may wait for many."""

    async def watch(timeout: asyncio.Timeout) -> None:
        seen = None
        while True:
            if seen != request.content.total_raw_bytes:
                seen = request.content.total_raw_bytes
                timeout.reschedule(asyncio.get_running_loop().time() + STALL_SECONDS)
            await asyncio.sleep(STALL_SECONDS / 20)

    try:
        async with asyncio.timeout(None) as timeout:
            watching = asyncio.create_task(watch(timeout))
            try:
                yield
            finally:
                watching.cancel()
    except TimeoutError:
        raise Problem(
            408, f"Nothing arrived for {STALL_SECONDS} seconds; check your connection, and send it again."
        ) from None


def drop_stalled_readers(listener: socket.socket) -> None:
    """The kernel ends a connection whose other end takes none of its answer for so long."""
    if hasattr(socket, "TCP_USER_TIMEOUT"):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, int(STALL_SECONDS * 1000))
