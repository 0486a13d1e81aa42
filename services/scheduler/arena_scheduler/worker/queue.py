"""pgqueuer's queue, adapted for jobs that last for hours."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any, TypeVar

from pgqueuer import AsyncpgPoolDriver, Job, Queries

from arena_common.database import OUTAGES, Pool, load_queries
from arena_common.logs import log
from arena_common.queue import queue_builders

Result = TypeVar("Result")

RETRY_SECONDS = 1

sql = load_queries(__file__)


class WorkerQueue(Queries):
    """Checks ownership, since pgqueuer lets a worker whose lease expired delete or requeue another's job."""

    def __init__(
        self,
        pool: Pool,
        stopping: asyncio.Event,
        slots: Callable[[], int] | None = None,
        *,
        is_ready: Callable[[], bool] = lambda: True,
        for_others: Callable[[], Awaitable[list[int]]] | None = None,
    ) -> None:
        """`slots` is how many jobs may run at once. Unlike the manager's own limit, it may change."""
        super().__init__(_RetryingDriver(pool, stopping), *queue_builders())
        self._slots = slots
        self._is_ready = is_ready
        self._for_others = for_others
        self._pool = pool

    async def dequeue(self, *arguments: Any, **options: Any) -> list[Job]:
        if not self._is_ready():
            return []
        if self._slots:
            options["global_concurrency_limit"] = self._slots()
        try:
            if self._for_others and (numbers := await self._for_others()):
                return await self._take_any_but(numbers, options)
        except OUTAGES:  # the manager polls again
            return []
        return await super().dequeue(*arguments, **options)

    async def _take_any_but(self, numbers: list[int], options: dict[str, Any]) -> list[Job]:
        row = await sql.take(
            self._pool,
            kinds=list(options["entrypoints"]),
            manager=options["queue_manager_id"],
            slots=options["global_concurrency_limit"],
            lease=options["heartbeat_timeout"],
            passed_over=[str(number).encode() for number in numbers],
        )
        return [Job.model_validate(dict(row))] if row else []

    async def log_jobs(self, job_status: list[Any]) -> None:
        if ours := [ending for ending in job_status if await self._holds(ending[0])]:
            await super().log_jobs(ours)

    async def retry_job(self, job: Job, delay: timedelta, traceback_record: Any) -> None:
        if await self._holds(job):
            await super().retry_job(job, delay, traceback_record)

    async def _holds(self, job: Job) -> bool:
        query = "SELECT FROM public.pgqueuer WHERE id = $1 AND queue_manager_id = $2"
        return bool(await self.driver.fetch(query, job.id, job.queue_manager_id))


class _RetryingDriver(AsyncpgPoolDriver):
    """Retries through an outage. After an error, pgqueuer takes no job until all running jobs have ended."""

    def __init__(self, pool: Pool, stopping: asyncio.Event) -> None:
        super().__init__(pool)
        self._stopping = stopping
        self._listeners: list[asyncio.Task[None]] = []

    async def fetch(self, query: str, *args: object) -> list[dict[str, object]]:
        return await self._with_retries(super().fetch, query, *args)

    async def execute(self, query: str, *args: object) -> str:
        return await self._with_retries(super().execute, query, *args)

    async def add_listener(self, channel: str, callback: Callable[[Any], None]) -> None:
        self._listeners.append(asyncio.create_task(self._with_retries(self._listen, channel, callback)))

    async def __aexit__(self, *_: object) -> None:
        for listener in self._listeners:
            listener.cancel()
        await asyncio.gather(*self._listeners, return_exceptions=True)

    async def _listen(self, channel: str, callback: Callable[[Any], None]) -> None:
        async with self._pool.acquire() as connection:
            lost = asyncio.Event()
            connection.add_termination_listener(lambda _: lost.set())
            await connection.add_listener(channel, lambda *notice: callback(notice[-1]))
            try:
                await lost.wait()
            finally:
                if not lost.is_set():
                    with suppress(*OUTAGES):
                        connection.terminate()  # the pool won't take back a listening connection
        raise ConnectionError("the connection that hears of new jobs was lost")

    async def _with_retries(self, call: Callable[..., Awaitable[Result]], *arguments: object) -> Result:
        while True:
            try:
                return await call(*arguments)
            except OUTAGES as error:
                if self._stopping.is_set():
                    raise
                log.warning("outage", error=repr(error))
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stopping.wait(), RETRY_SECONDS)
