"""A relay inside the test's own process, and a network between the relay's ends that the test controls."""

import asyncio
import atexit
import functools
import os
import shutil
import tempfile
import threading
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

from arena_common.net.certificates import issue_certificates
from arena_common.net.link import split_address
from arena_common.net.rpc import tls_context
from arena_common.settings import Settings
from arena_envd.relay import Relay
from arena_sandboxd.relay import open_relay


class SharedRelay:
    """sandboxd's end, on a thread of its own, for pipes that a test made."""

    def __init__(self):
        self.settings = Settings(tls_dir=Path(tempfile.mkdtemp(prefix="arena-")), relay_address="127.0.0.1:0")
        atexit.register(shutil.rmtree, self.settings.tls_dir)
        issue_certificates(self.settings.tls_dir)
        listening = threading.Event()

        async def serve():
            async with open_relay(self.settings) as self._relay:
                listening.set()
                await asyncio.Future()

        threading.Thread(target=asyncio.run, args=[serve()], daemon=True).start()
        assert listening.wait(60)

    def ticket(self, pipes):
        core = min(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 0
        sandbox = SimpleNamespace(
            core=core,
            handover=SimpleNamespace(take=lambda: [*pipes[:2], os.open(os.devnull, os.O_RDONLY), *pipes[2:]]),
        )
        return self._relay.ticket(sandbox)

    def connect(self, ticket, role="envd"):
        return Relay(ticket, tls_context(self.settings, role, server=False))


shared_relay = functools.cache(SharedRelay)


class Proxy:
    """Passes TCP on to `target`. Each piece is first held for the next of `delays`, while any are left."""

    def __init__(self):
        self.address = self.target = None
        self.delays = []
        self.carried = asyncio.Event()
        self._writers = []

    def cut(self):
        for writer in self._writers:
            writer.transport.abort()

    async def _join(self, reader, writer):
        far_reader, far_writer = await asyncio.open_connection(*split_address(self.target))
        self._writers += [writer, far_writer]
        await asyncio.gather(self._carry(reader, far_writer), self._carry(far_reader, writer))

    async def _carry(self, reader, writer):
        with suppress(ConnectionError):
            while piece := await reader.read(65536):
                if self.delays:
                    await asyncio.sleep(self.delays.pop(0))
                writer.write(piece)
                self.carried.set()
        writer.close()


@asynccontextmanager
async def open_proxy():
    proxy = Proxy()
    async with await asyncio.start_server(proxy._join, "127.0.0.1", 0) as server:
        proxy.address = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
        try:
            yield proxy
        finally:
            proxy.cut()
