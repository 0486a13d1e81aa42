"""One attempt at a heat, and everything that it writes. An outdated attempt can write nothing."""

import dataclasses
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Self

from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.play.faults import Fault
from arena_client.play.trial import Trial
from arena_common.database import Connection, Pool, load_queries, transaction
from arena_common.jobs import MAX_ERRORS
from arena_common.logs import log
from arena_grading.play.errors import Outdated
from arena_grading.play.ledger import Entrant, PlayedPairings
from arena_grading.play.pairings import Pair
from arena_grading.play.timing import Timing
from arena_grading.scoring.gauntlet_rules import Matches
from arena_grading.scoring.scores import TrialResult
from arena_proto.v1.envd_pb2 import SealedEnvironment
from arena_proto.v1.sandboxd_pb2 import ExitRecord, Runtime
from arena_scheduler.fleet import speeds
from arena_scheduler.kinds import kind_of
from arena_scheduler.kinds.base import Kind
from arena_scheduler.kinds.match import MatchKind
from arena_scheduler.results.pairings import add_evaluation_games, add_league_games
from arena_scheduler.rounds import lifecycle, runtimes

sql = load_queries(__file__)


@dataclass(frozen=True)
class Attempt:
    pool: Pool
    heat_id: int
    number: int
    round_id: int
    kind: Kind
    position: int
    environment: Environment | SealedEnvironment
    limits: Limits
    mover_key: bytes
    network: bool
    runtime: Runtime | None = None  # sandboxd's runtime when the attempt began
    machine: str | None = None  # the machine that runs its sandboxes
    lost_before: int = 0  # consecutive earlier attempts whose worker died without storing a result

    @classmethod
    async def begin(
        cls, pool: Pool, heat_id: int, runtime: Runtime | None = None, machine: str | None = None
    ) -> Self | None:
        """Supersedes any other attempt. Returns None if the heat needs no playing or this worker may not play
        it.

        The scheduler keeps queueing a heat that is left unplayed.
        """
        async with transaction(pool) as connection:
            round_id = await sql.round_of(connection, heat_id=heat_id)
            row = await lifecycle.sql.lock_round(connection, id=round_id)
            if not row["live"] or (runtime and not await runtimes.admit(connection, round_id, runtime)):
                return None
            if machine and not await speeds.admit(connection, kind_of(row), heat_id, machine):
                return None
            results = await sql.results(connection, heat_id=heat_id)
            lost = await sql.count_lost_attempt(connection, heat_id=heat_id, results=results)
            heat = await sql.begin_attempt(connection, heat_id=heat_id)
            if heat is None:
                return None
            await lifecycle.sql.set_status(connection, id=round_id, status="running")
        return cls(
            pool=pool,
            heat_id=heat_id,
            number=heat["attempt"],
            round_id=round_id,
            kind=kind_of(row),
            position=heat["position"],
            environment=SealedEnvironment(digest=heat["commitment"], index=heat["position"])
            if heat["commitment"]
            else Environment(**heat["environment"]),
            limits=Limits().changed(row["limits"]),
            mover_key=row["mover_key"],
            # In a match, an agent with a network could get help from outside.
            network=heat["network"] and not isinstance(kind_of(row), MatchKind),
            runtime=runtime,
            machine=machine,
            lost_before=lost or 0,
        )

    @property
    def uses_league_cores(self) -> bool:
        return not self.kind.is_run

    async def check(self, connection: Connection | None = None) -> None:
        if not await sql.is_current(connection or self.pool, heat_id=self.heat_id, attempt=self.number):
            raise Outdated

    async def results(self) -> int:
        count: int = await sql.results(self.pool, heat_id=self.heat_id)
        return count

    async def entrants(self) -> list[Entrant]:
        return [
            Entrant(**row)
            async for row in sql.entrants(self.pool, round_id=self.round_id, heat_id=self.heat_id)
        ]

    async def unplayed_pairs(self, entrants: list[Entrant]) -> list[Pair]:
        played = {tuple(row) async for row in sql.played_pairs(self.pool, heat_id=self.heat_id)}
        faulted = {entrant.handle for entrant in entrants if entrant.faulted}
        pairs = await self.kind.pairings(self.pool, self.heat_id, [entrant.handle for entrant in entrants])
        return [pair for pair in pairs if pair not in played and faulted.isdisjoint(pair)]

    async def save_trial(
        self, handle: str, trial: Trial, record: ExitRecord | None, matches: Matches | None = None
    ) -> None:
        """`record` is None where the sandbox lives on for league games. `matches` are a gauntlet's."""
        async with self.writing() as connection:
            result = dataclasses.asdict(TrialResult.of(trial, record))
            await sql.add_trial(connection, heat_id=self.heat_id, handle=handle, **result)
            await add_evaluation_games(connection, self.heat_id, handle, trial.evaluations)
            if self.machine:
                await speeds.note_trial(connection, self.kind, self.heat_id, self.machine)
            if matches is not None:
                await sql.add_matches(connection, heat_id=self.heat_id, records=matches)
            if record:
                await self._save_output(connection, handle, trial.fault, record)
        log.info("trial_ended", handle=handle, fault=result["fault"], moves=result["moves"])

    async def save_pairings(self, pairings: PlayedPairings) -> None:
        async with self.writing() as connection:
            await add_league_games(connection, self.heat_id, pairings)

    async def save_exit(self, handle: str, fault: Fault | None, record: ExitRecord) -> None:
        """For a sandbox that ended after its entrant's trial was saved."""
        async with self.writing() as connection:
            await sql.end_entry(
                connection,
                heat_id=self.heat_id,
                handle=handle,
                fault=fault.kind if fault else None,
                cpu_seconds=record.cpu_seconds,
                peak_memory_bytes=record.peak_memory_bytes,
            )
            await self._save_output(connection, handle, fault, record)

    async def save_timing(self, handle: str, opponent: str | None, timing: Timing, *, replayed: bool) -> None:
        """Timing of a trial, or of a league game against `opponent`. `replayed` means it is played again."""
        async with self.writing() as connection:
            await sql.add_timing(
                connection,
                heat_id=self.heat_id,
                handle=handle,
                opponent=opponent,
                replayed=replayed,
                loss=timing.loss,
                excused_seconds=timing.excused_seconds,
                slowdown=timing.slowdown,
                disturbed=timing.disturbed,
            )

    async def finish(self) -> None:
        """Ends the attempt. A match's heat with games left becomes waiting or idle instead of done."""
        async with self.writing() as connection:
            left = await sql.status_left(connection, heat_id=self.heat_id)
            await sql.end_attempt(connection, heat_id=self.heat_id, status=left, errors=0, cause=None)
            if await sql.all_done(connection, round_id=self.round_id):
                status = await self.kind.finish(connection, self.round_id, self.kind.pairings)
                await lifecycle.stop_round(connection, self.round_id, status)
                log.info("round_finished", round=self.round_id, status=status)

    async def abandon(self, *, error: bool, cause: str | None = None) -> None:
        """Stops the round after MAX_ERRORS errors. A failed scored run doesn't count against the quota."""
        async with self.writing() as connection:
            errors = await sql.end_attempt(
                connection, heat_id=self.heat_id, status="waiting", errors=int(error), cause=cause
            )
            if errors >= MAX_ERRORS:
                await self._stop_round(connection)

    async def halt(self, cause: str) -> None:
        async with self.writing() as connection:
            await sql.end_attempt(connection, heat_id=self.heat_id, status="waiting", errors=1, cause=cause)
            await self._stop_round(connection)

    async def _stop_round(self, connection: Connection) -> None:
        status = "failed" if self.kind.is_run else "halted"
        await lifecycle.stop_round(connection, self.round_id, status)
        log.error("round_stopped", round=self.round_id, status=status)

    @asynccontextmanager
    async def writing(self) -> AsyncIterator[Connection]:
        async with transaction(self.pool) as connection:
            await lifecycle.sql.lock_round(connection, id=self.round_id)
            await self.check(connection)
            yield connection

    async def _save_output(
        self, connection: Connection, handle: str, fault: Fault | None, record: ExitRecord
    ) -> None:
        stderr = record.stderr
        if fault or stderr.head:
            await sql.add_output(
                connection,
                heat_id=self.heat_id,
                handle=handle,
                fault_detail=fault.detail if fault else None,
                head=stderr.head,
                dropped_bytes=stderr.dropped_bytes,
                tail=stderr.tail,
            )
