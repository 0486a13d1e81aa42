"""One sandbox, whatever the back end.

    sandboxd                      outside; owns the folder, and makes the pipes
      │  stdin: go, end   stdout: its report   stderr: the agent's output   a socket: stop, continue, move
    keeper.py                     inside, with the sandbox's rights; process 1 where it is isolated
      │                           ── a socket: stop, continue ──  envd
      │
    agent_host.py + the agent     hostile from its first request on  ══ two pipes ══  envd

An exception from here is our own failure. Whatever the agent does ends in an exit record.
"""

import asyncio
import signal
from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import Enum
from pathlib import Path, PurePath, PurePosixPath
from typing import Protocol

from arena_client.limits import KIB, MIB
from arena_client.play import agent_host
from arena_common.net.rpc import Code, Refusal
from arena_proto.v1.sandboxd_pb2 import ExitRecord, SandboxCommand
from arena_sandboxd import folders, keeper
from arena_sandboxd.folders import SandboxFolder
from arena_sandboxd.handover import Handover
from arena_sandboxd.keeper_line import KeeperLine
from arena_sandboxd.output import Output

# The same in every isolated sandbox, so that these values tell an agent nothing.
VIEW = PurePosixPath("/sandbox")
NUMPY_FOLDER = "/opt/packages"
HOSTNAME = "sandbox"
NOBODY = 65534
SHM_BYTES = 4 * MIB  # multiprocessing keeps its semaphores there

KILLED = 128 + signal.SIGKILL
LAUNCH_SECONDS = 60
KEEPER_SECONDS = 2


class SandboxError(Exception):
    """A back end failed. The message is a clause that says why, with the remedy where there is one."""


@dataclass
class Usage:
    cpu_seconds: float = 0
    peak_bytes: int = 0
    memory_kills: int = 0
    limit_hits: int = 0

    def include(
        self, cpu_seconds: float = 0, peak_bytes: int = 0, memory_kills: int = 0, limit_hits: int = 0
    ) -> None:
        """Each way of measuring can miss something, so the highest reading counts."""
        self.cpu_seconds = max(self.cpu_seconds, cpu_seconds)
        self.peak_bytes = max(self.peak_bytes, peak_bytes)
        self.memory_kills = max(self.memory_kills, memory_kills)
        self.limit_hits = max(self.limit_hits, limit_hits)


