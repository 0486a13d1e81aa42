"""Commands and services as real processes, forked from one that has done their imports.

Importing is most of the CPU time of a start. The tests of `arena up` and of installs start new interpreters.
"""

import asyncio
import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
import tempfile
import warnings
from multiprocessing.connection import Connection

from arena_ops.children import Service, child_environment

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload([__name__, "tests.support.machine.preloaded"])


def _start(module, arguments, environment, streams, new_session=False):
    """Like `python -m`, with `streams` as its stdin, stdout and stderr."""
    passed = [Connection(os.dup(stream.fileno())) for stream in streams]
    process = _context.Process(target=_run, args=(module, arguments, environment, passed, new_session))
    process.start()
    for connection in passed:
        connection.close()
    return process


def _run(module, arguments, environment, streams, new_session):
    if new_session:
        os.setsid()
    for number, stream in enumerate(streams):
        os.dup2(stream.fileno(), number)
        stream.close()
    sys.stdin = sys.__stdin__ = open(0, closefd=False)  # noqa: SIM115 (multiprocessing closed it)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv[1:] = arguments
    warnings.filterwarnings("ignore", ".* found in sys.modules", RuntimeWarning)
    runpy.run_module(module, run_name="__main__", alter_sys=True)


def run_forked(module, arguments, environment):
    """As `subprocess.run` with no input, and its output captured as text."""
    with open(os.devnull) as stdin, tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        process = _start(module, arguments, environment, (stdin, out, err))
        try:
            process.join()
        finally:
            process.kill()  # if the test was interrupted
        out.seek(0)
        err.seek(0)
        return subprocess.CompletedProcess(arguments, process.exitcode, out.read(), err.read())


class ForkedService(Service):
    async def spawn(self, command, variables):
        module, *arguments = command[command.index("-m") + 1 :]
        (its_stdin, stdin), (stdout, its_stdout) = _pipe(), _pipe()
        with its_stdin, its_stdout, self.log.open("ab") as log:
            streams = its_stdin, its_stdout, log
            process = _start(module, arguments, child_environment(variables), streams, new_session=True)
        self.process = _AsyncProcess(process, stdin)
        protocol = asyncio.StreamReaderProtocol(self.process.stdout)
        await asyncio.get_running_loop().connect_read_pipe(lambda: protocol, stdout)
        return self.process


def _pipe():
    reading, writing = os.pipe()
    return open(reading, "rb"), open(writing, "wb")


class _AsyncProcess:
    """What a Child uses of asyncio's Process."""

    def __init__(self, process, stdin):
        self.pid, self.stdout, self.returncode = process.pid, asyncio.StreamReader(), None
        self._ended, loop = asyncio.Event(), asyncio.get_running_loop()

        def ended():
            loop.remove_reader(process.sentinel)
            process.join()
            stdin.close()
            self.returncode = process.exitcode
            self._ended.set()

        loop.add_reader(process.sentinel, ended)

    async def wait(self):
        await self._ended.wait()
        return self.returncode

    def send_signal(self, number):
        if self.returncode is None:
            os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)
