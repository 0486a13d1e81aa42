"""The scheduler's gRPC edge for rounds."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

from google.protobuf.empty_pb2 import Empty

from arena_client.limits import Limits
from arena_common.database import Connection, Pool, Row, audit, transaction
from arena_common.rpc import Code, Context, Refusal, callers
from arena_proto.v1 import registry_pb2, scheduler_pb2_grpc
from arena_proto.v1 import scheduler_pb2 as pb
from arena_scheduler import results
from arena_scheduler.descriptions import describe, summary, with_results
from arena_scheduler.lifecycle import enqueue_unplayed, entrants_of, sql, start_round, stop_round
from arena_scheduler.peers import Peers
from arena_scheduler.tiers import PUBLIC_TIERS
from arena_scheduler.visibility import visible_round


class Rounds(scheduler_pb2_grpc.RoundsServicer):
    def __init__(self, pool: Pool, peers: Peers) -> None:
        self._pool = pool
        self._peers = peers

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
        entrants = entrants_of(await self._peers.submissions.ListEntries(Empty()))
        limits = Limits().changed((await self._peers.terms()).limits)
        async with transaction(self._pool) as connection:
            round_id = await start_round(connection, "league", request.tier, actor, entrants, limits)
        return await describe(self._pool, round_id)

    @callers("gateway", "admin")
    async def GetRound(self, request: pb.RoundRequest, context: Context) -> pb.Round:
        row = await visible_round(self._pool, await self._peers.account(request.actor), request.id)
        return await with_results(self._pool, row)

    @callers("admin")
    async def ListRounds(self, request: registry_pb2.StaffRequest, context: Context) -> pb.RoundList:
        await self._peers.staff_handle(request.actor)
        return pb.RoundList(rounds=[summary(row) async for row in sql.rounds(self._pool)])

    @callers("gateway", "admin")
    async def CancelRound(self, request: pb.RoundRequest, context: Context) -> pb.Round:
        async with self._changing(request, "round.cancel", by_its_student=True) as (connection, row):
            if row["tier"] == "final":
                raise Refusal(Code.FAILED_PRECONDITION, "The final runs only once, so it can't be cancelled.")
            if not row["live"] and row["status"] != "halted":
                raise Refusal(
                    Code.FAILED_PRECONDITION,
                    f"Round {request.id} is {row['status']}; nothing is left to cancel.",
                )
            await stop_round(connection, request.id, "cancelled")
        return await describe(self._pool, request.id)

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
        return await describe(self._pool, request.id)

    @callers("admin")
    async def PublishRound(self, request: pb.RoundRequest, context: Context) -> pb.Round:
        async with self._changing(request, "round.publish") as (connection, row):
            if row["tier"] == "final":
                raise Refusal(Code.FAILED_PRECONDITION, "That is the final; use `arena admin final publish`.")
            if (row["kind"], row["status"]) != ("league", "finished"):
                raise Refusal(
                    Code.FAILED_PRECONDITION,
                    f"Round {request.id} is a {row['kind']} round and is {row['status']}; "
                    "only a finished league round can be published.",
                )
            await sql.publish(connection, id=request.id)
        return await describe(self._pool, request.id)

    @callers("admin")
    async def ListGames(self, request: pb.RoundRequest, context: Context) -> AsyncIterator[pb.StoredGame]:
        await self._peers.staff_handle(request.actor)
        await visible_round(self._pool, await self._peers.account(request.actor), request.id)
        async with aclosing(results.read_games(self._pool, request.id)) as games:
            async for game in games:
                yield game

    @callers("gateway", "admin")
    async def GetLeaderboard(self, request: Empty, context: Context) -> pb.RoundList:
        return pb.RoundList(rounds=[summary(row) async for row in sql.published_rounds(self._pool)])

    @asynccontextmanager
    async def _changing(
        self, request: pb.RoundRequest, action: str, *, by_its_student: bool = False
    ) -> AsyncIterator[tuple[Connection, Row]]:
        """Lock a round for a change that staff may make, and record the change."""
        account = await self._peers.account(request.actor)
        row = await visible_round(self._pool, account, request.id)
        if not (by_its_student and row["kind"] == "scored"):
            await self._peers.staff_handle(request.actor)
        async with transaction(self._pool) as connection:
            yield connection, await sql.lock_round(connection, id=request.id)
            await audit(connection, account.handle, action, id=request.id)
