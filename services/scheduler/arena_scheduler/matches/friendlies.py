"""gRPC handlers for opening agents to human play, and for starting a friendly."""

from google.protobuf.empty_pb2 import Empty

from arena_common.database import Connection, Pool, Row, audit, load_queries, transaction
from arena_common.erased import is_erased
from arena_common.net.roles import INSTRUCTOR, callers
from arena_common.net.rpc import Code, Context, Refusal, invalid, not_found, not_now
from arena_proto.v1 import matches_pb2 as pb
from arena_proto.v1 import matches_pb2_grpc
from arena_scheduler.kinds.friendly import FRIENDLY
from arena_scheduler.matches import store, views
from arena_scheduler.matches.playoffs import playoff_named
from arena_scheduler.matches.store import Terms
from arena_scheduler.peers import Servicer
from arena_scheduler.results import store as results
from arena_scheduler.rounds import lifecycle
from arena_scheduler.rounds.entrants import entrant_named, read_entrants
from arena_scheduler.tiers import store as tiers

FRIENDLIES_A_DAY = 20  # each costs a trial

sql = load_queries(__file__)


class Friendlies(matches_pb2_grpc.FriendliesServicer, Servicer):
    @callers("admin", staff=INSTRUCTOR)
    async def OpenOpponent(self, request: pb.OpenOpponentRequest, context: Context) -> pb.Opponents:
        control = store.checked_control(request.time_control)
        handle, submission_id = await (self._finalist if request.playoff_id else self._entrant)(request)
        async with transaction(self._pool) as connection:
            await tiers.sql.lock_environments(connection)
            ids = [each.id for each in await tiers.named(connection, request.names)]
            if not ids:
                raise invalid("Name its environments with --env, such as --env ladder.")
            terms = {
                "handle": handle,
                "submission_id": submission_id,
                "playoff_id": request.playoff_id or None,
                "environment_ids": ids,
                "time_control": control,
            }
            opened = await sql.open_opponent(connection, **terms)
            await audit(connection, request.actor, "opponent.open", id=opened, **terms)
        return await self._list(request.actor)

    @callers("admin", staff=INSTRUCTOR)
    async def CloseOpponent(self, request: pb.CloseOpponentRequest, context: Context) -> pb.Opponents:
        async with transaction(self._pool) as connection:
            await tiers.sql.lock_environments(connection)
            if not (closed := await sql.close_opponent(connection, id=request.id)):
                raise not_found(f"No opponent {request.id} is open; see `arena admin opponents list`.")
            going = sql.lock_friendlies_against(
                connection, submission_id=closed["submission_id"], kind=FRIENDLY.name
            )
            for friendly in [row["id"] async for row in going]:
                await lifecycle.stop_round(connection, friendly, "cancelled")
            await audit(connection, request.actor, "opponent.close", id=request.id, handle=closed["handle"])
        return await self._list(request.actor)

    @callers("gateway", "admin")
    async def ListOpponents(self, request: pb.OpponentsRequest, context: Context) -> pb.Opponents:
        return await self._list((await self._peers.account(request.actor)).handle)

    @callers("gateway")
    async def StartFriendly(self, request: pb.StartFriendlyRequest, context: Context) -> pb.Match:
        person = (await self._peers.account(request.actor)).handle
        limits = await self._peers.limits()
        async with transaction(self._pool) as connection:
            await tiers.sql.lock_environments(connection)  # also serialises a double click
            found = [row async for row in sql.opponents(connection) if row["id"] == request.opponent_id]
            if not found or request.environment not in found[0]["environment_ids"]:
                raise not_found("That agent is not open in that environment; /play/agents lists what is.")
            _check_allowance(await _friendlies_of(connection, person))
            agent = {found[0]["handle"]: found[0]["submission_id"]}
            terms = Terms(FRIENDLY, agent, [request.environment], found[0]["time_control"], people=[person])
            match_id = await store.start_match(connection, person, terms, limits)
            await store.sql.make_ready(
                connection, id=(await views.counted_games(connection, match_id))[0]["id"]
            )
        return await views.describe(self._pool, match_id, person)

    async def _finalist(self, request: pb.OpenOpponentRequest) -> tuple[str, int]:
        async with transaction(self._pool) as connection:
            await playoff_named(connection, request.playoff_id)
            handle = await entrant_named(connection, request.playoff_id, request.handle)
            if is_erased(handle):
                raise not_now(f"{handle} has been erased, with their code; name another finalist.")
            if handle in await results.sql.disqualified(connection):
                raise not_now(f"{handle} is disqualified; reinstate them first.")
            return handle, (await read_entrants(connection, request.playoff_id))[handle]

    async def _entrant(self, request: pb.OpenOpponentRequest) -> tuple[str, int]:
        for entrant in (await self._peers.submissions.ListEntries(Empty())).entrants:
            if entrant.handle.lower() == request.handle.lower():
                return entrant.handle, entrant.submission_id
        raise not_now(
            f"{request.handle[:40]!r} has no agent fit for a round; see `arena admin rounds preview`."
        )

    async def _list(self, handle: str) -> pb.Opponents:
        fields = pb.Opponents.Opponent.DESCRIPTOR.fields_by_name
        return pb.Opponents(
            opponents=[
                pb.Opponents.Opponent(**{name: row[name] for name in fields})
                async for row in sql.opponents(self._pool)
            ],
            friendlies=map(views.summary, await _friendlies_of(self._pool, handle)),
        )


async def _friendlies_of(database: Pool | Connection, handle: str) -> list[Row]:
    return [
        row
        async for row in sql.friendlies_of(
            database, handle=handle, limit=FRIENDLIES_A_DAY, kind=FRIENDLY.name
        )
    ]


def _check_allowance(latest: list[Row]) -> None:
    if latest and latest[0]["finished_at"] is None:
        raise not_now(f"You have a friendly at /matches/{latest[0]['id']}; finish or leave it.")
    if sum(row["is_recent"] for row in latest) >= FRIENDLIES_A_DAY:
        raise Refusal(
            Code.RESOURCE_EXHAUSTED,
            f"You have started {FRIENDLIES_A_DAY} friendlies in 24 hours; come back later.",
        )
