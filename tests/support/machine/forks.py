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
from contextlib import chdir
from functools import cache, partial
from multiprocessing import forkserver
from multiprocessing.connection import Connection

from arena_ops.children import Service, child_environment
from tests.support.agents import ROOT
from tests.support.machine.shortcuts import (
    judge_boards_by_few_games,
    run_initdb_once,
    start_sandboxes_quickly,
)

PRELOADED = "tests.support.machine.preloaded"

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload([PRELOADED, __name__])


@cache
def _start_server():
    """It finds `tests` only in its working folder, which a test may have changed."""
    with chdir(ROOT):
        forkserver._forkserver.ensure_running()  # which `_use_server` may have replaced


def _start(module, arguments, environment, streams, first):
    """Like `python -m`, with `streams` as its stdin, stdout and stderr. It calls the functions in `first`."""
    _start_server()
    passed = [Connection(os.dup(stream.fileno())) for stream in streams]
    process = _context.Process(target=_run, args=(module, arguments, environment, passed, first))
    process.start()
    for connection in passed:
        connection.close()
    return process


def fork(serve):
    """Gives our end of a pipe. `serve` is called with the other, in a process that ends with this one."""
    _start_server()
    ours, its = _context.Pipe()
    with its:
        _context.Process(target=serve, args=(its,), daemon=True).start()
    return ours


def _run(module, arguments, environment, streams, first):
    for function in first:
        function()
    for number, stream in enumerate(streams):
        os.dup2(stream.fileno(), number)
        stream.close()
    sys.stdin = sys.__stdin__ = open(0, closefd=False)  # noqa: SIM115 (multiprocessing closed it)
    run_module(module, arguments, environment)


def run_module(module, arguments, environment):
    assert PRELOADED in sys.modules, f"the fork server hid an ImportError; run `python -m {PRELOADED}`"
    os.environ.clear()
    os.environ.update(environment)
    sys.argv[1:] = arguments
    warnings.filterwarnings("ignore", ".* found in sys.modules", RuntimeWarning)
    runpy.run_module(module, run_name="__main__", alter_sys=True)


def _with_forked_services():
    """What a command calls first, so that the services that it starts are forked too."""
    _start_server()
    shared = ("_forkserver_address", "_forkserver_authkey")  # multiprocessing has no public way to share it
    return [partial(_use_server, {name: getattr(forkserver._forkserver, name, None) for name in shared})]


def _use_server(server):
    vars(forkserver._forkserver).update(server, ensure_running=lambda: None)
    Service.spawn, Service.shortcuts = ForkedService.spawn, ForkedService.shortcuts
    run_initdb_once()


def run_forked(module, arguments, environment):
    """As `subprocess.run` with no input, and its output captured as text."""
    # The doctor plants a variable for agents to look for, and /proc shows only those of a new interpreter.
    first = [] if arguments[:1] == ["doctor"] else _with_forked_services()
    with open(os.devnull) as stdin, tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        process = _start(module, arguments, environment, (stdin, out, err), first)
        try:
            process.join()
        finally:
            process.kill()  # if the test was interrupted
        out.seek(0)
        err.seek(0)
        return subprocess.CompletedProcess(arguments, process.exitcode, out.read(), err.read())


def start_forked(command, environment, stderr, first=None):
    """As `asyncio.create_subprocess_exec` of a `python -m` command, with a pipe for its stdout."""
    module, *arguments = command[command.index("-m") + 1 :]
    (its_stdin, stdin), (stdout, its_stdout) = _pipe(), _pipe()
    with its_stdin, its_stdout:
        streams = its_stdin, its_stdout, stderr
        first = _with_forked_services() if first is None else first
        forked = _start(module, arguments, environment, streams, first)
    return _AsyncProcess(forked, stdin, stdout)


class ForkedService(Service):
    shortcuts = (judge_boards_by_few_games, start_sandboxes_quickly)

    async def spawn(self, command, variables):
        with self.log.open("ab") as log:
            first = [os.setsid, *self.shortcuts]
            self.process = start_forked(command, child_environment(variables), log, first)
        return self.process


def _pipe():
    reading, writing = os.pipe()
    return open(reading, "rb"), open(writing, "wb")


class _AsyncProcess:
    """What tests and a Child use of asyncio's Process."""

    def __init__(self, process, stdin, stdout):
        self.pid, self.stdout, self.returncode = process.pid, asyncio.StreamReader(), None
        self._ended, loop = asyncio.Event(), asyncio.get_running_loop()
        protocol = asyncio.StreamReaderProtocol(self.stdout)
        self._reading = loop.create_task(loop.connect_read_pipe(lambda: protocol, stdout))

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

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)
