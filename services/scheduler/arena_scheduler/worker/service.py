"""Takes jobs from the queue. Each kind of job has its own slots, so no kind waits for another."""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import timedelta
from functools import partial

import grpc
from pgqueuer import Job, QueueManager

from arena_common.database import OUTAGES, Pool, open_pool
from arena_common.errors import ArenaError
from arena_common.jobs import FRIENDLY_HEAT, HEAT, LEAGUE_HEAT, MATCH_HEAT, SMOKE_TEST
from arena_common.logs import log
from arena_common.net.rpc import grpc_server, open_channel
from arena_common.service import in_background
from arena_common.settings import Settings
from arena_grading.play.grader import Grader
from arena_grading.play.runtime_watch import watch_runtime
from arena_scheduler.tiers.store import record_runtime
from arena_scheduler.worker.final_courier import FinalCourier
from arena_scheduler.worker.jobs import Jobs
from arena_scheduler.worker.match_cores import MatchCores
from arena_scheduler.worker.membership import Membership
from arena_scheduler.worker.neighbours import Neighbours
from arena_scheduler.worker.queue import WorkerQueue

POLL = timedelta(seconds=2)
MIN_SLOTS = 2


@asynccontextmanager
async def serve(settings: Settings) -> AsyncIterator[None]:
    lease = timedelta(seconds=settings.lease_seconds)  # after this much silence, another worker takes the job
    async with (
        open_pool(settings, "scheduler", longest_silence=lease) as pool,
        open_channel(settings, role="worker", to="registry") as registry,
        open_channel(settings, role="worker", to="scheduler") as scheduler,
        open_channel(settings, role="worker", to="envd") as envd,
        open_channel(settings, role="worker", to="sandboxd") as sandboxd,
        grpc_server(settings, "worker"),
    ):
        grader, neighbours = Grader(envd, sandboxd), Neighbours({"envd": envd, "sandboxd": sandboxd})
        name = settings.worker_name or socket.gethostname()
        courier = FinalCourier(name, scheduler, envd)
        membership = Membership(pool, name, sandboxd, neighbours, lease)
        try:
            runtime = await grader.runtime()
            await membership.join()
        except grpc.aio.AioRpcError as error:
            address = settings.address("sandboxd")
            raise ArenaError(f"The worker can't reach sandboxd at {address}; start it first.") from error
        await record_runtime(pool, runtime)
        match_cores = MatchCores(grader, settings.match_idle_seconds)
        jobs = Jobs(pool, registry, grader, match_cores, neighbours, courier, membership)
        watch = watch_runtime(grader.runtime, runtime, partial(record_runtime, pool), OUTAGES)
        chores = watch, neighbours.watch(), membership.keep_up(lambda: jobs.running)
        async with in_background(*chores), asyncio.TaskGroup() as consumers:
            slots: dict[str, Callable[[], int]] = {
                HEAT: lambda: runtime.cores + 1,  # the extra heat is ready for the next free core
                LEAGUE_HEAT: grader.heat_slots.limit,
                MATCH_HEAT: lambda: MIN_SLOTS,
                FRIENDLY_HEAT: lambda: settings.friendly_sandboxes,
                SMOKE_TEST: lambda: max(MIN_SLOTS, runtime.cores // 2) + jobs.slow_smoke_tests(),
            }
            for kind, at_once in slots.items():
                consumers.create_task(_consume(pool, jobs, kind, at_once, lease))
            try:
                yield
            finally:
                jobs.stopping.set()


async def _consume(pool: Pool, jobs: Jobs, kind: str, slots: Callable[[], int], lease: timedelta) -> None:
    async def run(job: Job) -> None:
        await jobs.run(job, jobs.smoke_test if kind == SMOKE_TEST else jobs.heat)

    is_ready, for_others = partial(jobs.can_take_more, kind), partial(jobs.left_to_others, kind)
    while not jobs.stopping.is_set():
        manager = QueueManager(
            WorkerQueue(pool, jobs.stopping, slots, is_ready=is_ready, for_others=for_others)
        )
        manager.shutdown = jobs.stopping
        manager.min_dequeue_poll_interval = POLL / 4  # it polls this often while every slot is full
        manager.entrypoint(kind)(run)
        try:
            await manager.run(POLL, batch_size=1, max_concurrent_tasks=MIN_SLOTS, heartbeat_timeout=lease)
        except OUTAGES as error:
            log.warning("outage", error=repr(error))
            await asyncio.sleep(POLL.total_seconds())
