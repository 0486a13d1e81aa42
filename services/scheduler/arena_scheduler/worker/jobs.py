"""The life cycle of a job: begin an attempt, play, and report how it went."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from datetime import timedelta
from typing import Any

import grpc
import structlog
from pgqueuer import Job, RetryRequested
from prometheus_client import Counter

from arena_client.bundle import Code
from arena_client.limits import Limits
from arena_common.database import OUTAGES, Pool
from arena_common.messages import to_message
from arena_proto.v1 import game_pb2, registry_pb2, registry_pb2_grpc
from arena_scheduler import gauntlet_rules
from arena_scheduler.lifecycle import MATCH_TIER
from arena_scheduler.worker.attempt import Attempt
from arena_scheduler.worker.climb import play_gauntlet_heat
from arena_scheduler.worker.errors import Interrupted, Outdated, is_interruption
from arena_scheduler.worker.grader import Grader
from arena_scheduler.worker.heat import Heat
from arena_scheduler.worker.match import MatchHeat
from arena_scheduler.worker.smoke import run_smoke_test
from arena_scheduler.worker.venue import Venue

RETRY_DELAY = timedelta(seconds=1)
STILL_WANTED_SECONDS = 1
DOWNLOAD_SECONDS = 120

log = structlog.get_logger()
_jobs = Counter("arena_worker_jobs", "Attempts at jobs, by how they ended", ["kind", "ending"])


class Jobs:
    def __init__(self, pool: Pool, registry: grpc.aio.Channel, grader: Grader, venue: Venue) -> None:
        self._pool = pool
        self._submissions = registry_pb2_grpc.SubmissionsStub(registry)
        self._grader = grader
        self._venue = venue
        self.stopping = asyncio.Event()

    async def run(self, job: Job, handler: Callable[[int], Awaitable[None]]) -> None:
        """The job leaves the queue only if its work is done or no longer wanted."""
        number, ending = int(job.payload or b""), "done"
        with structlog.contextvars.bound_contextvars(job=f"{job.entrypoint}:{number}"):
            try:
                await handler(number)
            except Outdated:
                ending = "outdated"
            except Exception as error:
                ending = "interrupted" if is_interruption(error) else "error"
                log.warning(
                    "job_will_run_again", exc_info=error if ending == "error" else None, cause=repr(error)
                )
                raise RetryRequested(RETRY_DELAY, ending) from None
            finally:
                _jobs.labels(job.entrypoint, ending).inc()

    async def heat(self, heat_id: int) -> None:
        # A person may come back to a match just as its attempt ends, too soon to queue another job.
        while attempt := await Attempt.begin(self._pool, heat_id, await self._grader.runtime_now()):
            await self._attempt(attempt)

    async def _attempt(self, attempt: Attempt) -> None:
        try:
            await self._until_stopped(self._play_heat(attempt), _watch(attempt))
            await attempt.finish()
        except Outdated:
            raise
        except Exception as error:
            await attempt.abandon(error=not is_interruption(error))
            raise

    async def smoke_test(self, submission_id: int) -> None:
        attempt = await self._submissions.BeginSmokeTest(registry_pb2.SubmissionId(id=submission_id))
        if not attempt.attempt:
            return
        try:
            await self._until_stopped(self._play_smoke_test(attempt))
        except Exception as error:
            if not is_interruption(error):
                await self._submissions.ReportSmokeError(attempt)
            raise

    async def _play_heat(self, attempt: Attempt) -> None:
        grader = self._grader.keeping_to(attempt.runtime)
        if attempt.tier == gauntlet_rules.TIER:
            await play_gauntlet_heat(attempt, grader, self._download)
        elif attempt.tier == MATCH_TIER:
            await MatchHeat(attempt, grader, self._download, self._venue).play()
        else:
            await Heat(attempt, grader, self._download).play()

    async def _play_smoke_test(self, attempt: registry_pb2.SmokeAttempt) -> None:
        code = await self._download(attempt.submission_id)
        report = await run_smoke_test(self._grader, code, Limits().changed(attempt.limits))
        await self._submissions.ReportSmokeTest(
            registry_pb2.SmokeResult(
                submission_id=attempt.submission_id,
                attempt=attempt.attempt,
                report=to_message(game_pb2.SmokeReport, report),
            )
        )

    async def _download(self, submission_id: int) -> Code:
        call = self._submissions.Download(
            registry_pb2.SubmissionId(id=submission_id), timeout=DOWNLOAD_SECONDS
        )
        received = [piece async for piece in call]
        return Code(b"".join(piece.data for piece in received), received[0].entry)

    async def _until_stopped(
        self, work: Coroutine[Any, Any, None], *watches: Coroutine[Any, Any, None]
    ) -> None:
        """Do `work`, unless the worker stops or one of the `watches` raises first."""
        tasks = [asyncio.create_task(each) for each in (work, self._raise_when_stopping(), *watches)]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        first = next(task for task in tasks if task in done)
        if first.cancelled():  # how grpc.aio reports a call that ended under it
            raise Interrupted("a call was cancelled")
        first.result()

    async def _raise_when_stopping(self) -> None:
        await self.stopping.wait()
        raise Interrupted("the worker is stopping")


async def _watch(attempt: Attempt) -> None:
    """Raises Outdated once the round is cancelled or another worker has the heat."""
    while True:
        await asyncio.sleep(STILL_WANTED_SECONDS)
        with suppress(*OUTAGES):
            await attempt.check()