class Sandbox(ABC):
    """Call one method at a time, cancel none, and always end with `remove`."""

    ended: asyncio.Task[ExitRecord]
    _keeper: KeeperLine
    agent_can_kill_keeper = False

    def __init__(self, plan: SandboxCommand.Start, folder: SandboxFolder) -> None:
        self.plan = plan
        self.folder = folder
        self.core = plan.core
        self.paused = False
        self.output = Output(plan.stderr_kib * KIB)
        self.usage = Usage()
        self.handover = Handover(folder.wire)
        self._reason: ExitRecord.Status.ValueType | None = None
        self._killed = False
        self._orders: asyncio.StreamWriter | None = None

    async def start(self) -> None:
        self.handover.expect_keeper()
        reports, self._orders = await self._launch()
        self._orders.write(b"g")
        if await asyncio.wait_for(reports.readline(), LAUNCH_SECONDS) != keeper.STARTED:
            await self._settle(reported=False)
            raise self._launch_failure()
        self._keeper = KeeperLine(self.handover.expect_envd(self._cpu_account()))
        self.ended = asyncio.create_task(self._await_record(reports))

    async def pause(self) -> None:
        if not self.paused and not self.ended.done():
            await self._freeze()
            self.paused = True

    async def resume(self, core: int) -> None:
        if core != self.core and not self.ended.done():
            await self._move(core)
            self.core = core
        if self.paused:
            await self._thaw()
            self.paused = False

    async def stop(self) -> ExitRecord:
        if not self.ended.done():
            self.end_because(ExitRecord.STOPPED)
            await self.resume(self.core)  # the keeper may be frozen too
            await asyncio.wait([self.ended], timeout=KEEPER_SECONDS)
        if not self.ended.done():
            self._killed = True
            await self._kill()
        return await self.ended

    def close_files(self) -> None:
        self.handover.close()
        if hasattr(self, "_keeper"):
            self._keeper.close()

    def end_because(self, reason: ExitRecord.Status.ValueType) -> None:
        """Records the reason first, since the exit status doesn't say why a sandbox was killed."""
        if self._reason is None and self._orders and not self._orders.is_closing():
            self._reason = reason
            self._orders.write(b"s")

    def keeper_arguments(self, view: PurePath, numpy_folder: str, task_limit: int = 0) -> list[str]:
        """Python's arguments for the keeper. `view` is the sandbox's folder as seen from inside."""
        variables = [f"{name}={value}" for name, value in self._environment().items()]
        host = [view / folders.HOST, view / folders.CODE / self.plan.entry, numpy_folder]
        words = ["-I", "-S", "-B", view / folders.KEEPER, task_limit, *variables, "--", "-S", *host]
        return list(map(str, words))

    def _environment(self) -> dict[str, str]:
        return agent_host.ENVIRONMENT

    def _cpu_account(self) -> Path | None:
        """The cgroup file that counts the sandbox's CPU time, if the keeper can't see it."""
        return None

    def _launch_failure(self) -> SandboxError:
        """No agent code has run yet, so the output is safe to quote."""
        return SandboxError(self.output.last_line())

    async def _await_record(self, reports: asyncio.StreamReader) -> ExitRecord:
        report = (await reports.readline()).split()
        exit_code = int(KILLED)
        if report:
            exit_code = int(report[0])
            self.usage.include(float(report[1]), *map(int, report[2:]))
        await self._settle(reported=bool(report))
        if self.usage.memory_kills and not self.usage.limit_hits:
            raise SandboxError("the machine ran out of memory; add some, or give sandboxd fewer cores")
        if not (report or self._killed or self.usage.memory_kills or self.agent_can_kill_keeper):
            raise Refusal(Code.UNAVAILABLE, "The sandbox was killed from outside; try again.")
        return ExitRecord(
            status=self._status(exit_code),
            exit_code=exit_code,
            cpu_seconds=self.usage.cpu_seconds,
            peak_memory_bytes=self.usage.peak_bytes,
            stderr=self.output.message(),
        )

    def _status(self, exit_code: int) -> ExitRecord.Status.ValueType:
        if self.usage.memory_kills:
            return ExitRecord.OUT_OF_MEMORY
        if self._reason == ExitRecord.STOPPED and exit_code != KILLED:
            return ExitRecord.EXITED  # it was already exiting
        return self._reason or ExitRecord.EXITED

    @abstractmethod
    async def memory_bytes(self) -> int:
        """The memory that ending the sandbox would free. Call it while the sandbox is paused."""

    @abstractmethod
    async def _launch(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        """Starts the keeper under the plan's limits, with stderr to `output`. Returns (stdout, stdin)."""

    @abstractmethod
    async def _freeze(self) -> None: ...

    @abstractmethod
    async def _thaw(self) -> None: ...

    @abstractmethod
    async def _move(self, core: int) -> None: ...

    @abstractmethod
    async def _kill(self) -> None:
        """End it without the keeper's help."""

    @abstractmethod
    async def _settle(self, *, reported: bool) -> None:
        """Complete `output` and `usage`, now that the keeper has reported or died."""

    @abstractmethod
    async def remove(self) -> None:
        """Removes everything but the folder, even after a failed `start`."""


class Limit(Enum):
    memory = "the memory limit"
    processes = "the process limit"
    core = "the single core"
    pause = "a pause"
    tmp = "the size of /tmp"


class Backend(Protocol):
    name: str
    isolated: bool

    @property
    def unenforced(self) -> list[Limit]:
        """The limits that the back end knows it can't enforce. The probe tests all the others."""

    @property
    def limits_remedy(self) -> str:
        """A clause that says why a limit may be missing, and what to do."""

    def sandbox(self, plan: SandboxCommand.Start, folder: SandboxFolder) -> Sandbox: ...
