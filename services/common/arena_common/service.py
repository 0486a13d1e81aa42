"""The life of a service's process: start, say so, serve until told to stop."""

import asyncio
import os
import resource
import signal
import sys
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import Any

from prometheus_client import start_http_server

from arena_common.errors import ArenaError
from arena_common.logs import configure_logging, log
from arena_common.settings import Settings

Service = Callable[[Settings], AbstractAsyncContextManager[object]]

READY = "ready"
SUPERVISOR_VARIABLE = "OTHELLO_ARENA_SUPERVISOR"  # its process id, by which sandboxd knows the arena's own


async def run_service(name: str, service: Service, settings: Settings, *, supervised: bool) -> None:
    """A supervised service prints READY once it serves, and stops when its stdin closes."""
    configure_logging(name, settings.log_level)
    _allow_many_files()
    loop, stopping = asyncio.get_running_loop(), asyncio.Event()

    def supervisor_gone() -> None:
        loop.remove_reader(sys.stdin)
        stopping.set()

    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, stopping.set)
    if supervised:
        loop.add_reader(sys.stdin, supervisor_gone)
    metrics = _serve_metrics(name, settings)
    async with service(settings):
        log.info("serving", pid=os.getpid(), metrics=metrics)
        if supervised:
            print(READY, flush=True)
        await stopping.wait()
    log.info("stopped")


@asynccontextmanager
async def in_background(*chores: Coroutine[Any, Any, object]) -> AsyncIterator[None]:
    """Run endless chores beside a block. If one fails, so does the block."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(chore) for chore in chores]
            yield
            for task in tasks:
                task.cancel()
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from errors.exceptions[0].__cause__


def _allow_many_files() -> None:
    """Each sandbox takes a few, and the usual soft limit of 1,024 would end a league round of 100."""
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    with suppress(ValueError, OSError):  # macOS refuses "unlimited"
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def _serve_metrics(name: str, settings: Settings) -> str:
    try:
        server, _ = start_http_server(settings.metrics_port, settings.metrics_host)
    except OSError as error:
        raise ArenaError(
            f"{name} can't serve metrics on {settings.metrics_host}:{settings.metrics_port}: "
            f"{error.strerror}. Set another metrics_port."
        ) from error
    return f"http://{settings.metrics_host}:{server.server_port}/metrics"
