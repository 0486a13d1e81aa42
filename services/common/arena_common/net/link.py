"""Length-prefixed messages on a blocking mutual-TLS connection, for traffic that gRPC is too slow for."""

import re
import socket
import ssl
import struct
import time
import weakref
from contextlib import suppress
from typing import TypeVar

from google.protobuf.message import DecodeError, Message

Received = TypeVar("Received", bound=Message)

MAX_MESSAGE_BYTES = 4096
LENGTH = struct.Struct("<I")

# A peer that vanishes is noticed after about 35 seconds, even where nothing is being said.
_TCP_OPTIONS = {
    "TCP_NODELAY": 1,
    "TCP_KEEPIDLE": 15,
    "TCP_KEEPINTVL": 5,
    "TCP_KEEPCNT": 4,
    "TCP_USER_TIMEOUT": 35_000,
}


def split_address(address: str) -> tuple[str, int]:
    parts = re.fullmatch(r"(?:([\w.-]+)|\[([0-9a-f:.]+)\]):(\d{1,5})", address, re.ASCII | re.IGNORECASE)
    if not parts or int(parts[3]) > 65535:
        raise ValueError(f"{address!r} is not HOST:PORT")
    return parts[1] or parts[2], int(parts[3])


class Link:
    """Every failure is an OSError. Only `hang_up` may be called while another thread uses it.

    TLS works on buffers and never sees the socket. On newer Pythons an SSLSocket's failed write stays in
    OpenSSL's error queue, and fails the next connection that its thread reads (python/cpython#148594).
    """

    def __init__(
        self, connection: socket.socket, tls: ssl.SSLContext, timeout: float, *, server: str | None = None
    ) -> None:
        """Takes over `connection` and shakes hands, as the client if `server` gives the other end's role."""
        self._connection = connection
        self._unread = b""
        # Closed with the last reference, and so never under a thread that is reading.
        weakref.finalize(self, connection.close)
        connection.settimeout(timeout)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name, value in _TCP_OPTIONS.items():
            if hasattr(socket, name):
                connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = tls.wrap_bio(self._incoming, self._outgoing, server is None, server)
        self._shake_hands(time.monotonic() + timeout)

    @property
    def peer_role(self) -> str:
        match self._tls.getpeercert():
            case {"subject": [[("commonName", str(role))]]}:
                return role
        return ""

    def send(self, message: Message) -> None:
        data = message.SerializeToString()
        self._tls.write(LENGTH.pack(len(data)) + data)
        self._flush()

    def receive(self, kind: type[Received], timeout: float | None) -> Received:
        deadline = None if timeout is None else time.monotonic() + timeout
        [size] = LENGTH.unpack(self._read(LENGTH.size, deadline))
        if size > MAX_MESSAGE_BYTES:
            raise ConnectionAbortedError(f"a message of {size} bytes is too long")
        try:
            return kind.FromString(self._read(size, deadline))
        except DecodeError:
            raise ConnectionAbortedError(f"a message is not a {kind.__name__}") from None

    def hang_up(self) -> None:
        with suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)

    def _shake_hands(self, deadline: float) -> None:
        while True:
            try:
                return self._tls.do_handshake()
            except ssl.SSLWantReadError:
                pass
            finally:
                self._flush()  # after a refusal too, which tells the other end why
            self._fill(deadline)

    def _read(self, size: int, deadline: float | None) -> bytes:
        while len(self._unread) < size:
            if not (self._incoming.pending or self._tls.pending()):
                self._fill(deadline)
            with suppress(ssl.SSLWantReadError):
                if not (more := self._tls.read(MAX_MESSAGE_BYTES)):
                    raise ConnectionResetError("the other end hung up")
                self._unread += more
        data, self._unread = self._unread[:size], self._unread[size:]
        return data

    def _fill(self, deadline: float | None) -> None:
        self._connection.settimeout(None if deadline is None else max(deadline - time.monotonic(), 1e-6))
        if not (more := self._connection.recv(MAX_MESSAGE_BYTES)):
            raise ConnectionResetError("the other end hung up")
        self._incoming.write(more)

    def _flush(self) -> None:
        if self._outgoing.pending:
            self._connection.sendall(self._outgoing.read())
