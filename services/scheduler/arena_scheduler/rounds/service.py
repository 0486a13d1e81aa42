"""The scheduler's gRPC handlers for rounds."""

from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager

from google.protobuf.empty_pb2 import Empty

from arena_client.limits import Limits
from arena_common.database import Connection, Row, audit, transaction
from arena_common.net.paging import paged
from arena_common.net.roles import ASSISTANT, INSTRUCTOR, callers, for_staff
from arena_common.net.rpc import Context, invalid, not_now, require
from arena_proto.v1 import registry_pb2, scheduler_pb2_grpc
from arena_proto.v1 import scheduler_pb2 as pb
from arena_scheduler.fleet import speeds, waits, workers
from arena_scheduler.kinds import KINDS, kind_names, kind_of, league
from arena_scheduler.kinds.base import NOT_PUBLISHABLE
from arena_scheduler.kinds.dry_run import DRY_RUN
from arena_scheduler.kinds.friendly import FRIENDLY
from arena_scheduler.peers import Servicer
from arena_scheduler.rounds import estimates, inspection, reruns, runtimes
from arena_scheduler.rounds.descriptions import describe, summary, with_results
from arena_scheduler.rounds.lifecycle import enqueue_unplayed, sql, start_round, stop_round
from arena_scheduler.rounds.visibility import existing_round, visible_round
from arena_scheduler.tiers import store as tiers

LISTED_KINDS = list(dict.fromkeys(kind.listed_as for kind in KINDS.values()))


