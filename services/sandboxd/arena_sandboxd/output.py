"""What is kept of an agent's output."""

from arena_proto.v1.sandboxd_pb2 import Stderr


class Output:
    """The first and the last `keep` bytes of a stream of any length."""

    def __init__(self, keep: int) -> None:
        self._keep = keep
        self._head = bytearray()
        self._tail = bytearray()
        self._dropped = 0

    def add(self, data: bytes) -> None:
        room = self._keep - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        excess = max(0, len(self._tail) - self._keep)
        del self._tail[:excess]
        self._dropped += excess

    def message(self) -> Stderr:
        return Stderr(head=bytes(self._head), dropped_bytes=self._dropped, tail=bytes(self._tail))

    def last_line(self) -> str:
        lines = (self._head + self._tail).decode(errors="replace").strip().splitlines()
        return lines[-1] if lines else "no message"
