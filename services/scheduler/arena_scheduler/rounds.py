"""The scheduler's gRPC edge for rounds and the quota."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from datetime import datetime

from google.protobuf.empty_pb2 import Empty

from arena_client.limits import Limits
from arena_common.database import Connection, Pool, Row, audit, transaction
from arena_common.rpc import Code, Context, Refusal, callers
from arena_proto.v1 import registry_pb2, scheduler_pb2_grpc
from arena_proto.v1 import scheduler_pb2 as pb
from arena_scheduler import results
from arena_scheduler.lifecycle import enqueue_unplayed, sql, start_round, stop_round
from arena_scheduler.peers import Peers
from arena_scheduler.tiers import PUBLIC_TIERS


def quota(frees_at: list[datetime], runs_per_week: int) -> tuple[int, datetime | None]:
    """The runs left and when that number next rises, given when each spent run frees, earliest first."""
    over = len(frees_at) - runs_per_week  # above 0 only if staff have lowered the quota
    next_free_at = frees_at[max(over, 0)] if frees_at and runs_per_week else None
    return max(-over, 0), next_free_at


class Rounds(scheduler_pb2_grpc.RoundsServicer):
    def __init__(self, pool: Pool, peers: Peers) -> None:
        self._pool = pool
        self._peers = peers

    @callers("gateway")
    async def RequestRun(self, request: pb.RunRequest, context: Context) -> pb.Round:
        submission = await self._peers.submissions.GetSubmission(
            registry_pb2.SubmissionRequest(actor=request.actor, id=request.submission_id)
        )
        handle = submission.handle
        if handle != request.actor:
            raise Refusal(
                Code.PERMISSION_DENIED, f"Only {handle} can spend a run on submission {submission.id}."
            )
        terms = await self._peers.terms()
        if terms.closed:
            raise Refusal(Code.FAILED_PRECONDITION, "The competition is closed, so it takes no more runs.")
        if submission.blocker:
            raise Refusal(Code.FAILED_PRECONDITION, submission.blocker)
        async with transaction(self._pool) as connection:
            await sql.lock_quota(connection, handle=handle)
            if live := await sql.live_run(connection, handle=handle):
                raise Refusal(
                    Code.FAILED_PRECONDITION, f"Your run {live} has not ended; wait for it, or cancel it."
                )
            remaining, next_free_at = quota(
                await sql.spent_runs(connection, handle=handle), terms.runs_per_week
            )
            if not remaining:
                when = (
                    f"the next frees at {next_free_at:%Y-%m-%d %H:%M:%S} UTC" if next_free_at else "ask staff"
                )
                raise Refusal(
                    Code.RESOURCE_EXHAUSTED,
                    f"You have no runs left of {terms.runs_per_week} in any 7 days; {when}.",
                )
            round_id = await start_round(
                connection,
                "scored",
                "ladder",
                handle,
                {handle: submission.id},
                Limits().changed(terms.limits),
            )
        return await self._describe(round_id)

    @callers("gateway")
    async def GetQuota(self, request: pb.QuotaRequest, context: Context) -> pb.Quota:
        account, terms = await self._peers.account(request.actor), await self._peers.terms()
        remaining, next_free_at = quota(
            await sql.spent_runs(self._pool, handle=account.handle), terms.runs_per_week
        )
        return pb.Quota(remaining=remaining, next_free_at=next_free_at)  # type: ignore[arg-type]

    @callers("admin")
    async def PreviewLeague(
        self, request: registry_pb2.StaffRequest, context: Context
    ) -> registry_pb2.Entries:
        await self._peers.staff_handle(request.actor)
        return await self._peers.submissions.ListEntries(Empty())

    @callers("admin")
    async def StartLeague(self, request: pb.StartLeagueRequest, context: Context) -> pb.Round:
        actor = await self._peers.staff_handle(request.actor)
        if request.tier not in PUBLIC_TIERS:
            raise Refusal(
                Code.INVALID_ARGUMENT, f"The tier is {' or '.join(PUBLIC_TIERS)}, not {request.tier!r}."
            )
        entries = await self._peers.submissions.ListEntries(Empty())
        entrants = {entrant.handle: entrant.submission_id for entrant in entries.entrants}
        if not entrants:
            raise Refusal(
                Code.FAILED_PRECONDITION, "Nobody has a submission that can enter; wait for one to pass."
            )
        limits = Limits().changed((await self._peers.terms()).limits)
        async with transaction(self._pool) as connection:
            round_id = await start_round(connection, "league", request.tier, actor, entrants, limits)
        return await self._describe(round_id)

    @callers("gateway", "admin")
    async def GetRound(self, request: pb.RoundRequest, context: Context) -> pb.Round:
        return await self._with_results(
            await self._visible(await self._peers.account(request.actor), request.id)
        )

    @callers("admin")
    async def ListRounds(self, request: registry_pb2.StaffRequest, context: Context) -> pb.RoundList:
        await self._peers.staff_handle(request.actor)
        return pb.RoundList(rounds=[_message(row) async for row in sql.rounds(self._pool, id=None)])

    @callers("gateway", "admin")
    async def CancelRound(self, request: pb.RoundRequest, context: Context) -> pb.Round:
        async with self._changing(request, "round.cancel", by_its_student=True) as (connection, row):
            if not row["live"] and row["status"] != "halted":
                raise Refusal(
                    Code.FAILED_PRECONDITION,
                    f"Round {request.id} is {row['status']}; nothing is left to cancel.",
                )
            await stop_round(connection, request.id, "cancelled")
        return await self._describe(request.id)

    @callers("admin")
    async def ResumeRound(self, request: pb.RoundRequest, context: Context) -> pb.Round:
        async with self._changing(request, "round.resume") as (connection, row):
            if row["status"] != "halted":
                raise Refusal(
                    Code.FAILED_PRECONDITION,
                    f"Round {request.id} is {row['status']}; only a halted one resumes.",
                )
            await sql.set_status(connection, id=request.id, status="running")
            await sql.forgive_errors(connection, round_id=request.id)
            await enqueue_unplayed(connection, request.id)
        return await self._describe(request.id)

    @callers("admin")
    async def PublishRound(self, request: pb.RoundRequest, context: Context) -> pb.Round:
        async with self._changing(request, "round.publish") as (connection, row):
            if (row["kind"], row["status"]) != ("league", "finished"):
                raise Refusal(
                    Code.FAILED_PRECONDITION,
                    f"Round {request.id} is a {row['kind']} round and is {row['status']}; "
                    "only a finished league round can be published.",
                )
            await sql.publish(connection, id=request.id)
        return await self._describe(request.id)

    @callers("admin")
    async def ListGames(self, request: pb.RoundRequest, context: Context) -> AsyncIterator[pb.StoredGame]:
        await self._peers.staff_handle(request.actor)
        await self._visible(await self._peers.account(request.actor), request.id)
        async with aclosing(results.read_games(self._pool, request.id)) as games:
            async for game in games:
                yield game

    @callers("gateway", "admin")
    async def GetLeaderboard(self, request: Empty, context: Context) -> pb.Leaderboard:
        round_id = await sql.newest_published(self._pool)
        return pb.Leaderboard(round=await self._describe(round_id) if round_id else None)

    @asynccontextmanager
    async def _changing(
        self, request: pb.RoundRequest, action: str, *, by_its_student: bool = False
    ) -> AsyncIterator[tuple[Connection, Row]]:
        """Lock a round for a change that staff may make, and record the change."""
        account = await self._peers.account(request.actor)
        row = await self._visible(account, request.id)
        if not (by_its_student and row["kind"] == "scored"):
            await self._peers.staff_handle(request.actor)
        async with transaction(self._pool) as connection:
            yield connection, await sql.lock_round(connection, id=request.id)
            await audit(connection, account.handle, action, id=request.id)

    async def _visible(self, account: registry_pb2.Account, round_id: int) -> Row:
        """A round that someone may not see looks the same as one that does not exist."""
        row = await self._find(round_id)
        if row is None or not (account.staff or row["published_at"] or row["started_by"] == account.handle):
            raise Refusal(Code.NOT_FOUND, f"There is no round {round_id} that you can see; check its id.")
        return row

    async def _find(self, round_id: int) -> Row | None:
        rows: list[Row] = [row async for row in sql.rounds(self._pool, id=round_id)]
        return rows[0] if rows else None

    async def _describe(self, round_id: int) -> pb.Round:
        row = await self._find(round_id)
        assert row is not None
        return await self._with_results(row)

    async def _with_results(self, row: Row) -> pb.Round:
        message = _message(row)
        if row["status"] == "finished" and row["kind"] == "scored":
            message.score.CopyFrom(await results.read_score(self._pool, row["id"]))
        elif row["status"] == "finished":
            message.standings.extend(await results.read_standings(self._pool, row["id"]))
        return message


def _message(row: Row) -> pb.Round:
    return pb.Round(
        **{
            name: row[name]
            for name in ("id", "kind", "tier", "status", "started_by", "created_at", "finished_at")
        },
        published=row["published_at"] is not None,
        budget=row["limits"]["budget"],
        progress=pb.Progress(**{name: row[name] for name in pb.Progress.DESCRIPTOR.fields_by_name}),
    )
