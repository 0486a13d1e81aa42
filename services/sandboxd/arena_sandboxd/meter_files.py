"""sandboxd's part in passing on the files that measure an agent; see arena_common.meters."""

import asyncio
import os
import socket
import sys
from contextlib import suppress
from pathlib import Path

from arena_common import meters


class MeterFiles:
    def __init__(self, wire_folder: Path) -> None:
        self._path = wire_folder / meters.SOCKET
        self._listener: socket.socket | None = None
        self._files: list[int] = []

    def expect(self) -> None:
        """Before the keeper starts."""
        if sys.platform == "linux":
            self._listener = socket.socket(socket.AF_UNIX)
            self._listener.setblocking(False)
            with meters.address_in(self._path.parent) as address:
                self._listener.bind(address)
            self._path.chmod(0o666)
            self._listener.listen()

    def receive(self, cpu_account: Path | None) -> None:
        """Once the keeper has started. `cpu_account` is the sandbox's own, where only we can see it."""
        if self._listener:
            with suppress(BlockingIOError), self._listener.accept()[0] as keeper:
                self._files = socket.recv_fds(keeper, 1, meters.FILES, socket.MSG_CMSG_CLOEXEC)[1]
        if not (self._listener and len(self._files) == meters.FILES):
            self.close()
            return
        if cpu_account:
            os.close(self._files.pop())
            self._files.append(os.open(cpu_account, os.O_RDONLY))
        asyncio.get_running_loop().add_reader(self._listener, self._hand_over, self._listener)

    def take(self) -> list[int]:
        """Returns the files once and stops listening, so the agent can't connect and get them."""
        files, self._files = self._files, []
        self.close()
        return files

    def close(self) -> None:
        while self._files:
            os.close(self._files.pop())
        if self._listener:
            asyncio.get_running_loop().remove_reader(self._listener)
            self._listener.close()
            self._listener = None
            self._path.unlink(missing_ok=True)

    def _hand_over(self, listener: socket.socket) -> None:
        with suppress(OSError), listener.accept()[0] as envd:
            socket.send_fds(envd, [b"m"], self._files)
        self.close()
