"""Tests a back end with a real agent, over a real wire. The agent tries to exceed each of its limits."""

import asyncio
import json
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from arena_client.limits import MIB, Limits
from arena_client.play import agent_host
from arena_client.screen import bundle
from arena_proto.v1 import wire_pb2
from arena_proto.v1.sandboxd_pb2 import ExitRecord, Runtime, SandboxCommand
from arena_sandboxd.run import running_sandbox
from arena_sandboxd.sandbox import Backend, Limit, Sandbox, SandboxError

# Small, so that they are quick to reach.
MEMORY_MIB, PROCESSES, TMP_MIB = 64, 4, 1
PAUSE_SECONDS = 0.03  # a running agent answers in well under a millisecond
SIDE = 4

# Every attempt is bounded, since the limit may not be enforced.
_AGENT = """
import _thread, json, os, sys, time

if not os.fork():  # a keeper won't stop two processes, so the pause is the back end's own
    time.sleep(60)
    os._exit(0)

import numpy

def fails(attempt):
    try:
        attempt()
    except (OSError, RuntimeError):
        return True
    return False

def start_threads():
    held = _thread.allocate_lock()
    held.acquire()
    for _ in range({processes}):
        _thread.start_new_thread(held.acquire, ())

def fill_tmp():
    with open("/tmp/probe", "wb") as file:
        file.write(bytes({tmp_bytes} + 1))

def stays_on_its_core():
    fails(lambda: os.sched_setaffinity(0, range(os.cpu_count())))
    return os.sched_getaffinity(0) == {{{core}}}

TRIALS = dict(processes=lambda: fails(start_threads), tmp=lambda: fails(fill_tmp), core=stays_on_its_core)
held = [name for name in TRIALS if name in {limits} and TRIALS[name]()]
print(json.dumps([sys.version.split()[0], numpy.__version__, held]), flush=True)

class Agent:
    moves = 0

    def act(self, obs, action_mask):
        self.moves += 1
        if self.moves == 2:
            if "memory" in {limits}:
                self.hoard = b"x" * (2 * {memory_bytes})
            os._exit(0)
        return 0
"""
_NETWORK_AGENT = """
import os, ssl
print(len(ssl.create_default_context().get_ca_certs()))
os._exit(0)
"""


async def probe(backend: Backend, work: Path, cores: list[int]) -> Runtime:
    """Refuses a back end that fails to enforce a limit which it claims to."""
    claimed = [limit for limit in Limit if limit not in backend.unenforced]
    agent = _AGENT.format(
        limits=[limit.name for limit in claimed],
        processes=PROCESSES,
        tmp_bytes=TMP_MIB * MIB,
        memory_bytes=MEMORY_MIB * MIB,
        core=cores[0],
    )
    plan = _plan(cores[0])
    plan.tmp_mib = TMP_MIB
    if Limit.memory in claimed:
        plan.memory_mib = MEMORY_MIB
    if Limit.processes in claimed:
        plan.processes = PROCESSES
    async with _prepared(agent, backend, work, plan) as (sandbox, wire):
        loaded = await wire.has_reply()
        paused = loaded and await _stays_paused(sandbox, wire)
        wire.ask_for_move()
        record = await _end(sandbox)
    ran_out = record.status == ExitRecord.OUT_OF_MEMORY
    if not loaded or (record.exit_code and not ran_out):
        raise _agent_failed(sandbox, record)
    python, numpy, names = json.loads(sandbox.output.last_line())
    held = {Limit[name]: True for name in names} | {Limit.pause: paused, Limit.memory: ran_out}
    if dropped := [limit for limit in claimed if not held.get(limit)]:
        raise SandboxError(f"it does not enforce {_listed(dropped)}; {backend.limits_remedy}")
    runtime = Runtime(
        backend=backend.name, isolated=backend.isolated, python=python, numpy=numpy, cores=len(cores)
    )
    runtime.limits_enforced = not backend.unenforced
    if backend.unenforced:
        runtime.limits_problem = f"nothing enforces {_listed(backend.unenforced)}: {backend.limits_remedy}"
    return runtime


