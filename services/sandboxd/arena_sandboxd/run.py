"""The life of one Run stream's sandbox."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import Any

from prometheus_client import Counter, Gauge, Histogram

from arena_client.screen import bundle
from arena_common.logs import log
from arena_common.net.rpc import Code, Refusal, invalid
from arena_proto.v1.sandboxd_pb2 import ExitRecord, SandboxCommand, SandboxEvent
from arena_sandboxd.folders import SandboxFolder
from arena_sandboxd.relay import Relay
from arena_sandboxd.sandbox import Backend, Sandbox

_live = Gauge("arena_sandboxes", "Sandboxes that exist, paused or not")
_ends = Counter("arena_sandbox_exits", "Sandboxes that have ended", ["status"])
_steps = Histogram("arena_sandbox_step_seconds", "Time to start, pause or resume a sandbox", ["step"])


@asynccontextmanager
async def running_sandbox(
    backend: Backend, work: Path, code: bytes, plan: SandboxCommand.Start
) -> AsyncIterator[Sandbox]:
    folder = SandboxFolder(work)
    sandbox = backend.sandbox(plan, folder)
    with _live.track_inprogress():
        try:
            with _steps.labels("start").time():
                await asyncio.to_thread(folder.fill, bundle.AgentCode(code, plan.entry))
                await sandbox.start()
            try:
                yield sandbox
            finally:
                await sandbox.stop()
        finally:
            try:
                sandbox.close_files()
                await sandbox.remove()
            finally:
                await asyncio.to_thread(folder.remove)


class SandboxRun:
    """Drives a sandbox in a task that is never cancelled, so no step is left half done.

    The stream's handler only forwards events, and calls `abandon` when it exits for any reason.
    """

    def __init__(
        self,
        backend: Backend,
        work: Path,
        cores: list[int],
        code: bytes,
        plan: SandboxCommand.Start,
        commands: AsyncIterator[SandboxCommand],
        relay: Relay | None,
    ) -> None:
        self._relay = relay
        self._cores = cores
        self._commands = commands
        self._check_core(plan.core)
        if not (plan.memory_mib and plan.processes and plan.tmp_mib):
            raise invalid("Set memory_mib, processes and tmp_mib above 0.")
        self._events: asyncio.Queue[SandboxEvent | Exception] = asyncio.Queue()
        self._abandoned: asyncio.Future[None] = asyncio.Future()
        self.task = asyncio.create_task(self._live(backend, work, code, plan))

    async def next_event(self) -> SandboxEvent:
        event = await self._events.get()
        if isinstance(event, Exception):
            raise event
        return event

    def abandon(self) -> None:
        if not self._abandoned.done():
            self._abandoned.set_result(None)
            self._events.put_nowait(Refusal(Code.UNAVAILABLE, "sandboxd is stopping; try again later."))

    async def _live(self, backend: Backend, work: Path, code: bytes, plan: SandboxCommand.Start) -> None:
        began, record = time.monotonic(), None
        try:
            async with running_sandbox(backend, work, code, plan) as sandbox:
                with self._way_to(sandbox) as started:
                    self._events.put_nowait(SandboxEvent(started=started))
                    await self._follow_commands(sandbox)
                    record = await sandbox.stop()
                self._events.put_nowait(SandboxEvent(exit=record))  # the caller needn't wait for removal
                self._note(sandbox, record, time.monotonic() - began)
        except Exception as error:
            if record is not None or self._abandoned.done():  # the caller is no longer listening
                log.error("sandbox_failed", exc_info=error)
            self._events.put_nowait(error)

    @contextmanager
    def _way_to(self, sandbox: Sandbox) -> Iterator[SandboxEvent.Started]:
        if self._relay is None:
            yield SandboxEvent.Started(
                wire=str(sandbox.folder.wire), can_share_a_core=sys.platform == "linux"
            )
        else:
            with self._relay.ticket(sandbox) as ticket:
                yield SandboxEvent.Started(relay=ticket)

    async def _follow_commands(self, sandbox: Sandbox) -> None:
        """Returns when the sandbox has ended or is to be stopped."""
        while command := await self._next_command(sandbox):
            step = command.WhichOneof("command")
            if step == "stop":
                if not sandbox.paused:  # a paused sandbox holds no core on which to exit
                    await self._wait(sandbox, timeout=command.stop.grace_seconds)
                return
            if step not in ("pause", "resume"):
                raise invalid("After `start`, send only pause, resume and stop.")
            with _steps.labels(step).time():
                done = SandboxEvent.Done()
                if step == "pause":
                    await sandbox.pause()
                    done.memory_bytes = 0 if sandbox.ended.done() else await sandbox.memory_bytes()
                else:
                    await sandbox.resume(self._check_core(command.resume.core))
            if not sandbox.ended.done():
                self._events.put_nowait(SandboxEvent(done=done))

    async def _next_command(self, sandbox: Sandbox) -> SandboxCommand | None:
        reading = asyncio.ensure_future(anext(self._commands))
        await self._wait(sandbox, reading)
        if not reading.done():
            reading.cancel()
            return None
        with suppress(StopAsyncIteration):
            return reading.result()
        await self._wait(sandbox)  # the caller has closed its half of the stream, but still reads
        return None

    async def _wait(self, sandbox: Sandbox, *also: asyncio.Future[Any], timeout: float | None = None) -> None:
        awaited: list[asyncio.Future[Any]] = [sandbox.ended, self._abandoned, *also]
        await asyncio.wait(awaited, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)

    def _check_core(self, core: int) -> int:
        if core not in self._cores:
            raise invalid(f"Core {core} is not sandboxd's; use one from HoldCores.")
        return core

    def _note(self, sandbox: Sandbox, record: ExitRecord, seconds: float) -> None:
        status = "ABANDONED" if self._abandoned.done() else ExitRecord.Status.Name(record.status)
        _ends.labels(status.lower()).inc()
        log.info(
            "sandbox_ended",
            sandbox=sandbox.folder.name,
            status=status.lower(),
            exit_code=record.exit_code,
            wall_seconds=round(seconds, 3),
            cpu_seconds=round(record.cpu_seconds, 3),
            peak_memory_bytes=record.peak_memory_bytes,
        )
