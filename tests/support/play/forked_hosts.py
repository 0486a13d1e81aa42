"""Agent hosts as real processes, forked from a small one that has done their imports.

A new interpreter costs several times what a short game does. The host's own tests start new ones.
"""

import atexit
import functools
import os
import select
import signal
import socket
import sys
from contextlib import ExitStack, suppress
from subprocess import PIPE, Popen, TimeoutExpired

from arena_client.offline.process_seat import host_environment
from tests.support.play import host_server


@functools.cache
def _server():
    """It ends when its socket closes."""
    ours, its = socket.socketpair()
    with its:
        command = [sys.executable, "-S", host_server.__file__]
        server = Popen(command, stdin=its, env=host_environment())
    atexit.register(server.wait)
    atexit.register(ours.close)
    return ours


class ForkedHost:
    """What the referees use of a Popen of `python -S SCRIPT ARGUMENT...`. It has a session of its own."""

    def __init__(self, command, stdin, stdout, **_):
        self.returncode = None
        with ExitStack() as passed:
            if stdin == stdout == PIPE:
                (stdin, self.stdin), (self.stdout, stdout) = _pipe(), _pipe()
                passed.enter_context(stdin)
                passed.enter_context(stdout)
            self._reports, reports = _pipe()
            files = [stdin.fileno(), stdout.fileno(), 2, passed.enter_context(reports).fileno()]
            socket.send_fds(_server(), [b"\0".join(map(os.fsencode, command[2:]))], files)
        self.pid = int(self._reports.readline())

    def wait(self, timeout=None):
        if self.returncode is None:
            poll = select.poll()
            poll.register(self._reports, select.POLLIN)
            if not poll.poll(timeout and 1000 * timeout):
                raise TimeoutExpired("the host", timeout)
            with self._reports:
                self.returncode = int(self._reports.readline())
        return self.returncode

    def kill(self):
        if self.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)


def _pipe():
    reading, writing = os.pipe()
    return open(reading, "rb", buffering=0), open(writing, "wb", buffering=0)
