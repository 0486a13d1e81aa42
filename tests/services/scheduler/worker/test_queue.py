import asyncio
import secrets
import uuid
from datetime import timedelta

import pytest
from pgqueuer import QueueManager
from pgqueuer.ports.repository import EntrypointExecutionParameter

from arena_common.database import open_pool
from arena_scheduler.worker.queue import WorkerQueue
from tests.support.arena import eventually


@pytest.fixture
async def queue(still_arena):
    async with open_pool(still_arena.settings, "scheduler") as pool:
        yield WorkerQueue(pool, asyncio.Event())


@pytest.fixture
def kind():
    return f"test-{secrets.token_hex(4)}"


async def test_only_the_worker_that_now_has_a_job_can_requeue_or_end_it(still_arena, queue, kind):
    async def take_with_no_lease():
        [job] = await queue.dequeue(
            batch_size=1,
            entrypoints={kind: EntrypointExecutionParameter(concurrency_limit=0)},
            queue_manager_id=uuid.uuid4(),
            global_concurrency_limit=None,
            heartbeat_timeout=timedelta(0),
        )
        return job

    async def statuses():
        return await still_arena.sql("SELECT status::text FROM pgqueuer WHERE entrypoint = $1", kind)

    await queue.enqueue(kind, None)
    stale, current = await take_with_no_lease(), await take_with_no_lease()
    await queue.retry_job(stale, timedelta(0), None)
    await queue.log_jobs([(stale, "successful", None)])
    assert await statuses() == [("picked",)]
    await queue.log_jobs([(current, "successful", None)])
    assert await statuses() == []


async def test_new_jobs_are_heard_of_beside_a_running_one_after_the_connection_is_lost(
    still_arena, queue, kind
):
    manager, started = QueueManager(queue, channel=kind), asyncio.Queue()
    listeners = "SELECT pid FROM pg_stat_activity WHERE query = $1", f'LISTEN "{kind}"'

    @manager.entrypoint(kind)
    async def endless(job):
        started.put_nowait(job.payload)
        await manager.shutdown.wait()

    await queue.enqueue(kind, b"first")
    consuming = asyncio.create_task(manager.run(timedelta(seconds=0.2), batch_size=1))
    try:
        assert await started.get() == b"first"
        [(lost,)] = await eventually(lambda: still_arena.sql(*listeners))
        await still_arena.sql("SELECT pg_terminate_backend($1, 60000)", lost)
        assert await eventually(lambda: still_arena.sql(*listeners)) != [(lost,)]
        await queue.enqueue(kind, b"second")
        assert await started.get() == b"second"
    finally:
        manager.shutdown.set()
        await consuming