class Rounds(scheduler_pb2_grpc.RoundsServicer, Servicer):
    @for_staff(ASSISTANT)
    async def PreviewLeague(
        self, request: registry_pb2.StaffRequest, context: Context
    ) -> registry_pb2.Entries:
        return await self._peers.submissions.ListEntries(Empty())

    @for_staff(ASSISTANT)
    async def EstimateRound(self, request: pb.EstimateRequest, context: Context) -> pb.Estimate:
        _check_choice("tier", request.tier, (*await tiers.playable(self._pool), tiers.HIDDEN, "final"))
        return await estimates.estimate(self._pool, self._peers, request, await self._limits(request))

    @for_staff(INSTRUCTOR)
    async def StartLeague(self, request: pb.StartLeagueRequest, context: Context) -> pb.Round:
        _check_choice("tier", request.tier, (*await tiers.playable(self._pool), tiers.HIDDEN))
        if not request.dry_run and (request.tier == tiers.HIDDEN or request.HasField("budget")):
            raise invalid("Only a dry run may have the hidden tier or a budget; add --dry-run.")
        entrants = league.entrants(await self._peers.submissions.ListEntries(Empty()))
        limits = await self._limits(request)
        hidden = await tiers.draw_hidden(self._pool) if request.tier == tiers.HIDDEN else []
        async with transaction(self._pool) as connection:
            await tiers.store_tier(connection, tiers.HIDDEN, hidden)
            round_id = await start_round(
                connection,
                DRY_RUN if request.dry_run else league.LEAGUE,
                request.actor,
                entrants,
                limits,
                environment_ids=[environment.id for environment in hidden],
                tier=request.tier,
            )
        return await describe(self._pool, round_id)

    @for_staff(INSTRUCTOR)
    async def Rerun(self, request: pb.RerunRequest, context: Context) -> pb.Round:
        row = await existing_round(self._pool, request.id)
        async with transaction(self._pool) as connection:
            round_id = await reruns.start(connection, request.actor, row, request)
        return await describe(self._pool, round_id)

    @for_staff(ASSISTANT)
    async def InspectRound(self, request: pb.RoundRequest, context: Context) -> pb.RoundDetail:
        row = await existing_round(self._pool, request.id)
        return await inspection.detail(self._pool, row)

    @for_staff(ASSISTANT)
    async def ReadOutput(self, request: pb.OutputRequest, context: Context) -> AsyncIterator[pb.AgentOutput]:
        row = await existing_round(self._pool, request.id)
        await self._keep_the_finals_secret(request)
        for output in await inspection.read_output(self._pool, request.actor, row, request):
            yield output

    @callers("gateway", "admin")
    async def GetRound(self, request: pb.RoundRequest, context: Context) -> pb.Round:
        account = await self._peers.account(request.actor)
        row = await visible_round(self._pool, account, request.id)
        return await with_results(self._pool, row, for_staff=account.staff)

    @for_staff(ASSISTANT)
    async def ListRounds(self, request: pb.ListRoundsRequest, context: Context) -> pb.RoundList:
        if request.kind:
            _check_choice("kind", request.kind, LISTED_KINDS)
        # Friendlies would crowd the list, so they are shown only on request.
        kinds = kind_names(
            lambda kind: kind.listed_as == request.kind if request.kind else kind is not FRIENDLY
        )
        ids, page = paged(await sql.round_ids(self._pool, kinds=kinds), request.page)
        rounds = [summary(row) async for row in sql.rounds(self._pool, ids=ids)]
        await runtimes.add_sandbox_waits(self._pool, rounds)
        await waits.add_worker_waits(self._pool, rounds)
        return pb.RoundList(rounds=rounds, page=page)

    @callers("gateway", "admin")
    async def CancelRound(self, request: pb.RoundRequest, context: Context) -> pb.Round:
        async with self._changing(request, "round.cancel", by_its_student=True) as (connection, row):
            if kind_of(row).is_graded:
                raise not_now("The final runs only once, so it can't be cancelled.")
            if not row["live"] and row["status"] != "halted":
                noun = "Run" if kind_of(row).is_run else "Round"
                raise not_now(f"{noun} {request.id} is {row['status']}; nothing is left to cancel.")
            await stop_round(connection, request.id, "cancelled")
        return await describe(self._pool, request.id)

    @for_staff(INSTRUCTOR)
    async def ResumeRound(self, request: pb.RoundRequest, context: Context) -> pb.Round:
        async with self._changing(request, "round.resume") as (connection, row):
            if row["status"] != "halted":
                raise not_now(f"Round {request.id} is {row['status']}; only a halted one resumes.")
            await sql.set_status(connection, id=request.id, status="running")
            await sql.forgive_errors(connection, round_id=request.id)
            await enqueue_unplayed(connection, request.id)
        return await describe(self._pool, request.id)

    @for_staff(INSTRUCTOR)
    async def AcceptSandbox(self, request: pb.RoundRequest, context: Context) -> pb.Round:
        await existing_round(self._pool, request.id)
        async with transaction(self._pool) as connection:
            await sql.lock_round(connection, id=request.id)
            change = await runtimes.accept_refused(connection, request.id)
            await enqueue_unplayed(connection, request.id)
            await audit(connection, request.actor, "round.accept_sandbox", id=request.id, **change)
        return await describe(self._pool, request.id)

    @for_staff(INSTRUCTOR)
    async def AcceptSpeed(self, request: pb.RoundRequest, context: Context) -> pb.Round:
        await existing_round(self._pool, request.id)
        async with transaction(self._pool) as connection:
            await sql.lock_round(connection, id=request.id)
            change = await speeds.accept_others(connection, request.id)
            await audit(connection, request.actor, "round.accept_speed", id=request.id, **change)
        return await describe(self._pool, request.id)

    @for_staff(ASSISTANT)
    async def ListWorkers(self, request: registry_pb2.StaffRequest, context: Context) -> pb.WorkerList:
        return await workers.read_list(self._pool)

    @for_staff(INSTRUCTOR)
    async def PublishRound(self, request: pb.RoundRequest, context: Context) -> pb.Round:
        async with self._changing(request, "round.publish") as (connection, row):
            kind = kind_of(row)
            if kind.publish_refusal or row["status"] != "finished":
                raise not_now(kind.format_refusal(kind.publish_refusal or NOT_PUBLISHABLE, row))
            await sql.publish(connection, id=request.id)
        return await describe(self._pool, request.id)

    @callers("admin", staff=ASSISTANT)
    async def ListGames(self, request: pb.RoundRequest, context: Context) -> AsyncIterator[pb.StoredGame]:
        await existing_round(self._pool, request.id)
        await self._keep_the_finals_secret(request)
        async with aclosing(inspection.read_games(self._pool, request.actor, request.id)) as games:
            async for game in games:
                yield game

    @callers("gateway", "admin")
    async def GetLeaderboard(self, request: Empty, context: Context) -> pb.RoundList:
        return pb.RoundList(rounds=[summary(row) async for row in sql.published_rounds(self._pool)])

    async def _keep_the_finals_secret(self, request: pb.RoundRequest | pb.OutputRequest) -> None:
        """Its games, and what agents print in them, give away its boards and K."""
        if await sql.has_sealed_heats(self._pool, round_id=request.id):
            require(await self._peers.account(request.actor), INSTRUCTOR)

    async def _limits(self, request: pb.StartLeagueRequest | pb.EstimateRequest) -> Limits:
        limits = await self._peers.limits()
        if not request.HasField("budget"):
            return limits
        if not 1 <= request.budget <= limits.budget:
            raise invalid(
                f"A dry run's budget is from 1 to the arena's {limits.budget}, not {request.budget}."
            )
        return limits.changed({"budget": request.budget})

    @asynccontextmanager
    async def _changing(
        self, request: pb.RoundRequest, action: str, *, by_its_student: bool = False
    ) -> AsyncIterator[tuple[Connection, Row]]:
        """Lock a round for a change that staff may make, and record the change."""
        account = await self._peers.account(request.actor)
        row = await visible_round(self._pool, account, request.id)
        if not (by_its_student and row["student"] == account.handle):
            require(account, INSTRUCTOR)
        async with transaction(self._pool) as connection:
            yield connection, await sql.lock_round(connection, id=request.id)
            await audit(connection, account.handle, action, id=request.id)


def _check_choice(name: str, given: str, choices: Sequence[str]) -> None:
    if given not in choices:
        raise invalid(f"The {name} is one of {', '.join(choices)}, not {given[:40]!r}.")
