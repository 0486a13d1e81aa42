"""The queue's depth, for an autoscaler. The scheduler publishes it, since there may be no worker."""

import asyncio
import itertools
from collections import Counter
from contextlib import suppress

from prometheus_client import Gauge

from arena_common.database import OUTAGES, Pool, load_queries
from arena_common.jobs import SMOKE_TEST
from arena_scheduler.fleet.workers import read_live
from arena_scheduler.kinds import KINDS, kind_of

REFRESH_SECONDS = 2
QUEUES = sorted({SMOKE_TEST, *(kind.queue for kind in KINDS.values())})

sql = load_queries(__file__)

_jobs = Gauge("arena_queue_jobs", "Smoke tests and heats that are not finished", ["queue", "state"])
_workers = Gauge("arena_workers", "Live workers")
_cores = Gauge("arena_worker_cores", "The cores that live workers have for agents")


async def keep_published(pool: Pool) -> None:
    """Keeps the last figures during an outage, so that the autoscaler doesn't remove busy workers."""
    while True:
        with suppress(*OUTAGES):
            await _publish(pool)
        await asyncio.sleep(REFRESH_SECONDS)


async def _publish(pool: Pool) -> None:
    depth = Counter({(SMOKE_TEST, state): jobs async for state, jobs in sql.queued(pool, queue=SMOKE_TEST)})
    async for row in sql.heats(pool):
        depth[kind_of(row).queue, row["state"]] += row["jobs"]
    for labels in itertools.product(QUEUES, ("waiting", "running")):
        _jobs.labels(*labels).set(depth[labels])
    live = await read_live(pool)
    _workers.set(len(live))
    _cores.set(sum(runtime.cores for runtime, _ in live))
