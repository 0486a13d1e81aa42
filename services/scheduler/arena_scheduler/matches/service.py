"""gRPC handlers for watching, playing and arbitrating a match."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from google.protobuf.empty_pb2 import Empty

from arena_common.database import Connection, Row, audit, transaction
from arena_common.net.roles import ASSISTANT, INSTRUCTOR, callers, for_staff
from arena_common.net.rpc import Context, forbidden, invalid, not_found, not_now
from arena_proto.v1 import matches_pb2 as pb
from arena_proto.v1 import matches_pb2_grpc
from arena_proto.v1.registry_pb2 import Account
from arena_scheduler.kinds import match_kind_of
from arena_scheduler.matches import store, views
from arena_scheduler.matches.game import RESIGNED
from arena_scheduler.peers import Servicer
from arena_scheduler.results import store as results
from arena_scheduler.rounds import lifecycle
from arena_scheduler.rounds.reruns import checked_reason
from arena_scheduler.tiers import store as tiers

ANSWER_SECONDS = 1  # how long a step's reply waits for the agent's move, to save the person a poll
LOOK_SECONDS = 0.05


class Matches(matches_pb2_grpc.MatchesServicer, Servicer):
    @callers("gateway", "admin")
    async def ListMatches(self, request: Empty, context: Context) -> pb.MatchList:
        return pb.MatchList(
            matches=[
                views.summary(row) async for row in store.sql.matches(self._pool, kinds=store.PUBLIC_KINDS)
            ]
        )

    @callers("gateway", "admin")
    async def GetMatch(self, request: pb.MatchRequest, context: Context) -> pb.Match:
        account = await self._peers.viewer(request.actor)
        await self._visible(account, request.id)
        turn = request.turn if request.HasField("turn") else None
        actor = account.handle if account and turn is None else ""
        return await views.describe(self._pool, request.id, actor, request.game, turn)

    @callers("gateway")
    async def StepMatch(self, request: pb.MatchStep, context: Context) -> pb.Match:
        account = await self._peers.account(request.actor)
        await self._visible(account, request.id)
        async with transaction(self._pool) as connection:
            match = await _locked(connection, request.id)
            if account.handle != match["person"]:
                raise forbidden("You are not playing in this match; you can watch it.")
            await _take(connection, match, request)
        if request.step in ("start", "move"):
            await self._await_answer(request.game_id)
        return await views.describe(self._pool, request.id, account.handle)

    @for_staff(ASSISTANT)
    async def ReadMatchLog(self, request: pb.MatchRequest, context: Context) -> pb.MatchLog:
        account = await self._peers.account(request.actor)
        return await views.log(self._pool, await self._visible(account, request.id))

    @for_staff(INSTRUCTOR)
    async def OrderReplay(self, request: pb.ReplayOrder, context: Context) -> pb.Match:
        async with self._arbitrating(request) as (connection, actor, match):
            if not (reason := checked_reason(request.reason)):
                raise invalid("A replay needs a reason, for the log; give one.")
            row = views.numbered(await views.counted_games(connection, request.id), request.game)
            if row["status"] not in ("playing", "over"):
                raise not_now(f"Game {request.game} has not begun, so there is nothing to replay.")
            if match["status"] == "finished":
                await _reopen(connection, match)
            await store.begin_again(connection, row["id"], actor, reason)
            await store.call_a_worker(connection, await store.load(connection, row["id"]))
            await audit(connection, actor, "match.replay", id=request.id, game=request.game, reason=reason)
        return await views.describe(self._pool, request.id)

    @callers("admin", staff=INSTRUCTOR)
    async def Substitute(self, request: pb.Substitution, context: Context) -> pb.Match:
        async with self._arbitrating(request) as (connection, actor, match):
            if not match_kind_of(match).has_backups or match["finished_at"]:
                raise not_now(f"Match {request.id} is not a challenge in progress, so it takes no backup.")
            others = {handle.lower(): handle for handle in match["people"] if handle != match["person"]}
            if not (person := others.get(request.handle.lower())):
                raise not_now(f"Only {' or '.join(others.values())} may take {match['person']}'s place.")
            await store.sql.substitute(connection, round_id=request.id, person=person)
            await audit(connection, actor, "match.substitute", id=request.id, handle=person)
        return await views.describe(self._pool, request.id)

    async def _visible(self, account: Account | None, match_id: int) -> Row:
        match: Row | None = await store.sql.match(self._pool, id=match_id)
        if match is None or (
            match_kind_of(match).is_casual
            and not (account and (account.staff or account.handle == match["person"]))
        ):
            raise not_found(f"There is no match {match_id} that you can see; check its id.")
        return match

    async def _await_answer(self, game_id: int) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(ANSWER_SECONDS):
                while await store.sql.awaits_an_agent(self._pool, id=game_id):  # noqa: ASYNC110
                    await asyncio.sleep(LOOK_SECONDS)

    @asynccontextmanager
    async def _arbitrating(
        self, request: pb.ReplayOrder | pb.Substitution
    ) -> AsyncIterator[tuple[Connection, str, Row]]:
        account = await self._peers.account(request.actor)
        await self._visible(account, request.id)
        async with transaction(self._pool) as connection:
            await tiers.sql.lock_environments(connection)  # so that no match starts as this one reopens
            match = await _locked(connection, request.id)
            if account.handle in (*match["people"], *match["agents"]):
                raise forbidden("You are named in this match; ask other staff to do it.")
            if match["status"] == "cancelled" or match_kind_of(match).is_casual:
                raise not_now(f"Match {request.id} is cancelled or a friendly, so it has no arbiter.")
            yield connection, account.handle, match


async def _locked(connection: Connection, match_id: int) -> Row:
    await lifecycle.sql.lock_round(connection, id=match_id)
    match: Row = await store.sql.match(connection, id=match_id)
    return match


async def _take(connection: Connection, match: Row, request: pb.MatchStep) -> None:
    stored = await store.load(
        connection, views.present(await views.counted_games(connection, match["id"]))["id"]
    )
    game, steps = stored.game, views.open_steps(match, stored, match["person"])
    if request.step not in steps:
        raise not_now(f"You can {' or '.join(steps) or 'do nothing'} now; look at the match again.")
    if request.step == "leave":
        await lifecycle.stop_round(connection, match["id"], "cancelled")
        return
    if match["agents"][0] in await results.sql.disqualified(connection):
        raise forbidden("This agent is no longer open for play; the match can't go on.")
    if (request.game_id, request.turns) != (stored.id, len(game.turns)):
        raise not_now("The match has moved on; look at it again.")
    if stored.awaits_person and game.is_late(stored.waited):
        # Only the worker may declare the loss: if the whole arena was down, the game is replayed instead.
        raise not_now("Your time has run out; look at the match again.")
    if request.step == "start":
        await store.sql.make_ready(connection, id=stored.id)
    elif request.step == "resign":
        await store.save(connection, stored.id, game.given_up(RESIGNED, stored.waited))
    elif request.action in game.position.moves():
        await store.save(connection, stored.id, game.after(request.action, stored.waited))
    else:
        raise not_now(f"{request.action} is not a legal move; the legal ones are {game.position.moves()}.")
    await store.call_a_worker(connection, stored)


async def _reopen(connection: Connection, match: Row) -> None:
    if challenge := await store.sql.challenge_after(connection, id=match["id"]):
        raise not_now(f"Challenge {challenge} rests on this playoff's result, so that stands.")
    await store.refuse_while_another_is_on(connection)
    await lifecycle.sql.set_status(connection, id=match["id"], status="running")
