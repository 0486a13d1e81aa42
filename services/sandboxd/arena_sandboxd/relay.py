"""Lets an envd on another machine referee a sandbox. Each call is timed here, beside the sandbox.

A connection has a thread of its own, on its sandbox's core. It lasts until envd hangs up, even past the
sandbox's end, since envd learns of that end as it would on the FIFOs: from its next call.
"""

import asyncio
import ipaddress
import os
import secrets
import socket
import ssl
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, closing, contextmanager, suppress
from typing import Any

import structlog

from arena_client.play.agent_host import REPLIES_FIFO, REQUESTS_FIFO
from arena_common.errors import ArenaError
from arena_common.fifos import joining
from arena_common.link import Link, split_address
from arena_common.rpc import tls_context
from arena_common.service import in_background
from arena_common.settings import Settings
from arena_proto.v1.wire_pb2 import Conditions, RelayAnswer, RelayCall, RelayTicket
from arena_sandboxd._wire import Wire
from arena_sandboxd.sandbox import Sandbox

SECRET_BYTES = 32
GREETING_SECONDS = 10
MAX_GREETINGS = 64  # connections that have not yet shown who they are

log = structlog.get_logger()


class _Berth:
    """One sandbox's FIFOs. They outlast a lost connection, so the agent never sees one and exits."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._core: int | None = None
        self._until_ready = ExitStack()
        self._lock = threading.Lock()
        folder = sandbox.folder.wire
        self._wire = self._until_ready.enter_context(
            joining(folder / REQUESTS_FIFO, folder / REPLIES_FIFO, Wire)
        )
        if files := sandbox.meter_files.take():
            self._wire.attach_meter(*files)
        self._conditions = self._wire.conditions

    def stop_expecting_the_host(self) -> None:
        with self._lock:
            self._until_ready.close()

    def answer(self, call: RelayCall) -> RelayAnswer:
        self._join_core()
        result: Any
        result, seconds, reply = self._wire.exchange(call.request, call.timeout)
        if not call.request:
            self.stop_expecting_the_host()
        answer = RelayAnswer(result=result, seconds=seconds, reply=reply)
        if (conditions := self._wire.conditions) != self._conditions:
            self._conditions = conditions
            answer.conditions.CopyFrom(Conditions(**conditions))
        return answer

    def _join_core(self) -> None:
        """As the referee does: there, no other agent can delay this thread."""
        if self._core != self._sandbox.core:
            self._core = self._sandbox.core
            with suppress(AttributeError, OSError):  # macOS, or a core that only sandboxes may use
                os.sched_setaffinity(0, [self._core])


class Relay:
    def __init__(self, address: str, tls: ssl.SSLContext) -> None:
        self._address = address
        self._tls = tls
        self._berths: dict[bytes, _Berth] = {}
        self._greetings = threading.Semaphore(MAX_GREETINGS)

    @contextmanager
    def ticket(self, sandbox: Sandbox) -> Iterator[RelayTicket]:
        """Good for one connection, made before the block ends."""
        secret = secrets.token_bytes(SECRET_BYTES)
        berth = self._berths[secret] = _Berth(sandbox)
        try:
            yield RelayTicket(address=self._address, secret=secret)
        finally:
            self._berths.pop(secret, None)
            berth.stop_expecting_the_host()

    async def accept(self, listener: socket.socket) -> None:
        while True:
            try:
                connection, peer = await asyncio.get_running_loop().sock_accept(listener)
            except OSError as error:  # out of descriptors, say, which passes
                log.warning("relay_cannot_accept", cause=str(error))
                await asyncio.sleep(1)
                continue
            if self._greetings.acquire(blocking=False):
                threading.Thread(target=self._serve, args=(connection, peer[0]), daemon=True).start()
            else:
                connection.close()

    def _serve(self, connection: socket.socket, peer: str) -> None:
        try:
            link, berth = self._admit(connection)
            with suppress(ConnectionResetError):  # how envd leaves
                while True:
                    link.send(berth.answer(link.receive(RelayCall, None)))
        except OSError as error:
            log.warning("relay_hung_up", peer=peer, cause=str(error))

    def _admit(self, connection: socket.socket) -> tuple[Link, _Berth]:
        try:
            link = Link(connection, self._tls, GREETING_SECONDS)
            if link.peer_role != "envd":
                raise PermissionError(f"the role {link.peer_role!r} may not use the relay")
            berth = self._berths.pop(link.receive(RelayTicket, GREETING_SECONDS).secret, None)
            if berth is None:
                raise PermissionError("the ticket is used, or its sandbox is gone")
            return link, berth
        finally:
            self._greetings.release()


@asynccontextmanager
async def open_relay(settings: Settings) -> AsyncIterator[Relay | None]:
    if settings.relay_address is None:
        yield None
        return
    with closing(_listen(settings.relay_address)) as listener:
        address = settings.addresses.get("relay") or _reachable_at(listener, settings.relay_address)
        relay = Relay(address, tls_context(settings, "sandboxd", server=True))
        log.info("relaying", address=address)
        async with in_background(relay.accept(listener)):
            yield relay


def _listen(address: str) -> socket.socket:
    try:
        host, port = split_address(address)
        family = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0][0]
        listener = socket.create_server((host, port), family=family)
    except (ValueError, OSError) as error:
        raise ArenaError(
            f"The relay can't listen on {address} ({error}); "
            "set relay_address to HOST:PORT, with an address of this machine and a free port."
        ) from error
    listener.setblocking(False)
    return listener


def _reachable_at(listener: socket.socket, configured: str) -> str:
    bound, port = listener.getsockname()[:2]
    everywhere = ipaddress.ip_address(bound).is_unspecified
    return f"{socket.gethostname() if everywhere else configured.rpartition(':')[0]}:{port}"
