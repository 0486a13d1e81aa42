"""The processes that an arena is made of, and keeping them alive."""

import asyncio
import os
import re
import signal
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from arena_common.errors import ArenaError
from arena_common.logs import keep_rotating
from arena_common.priority import lower_priority
from arena_common.service import READY, SUPERVISOR_VARIABLE, in_background
from arena_common.settings import PREFIX, Settings
from arena_ops.runner import GRPC_VARIABLES, stop_signals
from arena_ops.serve import SERVICES, SITE_SERVICES

STOP_SECONDS = 30
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.5, 10.0  # before a restart

# The site's services get about a quarter of a core that they share with an agent.
SITE_NICENESS = 5

_SETTINGS_OF_ALL = ("run_dir", "tls_dir", "addresses", "metrics_host", "metrics_port", "log_level")


def child_environment(variables: dict[str, str]) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith((PREFIX, "PG"))}
    return GRPC_VARIABLES | inherited | variables | {SUPERVISOR_VARIABLE: str(os.getpid())}


class Child(ABC):
    stop_signal = signal.SIGTERM

    def __init__(self, name: str, logs: Path) -> None:
        self.name = name
        self.log = logs / f"{name}.log"
        self.process: asyncio.subprocess.Process | None = None

    @abstractmethod
    async def start(self) -> None:
        """Returns once it serves. Raises ArenaError if it cannot."""

    async def spawn(self, command: Sequence[str], variables: dict[str, str]) -> asyncio.subprocess.Process:
        with self.log.open("ab") as log:
            # A separate session shields the child from Ctrl-C, so that we control the shutdown order.
            self.process = await asyncio.create_subprocess_exec(
                *command,
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=log,
                env=child_environment(variables),
                start_new_session=True,
            )
        return self.process

    async def stop(self) -> None:
        if self.process is not None:
            with suppress(ProcessLookupError):
                self.process.send_signal(self.stop_signal)
                try:
                    await asyncio.wait_for(self.process.wait(), STOP_SECONDS)
                except TimeoutError:
                    self.process.kill()
            await self.process.wait()

    async def watch(self, *, restart: bool) -> None:
        pause = FIRST_PAUSE_SECONDS
        while self.process is not None:
            started = time.monotonic()
            status = await self.process.wait()
            await asyncio.sleep(0.1)  # a signal to the whole process tree may reach the child first
            if stop_signals:
                return
            if not restart:
                raise self.failure()
            _note(f"{self.name} ended with status {status} and is being restarted; see {self.log}.")
            dies_at_once = time.monotonic() - started < LONGEST_PAUSE_SECONDS
            await asyncio.sleep(pause if dies_at_once else FIRST_PAUSE_SECONDS)
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS) if dies_at_once else FIRST_PAUSE_SECONDS
            try:
                await self.start()
            except (ArenaError, OSError) as error:
                _note(str(error))
                await self.stop()

    def failure(self) -> ArenaError:
        lines = self.log.read_text(errors="replace").splitlines()[-5:] or ["no message"]
        reason = next((line for line in reversed(lines) if re.search("FATAL|[Ee]rror", line)), lines[-1])
        return ArenaError(f"{self.name} has stopped ({reason.strip()[-300:]}); see {self.log}.")


def _note(text: str) -> None:
    """Ignores write errors: stderr may be on a full disk, and restarts must go on."""
    with suppress(OSError):
        print(text, file=sys.stderr, flush=True)


class Service(Child):
    """A service's process. It gets only the settings that it needs."""

    def __init__(self, name: str, settings: Settings, logs: Path) -> None:
        super().__init__(name, logs)
        if settings.metrics_port + len(SERVICES) > 2**16:
            raise ArenaError(
                f"The services take {len(SERVICES)} ports from metrics_port up; set a lower one."
            )
        if settings.metrics_port:
            settings = settings.model_copy(
                update={"metrics_port": settings.metrics_port + list(SERVICES).index(name)}
            )
        self._variables = settings.as_variables([*_SETTINGS_OF_ALL, *SERVICES[name].settings])

    async def start(self) -> None:
        process = await self.spawn(
            [sys.executable, "-P", "-m", "arena_ops.serve", self.name], self._variables
        )
        assert process.stdout is not None
        answer = (await process.stdout.readline()).decode(errors="replace").strip()
        if answer != READY:
            raise ArenaError(answer) if answer else self.failure()
        if self.name in SITE_SERVICES:
            lower_priority(process.pid, SITE_NICENESS)


@asynccontextmanager
async def running(*children: Child, restart: bool) -> AsyncIterator[None]:
    """Starts the children concurrently, and stops them on exit. Without `restart`, a child's exit raises."""
    async with starting(*children, restart=restart) as started:
        await started
        yield


@asynccontextmanager
async def starting(*children: Child, restart: bool) -> AsyncIterator[Awaitable[object]]:
    """Like `running`, but enters the block at once, yielding an awaitable that ends when all serve."""
    tasks = [asyncio.create_task(child.start()) for child in children]
    started = asyncio.gather(*tasks)

    async def watch(child: Child) -> None:
        await started
        await child.watch(restart=restart)

    try:
        async with in_background(*map(watch, children), *(keep_rotating(child.log) for child in children)):
            yield started
    finally:
        for task in tasks:
            if not task.cancelling():  # a second cancel would interrupt the reaping of a half-started process
                task.cancel()
        await asyncio.gather(started, *tasks, return_exceptions=True)
        await asyncio.gather(*(child.stop() for child in children))
