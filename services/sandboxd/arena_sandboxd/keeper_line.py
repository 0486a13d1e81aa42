"""sandboxd's end of the socket on which a keeper takes requests."""

import asyncio
import socket
from contextlib import suppress

from arena_sandboxd import keeper

PATIENCE_SECONDS = 10


class KeeperLine:
    def __init__(self, connection: socket.socket) -> None:
        connection.setblocking(False)
        self._connection = connection

    async def ask(self, request: bytes) -> int | None:
        """None if the keeper refused or is gone. After a timeout the connection is closed for good."""
        loop = asyncio.get_running_loop()
        with suppress(OSError):  # includes TimeoutError
            async with asyncio.timeout(PATIENCE_SECONDS):
                await loop.sock_sendall(self._connection, request)
                if answer := await loop.sock_recv(self._connection, keeper.MAX_MESSAGE):
                    return int(answer[1:] or 0) if answer.startswith(keeper.DONE) else None
        self.close()
        return None

    def close(self) -> None:
        self._connection.close()