async def probe_network(backend: Backend, work: Path, cores: list[int]) -> None:
    """Checks that a sandbox starts on the network and has CA certificates. It sends no traffic."""
    async with _prepared(_NETWORK_AGENT, backend, work, _plan(cores[0], network=True)) as (sandbox, _):
        record = await _end(sandbox)
    if record.exit_code:
        raise _agent_failed(sandbox, record)
    if sandbox.output.last_line() == "0":
        raise SandboxError("the grader image has no CA certificates; run `arena image build` again")


class _Wire:
    """envd's end of a sandbox's pipes."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._ended = sandbox.ended
        self._requests, self._replies, *_ = self._files = sandbox.handover.take()
        os.set_blocking(self._replies, False)

    def close(self) -> None:
        for file in self._files:
            os.close(file)

    def send(self, request: wire_pb2.Request) -> None:
        message = request.SerializeToString()
        with suppress(BrokenPipeError):  # the exit record says why
            os.write(self._requests, agent_host.LENGTH.pack(len(message)) + message)

    def ask_for_move(self) -> None:
        self.send(wire_pb2.Request(sequence=1, act=bytes(4 * SIDE * SIDE)))

    async def has_reply(self, seconds: float = Limits().start_seconds) -> bool:
        """Whether a reply that reports no error comes in time."""
        loop, readable = asyncio.get_running_loop(), asyncio.Event()
        loop.add_reader(self._replies, readable.set)
        waiting = asyncio.ensure_future(readable.wait())
        try:
            await asyncio.wait([waiting, self._ended], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            frame = os.read(self._replies, agent_host.MAX_FRAME)
        except BlockingIOError:
            return False
        finally:
            waiting.cancel()
            loop.remove_reader(self._replies)
        reply = wire_pb2.Reply.FromString(frame[agent_host.LENGTH.size :])
        return bool(frame) and reply.status == wire_pb2.Reply.OK


def _plan(core: int, *, network: bool = False) -> SandboxCommand.Start:
    limits = Limits()
    return SandboxCommand.Start(
        entry="agent.py",
        core=core,
        memory_mib=limits.memory_mib,
        processes=limits.processes,
        tmp_mib=limits.tmp_mib,
        stderr_kib=limits.stderr_kib,
        network=network,
    )


@asynccontextmanager
async def _prepared(
    agent: str, backend: Backend, work: Path, plan: SandboxCommand.Start
) -> AsyncIterator[tuple[Sandbox, _Wire]]:
    """A sandbox whose agent host has sent its greeting and has been asked to load the agent."""
    async with running_sandbox(backend, work, bundle.pack({plan.entry: agent.encode()}), plan) as sandbox:
        wire = _Wire(sandbox)
        try:
            if not await wire.has_reply():
                raise _agent_failed(sandbox, await sandbox.stop())
            board = wire_pb2.EnvInfo(rows=SIDE, cols=SIDE, interaction_budget=1, obstacles=b"")
            wire.send(wire_pb2.Request(sequence=1, prepare=board))
            yield sandbox, wire
        finally:
            wire.close()


async def _stays_paused(sandbox: Sandbox, wire: _Wire) -> bool:
    try:
        await sandbox.pause()
    except OSError:  # Docker's API errors are OSErrors
        wire.ask_for_move()
        await wire.has_reply()
        return False
    wire.ask_for_move()
    answered = await wire.has_reply(PAUSE_SECONDS)
    await sandbox.resume(sandbox.core)
    return not answered and await wire.has_reply()


async def _end(sandbox: Sandbox) -> ExitRecord:
    await asyncio.wait([sandbox.ended], timeout=Limits().start_seconds)
    return await sandbox.stop()


def _agent_failed(sandbox: Sandbox, record: ExitRecord) -> SandboxError:
    return SandboxError(f"a test agent ended with code {record.exit_code} ({sandbox.output.last_line()})")


def _listed(limits: list[Limit]) -> str:
    *first, last = (limit.value for limit in limits)
    return f"{', '.join(first)} or {last}" if first else last
