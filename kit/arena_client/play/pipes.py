"""The referee's ends of the pipes to an agent's process, which can never block the referee."""

from __future__ import annotations

import io
import os
import queue
import select
import threading
from contextlib import suppress
from typing import Protocol

from arena_client.play.agent_host import MAX_FRAME


class Pipes(Protocol):
    def send(self, frame: bytes) -> None: ...
    def has_reply(self) -> bool: ...
    def close(self) -> None: ...

    def receive(self, timeout: float) -> bytes | None:
        """None if nothing came in time, and no bytes if the agent has closed either pipe."""


def open_pipes(requests: io.FileIO, replies: io.FileIO) -> Pipes:
    return (PolledPipes if hasattr(select, "poll") else ThreadedPipes)(requests, replies)


class PolledPipes:
    """All is done in the caller's thread, so that its waits for a core are the only ones to measure."""

    def __init__(self, requests: io.FileIO, replies: io.FileIO) -> None:
        self._requests, self._replies = requests, replies
        self._broken = False
        os.set_blocking(requests.fileno(), False)
        self._poll = select.poll()
        self._poll.register(replies, select.POLLIN)

    def send(self, frame: bytes) -> None:
        try:
            self._requests.write(frame)  # dropped if the pipe is full, since the agent is then not reading
        except OSError:
            self._broken = True

    def has_reply(self) -> bool:
        return bool(self._poll.poll(0))

    def receive(self, timeout: float) -> bytes | None:
        if self._broken:
            return b""
        return self._replies.read(MAX_FRAME) if self._poll.poll(1000 * timeout) else None

    def close(self) -> None:
        self._requests.close()
        self._replies.close()


class ThreadedPipes:
    """Windows cannot wait on a pipe with a timeout, so threads do the reading and the writing."""

    def __init__(self, requests: io.FileIO, replies: io.FileIO) -> None:
        self._frames: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._chunks: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._sent = 0
        threading.Thread(target=self._read, args=[replies], daemon=True).start()
        threading.Thread(target=self._write, args=[requests], daemon=True).start()

    def send(self, frame: bytes) -> None:
        self._sent += 1
        self._frames.put(frame)

    def has_reply(self) -> bool:
        return not self._chunks.empty()

    def receive(self, timeout: float) -> bytes | None:
        with suppress(queue.Empty):
            return self._chunks.get(timeout=timeout)
        return None

    def close(self) -> None:
        self._frames.put(b"")

    def _write(self, requests: io.FileIO) -> None:
        with requests:
            try:
                while frame := self._frames.get():
                    requests.write(frame)
            except OSError:
                self._chunks.put(b"")

    def _read(self, replies: io.FileIO) -> None:
        with replies:
            received = 0
            # A correct agent has at most one unread reply, so anything more can be dropped.
            while received < MAX_FRAME * (self._sent + 2):
                chunk = replies.read(MAX_FRAME)
                self._chunks.put(chunk)
                if not chunk:
                    return
                received += len(chunk)
