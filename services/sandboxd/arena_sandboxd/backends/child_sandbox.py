"""What the bubblewrap and process back ends share: a sandbox that is sandboxd's own child."""

import asyncio
import os
import signal
from collections.abc import Sequence
from contextlib import suppress

from arena_client.limits import MIB
from arena_proto.v1.sandboxd_pb2 import ExitRecord, SandboxCommand
from arena_sandboxd.backends.process_tree import ProcessTree
from arena_sandboxd.folders import SandboxFolder
from arena_sandboxd.output import Output
from arena_sandboxd.sandbox import KEEPER_SECONDS, Sandbox

WATCH_SECONDS = 0.1
KEEPER_BYTES = 5 * MIB


class ChildSandbox(Sandbox):
    """By default it pauses with signals and polls its limits, which works without cgroups."""

    tree: ProcessTree

    def __init__(self, plan: SandboxCommand.Start, folder: SandboxFolder) -> None:
        super().__init__(plan, folder)
        self._child: asyncio.subprocess.Process | None = None
        self._stderr: asyncio.ReadTransport | None = None
        self._drain = _Drain(self.output)
        self._next_look: asyncio.TimerHandle | None = None
        self._look_on_waking = False

    async def _spawn(
        self, command: Sequence[str], pass_fds: Sequence[int] = ()
    ) -> tuple[int, asyncio.StreamReader, asyncio.StreamWriter]:
        read_end, write_end = os.pipe()
        try:
            pipe = os.fdopen(read_end, "rb", buffering=0)
            self._stderr, _ = await asyncio.get_running_loop().connect_read_pipe(lambda: self._drain, pipe)
            self._child = child = await asyncio.create_subprocess_exec(
                *command,
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=write_end,
                pass_fds=pass_fds,
                env={},
                cwd="/",
                start_new_session=True,  # Ctrl-C is for sandboxd, and must not look like an agent's crash
            )
        finally:
            os.close(write_end)
        assert child.stdout
        assert child.stdin
        return child.pid, child.stdout, child.stdin

    def _watch_limits(self) -> None:
        self._next_look = asyncio.get_running_loop().call_later(WATCH_SECONDS, self._look)

    def _look(self) -> None:
        self._look_on_waking = self.paused  # no timer while paused, since hundreds may be
        if not self.paused:
            self._check_limits()
            self._watch_limits()

    async def resume(self, core: int) -> None:
        await super().resume(core)
        if self._look_on_waking and not self.ended.done():
            self._look_on_waking = False
            self._watch_limits()

    async def memory_bytes(self) -> int:
        return self.tree.measure()[0] + KEEPER_BYTES

    def _check_limits(self) -> None:
        memory, tasks = self.tree.measure()
        self.usage.include(peak_bytes=memory)
        if tasks > self.plan.processes:
            self.end_because(ExitRecord.TOO_MANY_PROCESSES)
        elif memory > self.plan.memory_mib * MIB:
            self.end_because(ExitRecord.OUT_OF_MEMORY)

    async def _freeze(self) -> None:
        await self.tree.stop()

    async def _thaw(self) -> None:
        self.tree.send(signal.SIGCONT)

    async def _move(self, core: int) -> None:
        if not self.paused:
            await self._freeze()  # otherwise a thread started meanwhile would stay on the old core
        self.tree.pin(core)
        if not self.paused:
            await self._thaw()

    async def _kill(self) -> None:
        if hasattr(self, "tree"):  # there is no tree if the launch failed
            self.tree.send(signal.SIGKILL)
        if self._child and self._child.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self._child.pid, signal.SIGKILL)

    async def _settle(self, *, reported: bool) -> None:
        if self._next_look:
            self._next_look.cancel()
        if reported:  # the keeper is exiting, but may have missed an orphan
            self.tree.send(signal.SIGKILL)
        else:
            await self._kill()
        with suppress(TimeoutError):  # without isolation, an escaped process may hold the pipe
            await asyncio.wait_for(self._drain.closed.wait(), KEEPER_SECONDS)

    async def remove(self) -> None:
        if self._child:
            await self._settle(reported=False)
            await self._child.wait()
        if self._stderr:
            self._stderr.close()


class _Drain(asyncio.Protocol):
    def __init__(self, output: Output) -> None:
        self._output = output
        self.closed = asyncio.Event()

    def data_received(self, data: bytes) -> None:
        self._output.add(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set()
