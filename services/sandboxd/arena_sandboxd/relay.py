"""Lets an envd on another machine referee a sandbox. Each call is timed here, beside the sandbox.

Each connection has its own thread, on its sandbox's core. It stays open until envd disconnects, even after
the sandbox ends, so that envd learns of the end from its next call, as it does on local pipes.
"""

import asyncio
import ipaddress
import os
import secrets
import socket
import ssl
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from typing import Any

from arena_common.errors import ArenaError
from arena_common.logs import log
from arena_common.net.link import Link, split_address
from arena_common.net.rpc import tls_context
from arena_common.service import in_background
from arena_common.settings import Settings
from arena_proto.v1.wire_pb2 import Conditions, RelayAnswer, RelayCall, RelayTicket
from arena_sandboxd._wire import Wire
from arena_sandboxd.sandbox import Sandbox

SECRET_BYTES = 32
HANDSHAKE_SECONDS = 10
MAX_HANDSHAKES = 64  # connections that have not yet authenticated


class _SandboxWire:
    """One sandbox's pipes. They stay open if envd disconnects, or the agent would see EOF and exit."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._core: int | None = None
        requests, replies, keeper, *meter = sandbox.handover.take()
        os.close(keeper)  # through a relay, each side of a game has its own core
        self._wire = Wire(requests, replies)
        if meter:
            self._wire.attach_meter(*meter)
        self._conditions = self._wire.conditions

    def answer(self, call: RelayCall) -> RelayAnswer:
        self._pin_to_core()
        result: Any
        result, seconds, reply = self._wire.exchange(call.request, call.timeout)
        answer = RelayAnswer(result=result, seconds=seconds, reply=reply)
        if (conditions := self._wire.conditions) != self._conditions:
            self._conditions = conditions
            answer.conditions.CopyFrom(Conditions(**conditions))
        return answer

    def _pin_to_core(self) -> None:
        """Runs this thread on the sandbox's core, as the referee does, so no other agent can delay it."""
        if self._core != self._sandbox.core:
            self._core = self._sandbox.core
            with suppress(AttributeError, OSError):  # macOS, or a core that only sandboxes may use
                os.sched_setaffinity(0, [self._core])


class Relay:
    def __init__(self, address: str, tls: ssl.SSLContext) -> None:
        self._address = address
        self._tls = tls
        self._wires_by_secret: dict[bytes, _SandboxWire] = {}
        self._handshakes = threading.Semaphore(MAX_HANDSHAKES)

    @contextmanager
    def ticket(self, sandbox: Sandbox) -> Iterator[RelayTicket]:
        """The ticket admits one connection, which must be made before the block ends."""
        secret = secrets.token_bytes(SECRET_BYTES)
        self._wires_by_secret[secret] = wire = _SandboxWire(sandbox)
        try:
            yield RelayTicket(address=self._address, secret=secret)
        finally:
            self._wires_by_secret.pop(secret, None)
            del wire  # this reference kept the pipes open until now

    async def accept(self, listener: socket.socket) -> None:
        while True:
            try:
                connection, peer = await asyncio.get_running_loop().sock_accept(listener)
            except OSError as error:  # such as running out of descriptors, which is temporary
                log.warning("relay_cannot_accept", cause=str(error))
                await asyncio.sleep(1)
                continue
            if self._handshakes.acquire(blocking=False):
                threading.Thread(target=self._serve, args=(connection, peer[0]), daemon=True).start()
            else:
                connection.close()

    def _serve(self, connection: socket.socket, peer: str) -> None:
        try:
            link, wire = self._admit(connection)
            with suppress(ConnectionResetError):  # envd hung up, which is the normal end
                while True:
                    link.send(wire.answer(link.receive(RelayCall, None)))
        except OSError as error:
            log.warning("relay_hung_up", peer=peer, cause=str(error))

    def _admit(self, connection: socket.socket) -> tuple[Link, _SandboxWire]:
        try:
            link = Link(connection, self._tls, HANDSHAKE_SECONDS)
            if link.peer_role != "envd":
                raise PermissionError(f"the role {link.peer_role!r} may not use the relay")
            wire = self._wires_by_secret.pop(link.receive(RelayTicket, HANDSHAKE_SECONDS).secret, None)
            if wire is None:
                raise PermissionError("the ticket is used, or its sandbox is gone")
            return link, wire
        finally:
            self._handshakes.release()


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
