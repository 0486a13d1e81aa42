"""sandboxd's part in passing on a sandbox's wire; see arena_common.wire_files."""

import asyncio
import os
import socket
from contextlib import suppress
from pathlib import Path

from arena_common import wire_files


class Handover:
    def __init__(self, wire_folder: Path) -> None:
        self._path = wire_folder / wire_files.SOCKET
        self._listener: socket.socket | None = None
        self._keeper: socket.socket | None = None
        self._files: list[int] = []

    def expect_keeper(self) -> None:
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.setblocking(False)
        with wire_files.address_in(self._path.parent) as address:
            self._listener.bind(address)
        self._path.chmod(0o666)
        self._listener.listen()
        asyncio.get_running_loop().add_reader(self._listener, self._give_keeper_the_pipes, self._listener)

    def expect_envd(self, cpu_account: Path | None) -> socket.socket:
        """Call once the keeper has started. Returns the connection to the keeper.

        `cpu_account` is the sandbox's cgroup file of CPU time, if the keeper can't see that itself.
        """
        assert self._listener
        assert self._keeper
        meter = wire_files.receive(self._keeper)
        self._files += meter
        if meter and cpu_account:
            os.close(self._files.pop())
            self._files.append(os.open(cpu_account, os.O_RDONLY))
        asyncio.get_running_loop().add_reader(self._listener, self._give_envd_the_files, self._listener)
        connection, self._keeper = self._keeper, None
        return connection

    def take(self) -> list[int]:
        """Returns the files once and stops listening, so the agent can't connect and get them."""
        files, self._files = self._files, []
        self.close()
        return files

    def close(self) -> None:
        while self._files:
            os.close(self._files.pop())
        if self._keeper:
            self._keeper.close()
        if self._listener:
            asyncio.get_running_loop().remove_reader(self._listener)
            self._listener.close()
            self._listener = None
            self._path.unlink(missing_ok=True)

    def _give_keeper_the_pipes(self, listener: socket.socket) -> None:
        """sandboxd creates the pipes, so that a sandbox under its own user can't reopen their other ends."""
        asyncio.get_running_loop().remove_reader(listener)
        self._keeper = listener.accept()[0]
        (host_reads, requests), (replies, host_writes) = os.pipe(), os.pipe()
        envd_end, keeper_end = socket.socketpair()
        self._files = [requests, replies, envd_end.detach()]
        with keeper_end, suppress(OSError):  # the keeper has died, and its start fails
            socket.send_fds(self._keeper, [b"w"], [host_reads, host_writes, keeper_end.fileno()])
        os.close(host_reads)
        os.close(host_writes)

    def _give_envd_the_files(self, listener: socket.socket) -> None:
        with suppress(OSError), listener.accept()[0] as envd:
            socket.send_fds(envd, [b"w"], self._files)
        self.close()
