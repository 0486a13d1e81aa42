"""The life cycle of a job: begin an attempt, play, and report how it went."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import nullcontext, suppress
from datetime import timedelta
from functools import partial
from typing import Any, assert_never

import grpc
import structlog
from pgqueuer import Job, RetryRequested
from prometheus_client import Counter

from arena_client.limits import Limits
from arena_client.screen.bundle import AgentCode
from arena_common.database import OUTAGES, Pool
from arena_common.jobs import HEAT, MAX_RESTARTS, SMOKE_TEST
from arena_common.logs import log
from arena_common.net.messages import to_message
from arena_grading.play.built_in import BUILT_IN_IDS, built_in_code
from arena_grading.play.errors import Interrupted, NoRoom, Outdated, RegistryAway, describe
from arena_grading.play.grader import Grader
from arena_grading.play.heat import Heat
from arena_grading.play.smoke.core import SmokeCore
from arena_grading.play.smoke.run import run_smoke_test
from arena_proto.v1 import envd_pb2, game_pb2, registry_pb2, registry_pb2_grpc
from arena_scheduler.kinds.base import Play
from arena_scheduler.worker.attempt import Attempt
from arena_scheduler.worker.final_courier import FinalCourier
from arena_scheduler.worker.gauntlet import play_gauntlet_heat
from arena_scheduler.worker.match import MatchHeat
from arena_scheduler.worker.match_cores import MatchCores
from arena_scheduler.worker.membership import Membership
from arena_scheduler.worker.neighbours import Neighbours
from arena_scheduler.worker.outages import Stopping, is_interruption
from arena_scheduler.worker.restarts import Restarts, can_start_an_agent

STILL_WANTED_SECONDS = 1
DOWNLOAD_SECONDS = 120

_jobs = Counter("arena_worker_jobs", "Attempts at jobs, by how they ended", ["kind", "ending"])


class Jobs:
    def __init__(
        self,
        pool: Pool,
        registry: grpc.aio.Channel,
        grader: Grader,
        match_cores: MatchCores,
        neighbours: Neighbours,
        courier: FinalCourier,
        membership: Membership,
    ) -> None:
        self._pool = pool
        self._submissions = registry_pb2_grpc.SubmissionsStub(registry)
        self._grader = grader
        self._match_cores = match_cores
        self._neighbours = neighbours
        self._courier = courier
        self._membership = membership
        self._restarts = Restarts(partial(can_start_an_agent, grader))
        self._smoke_cores: set[SmokeCore] = set()
        self._rounds_short_of_room: set[int] = set()
        self._one_heat_at_a_time = asyncio.Lock()
        self.stopping = asyncio.Event()
        self.running = 0

    def can_take_more(self, kind: str) -> bool:
        return self._neighbours.are_serving and (kind != SMOKE_TEST or self._membership.may_smoke_test)

    async def left_to_others(self, kind: str) -> list[int]:
        return [] if kind == SMOKE_TEST else await self._membership.heats_for_others()

    def slow_smoke_tests(self) -> int:
        return sum(core.slow for core in self._smoke_cores)

    async def run(self, job: Job, handler: Callable[[int], Awaitable[None]]) -> None:
        """The job leaves the queue only if its work is done or no longer wanted."""
        number, ending = int(job.payload or b""), "done"
        name = f"{SMOKE_TEST if job.entrypoint == SMOKE_TEST else HEAT}:{number}"
        with structlog.contextvars.bound_contextvars(job=f"{job.entrypoint}:{number}"):
            self.running += 1
            try:
                await handler(number)
            except Outdated:
                ending = "outdated"
            except Exception as error:
                ending = "interrupted" if is_interruption(error) else "error"
                log.warning(
                    "job_will_run_again", exc_info=error if ending == "error" else None, cause=repr(error)
                )
                delay = timedelta(0) if isinstance(error, Stopping) else self._restarts.delay(name)
                raise RetryRequested(delay, ending) from None
            finally:
                self.running -= 1
                _jobs.labels(job.entrypoint, ending).inc()
            self._restarts.forget(name)

    async def heat(self, heat_id: int) -> None:
        # Loop, since a person may return to a match as its attempt ends, too early to queue a new job.
        while attempt := await Attempt.begin(
            self._pool, heat_id, await self._grader.runtime_now(), self._membership.machine
        ):
            await self._attempt(attempt)

    async def _attempt(self, attempt: Attempt) -> None:
        try:
            if attempt.lost_before >= MAX_RESTARTS:
                cause = (
                    f"Its worker died or went silent {attempt.lost_before} times in a row, with no progress; "
                    "check the worker's log and the machine's memory."
                )
                await attempt.halt(cause)
                return
            await self._until_stopped(self._play_when_there_is_room(attempt), _watch(attempt))
            await attempt.finish()
        except Outdated:
            raise
        except Exception as error:
            await attempt.abandon(error=not is_interruption(error), cause=describe(error))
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

    async def _play_when_there_is_room(self, attempt: Attempt) -> None:
        """Once a round's heats have filled the run folder, they play one at a time."""
        if isinstance(attempt.environment, envd_pb2.SealedEnvironment):
            await self._courier.deliver(attempt.environment.digest)
        in_turn = attempt.round_id in self._rounds_short_of_room
        async with self._one_heat_at_a_time if in_turn else nullcontext():
            try:
                async with (
                    self._restarts.attempt(f"{HEAT}:{attempt.heat_id}", await attempt.results()),
                    self._neighbours.taking_the_blame(),
                ):
                    await self._play_heat(attempt)
            except NoRoom:
                if len(await attempt.entrants()) > 1:
                    self._rounds_short_of_room.add(attempt.round_id)
                raise

    async def _play_heat(self, attempt: Attempt) -> None:
        grader = self._grader.keeping_to(attempt.runtime)
        match attempt.kind.play:
            case Play.TRIALS_AND_PAIRINGS:
                await Heat(attempt, grader, self._download).play()
            case Play.CLIMB:
                await play_gauntlet_heat(attempt, grader, self._download)
            case Play.TURN_BY_TURN:
                await MatchHeat(attempt, grader, self._download, self._match_cores).play()
            case other:
                assert_never(other)

    async def _play_smoke_test(self, attempt: registry_pb2.SmokeAttempt) -> None:
        async with (
            self._restarts.attempt(f"{SMOKE_TEST}:{attempt.submission_id}"),
            self._neighbours.taking_the_blame(),
        ):
            code = await self._download(attempt.submission_id)
            self._smoke_cores.add(core := self._grader.smoke_core())
            try:
                report = await run_smoke_test(self._grader, code, Limits().changed(attempt.limits), core)
            finally:
                self._smoke_cores.remove(core)
        await self._submissions.ReportSmokeTest(
            registry_pb2.SmokeResult(
                submission_id=attempt.submission_id,
                attempt=attempt.attempt,
                report=to_message(game_pb2.SmokeReport, report),
            )
        )

    async def _download(self, submission_id: int) -> AgentCode:
        if submission_id in BUILT_IN_IDS.values():
            return built_in_code(submission_id)
        call = self._submissions.Download(
            registry_pb2.SubmissionId(id=submission_id), timeout=DOWNLOAD_SECONDS
        )
        try:
            received = [piece async for piece in call]
        except grpc.aio.AioRpcError as error:
            if error.code() == grpc.StatusCode.UNAVAILABLE:
                raise RegistryAway(describe(error)) from error
            raise
        return AgentCode(b"".join(piece.data for piece in received), received[0].entry)

    async def _until_stopped(
        self, work: Coroutine[Any, Any, None], *watches: Coroutine[Any, Any, None]
    ) -> None:
        """Runs `work`, and cancels it if the worker, envd or sandboxd stops or one of `watches` raises."""
        stops = self._raise_when_stopping(), self._neighbours.raise_when_one_stops()
        tasks = [asyncio.create_task(each) for each in (work, *stops, *watches)]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        first = next(task for task in tasks if task in done)
        if first.cancelled():  # grpc.aio reports a cancelled call by cancelling the task
            raise Interrupted("a call was cancelled")
        first.result()

    async def _raise_when_stopping(self) -> None:
        await self.stopping.wait()
        raise Stopping("the worker")


async def _watch(attempt: Attempt) -> None:
    """Raises Outdated once the round is cancelled or another worker has the heat."""
    while True:
        await asyncio.sleep(STILL_WANTED_SECONDS)
        with suppress(*OUTAGES):
            await attempt.check()
