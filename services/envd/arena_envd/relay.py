"""envd's end of the relay, by which it reaches a sandbox on another machine."""

import socket
import ssl

from arena_common.net.link import Link, split_address
from arena_common.wire_files import longest_call
from arena_proto.v1.wire_pb2 import Conditions, RelayAnswer, RelayCall, RelayTicket

# How long the network may take over one call, on top of what the agent is allowed.
STALL_SECONDS = 20.0


class Relay:
    """A wire for the C referee. Its calls block, and raise ConnectionError on any failure."""

    def __init__(self, ticket: RelayTicket, tls: ssl.SSLContext) -> None:
        self._address = ticket.address
        self.conditions = Conditions()
        try:
            connection = socket.create_connection(split_address(ticket.address), STALL_SECONDS)
            self._link = Link(connection, tls, STALL_SECONDS, server="sandboxd")
            self._link.send(ticket)
        except OSError as error:
            raise self._lost(error) from error

    def __call__(self, request: bytes, timeout: float) -> tuple[int, float, bytes]:
        try:
            self._link.send(RelayCall(request=request, timeout=timeout))
            answer = self._link.receive(RelayAnswer, longest_call(timeout) + STALL_SECONDS)
        except OSError as error:
            raise self._lost(error) from error
        if answer.HasField("conditions"):
            self.conditions = answer.conditions
        return answer.result, answer.seconds, answer.reply

    def close(self) -> None:
        """Also interrupts a call in progress on another thread."""
        self._link.hang_up()

    def _lost(self, error: OSError) -> ConnectionError:
        return ConnectionError(f"{self._address}: {error}")
