"""gRPC handlers for ratings, and for starting a playoff and its challenge."""

import asyncio

import grpc

from arena_client.boards.draw import TIER_SIZE
from arena_client.limits import Limits
from arena_common.database import Connection, Pool, Row, audit, load_queries, transaction
from arena_common.erased import is_erased
from arena_common.net.paging import paged
from arena_common.net.roles import INSTRUCTOR, callers
from arena_common.net.rpc import Code, Context, invalid, not_found, not_now
from arena_common.settings import Settings
from arena_grading.scoring import ratings
from arena_proto.v1 import matches_pb2 as pb
from arena_proto.v1 import matches_pb2_grpc
from arena_proto.v1.paging_pb2 import Page
from arena_scheduler.kinds import kind_of
from arena_scheduler.kinds.challenge import CHALLENGE, CHALLENGE_PAIRS
from arena_scheduler.kinds.playoff import PLAYOFF
from arena_scheduler.matches import environments, store, views
from arena_scheduler.matches.store import Terms
from arena_scheduler.peers import Peers, Servicer
from arena_scheduler.results import store as results
from arena_scheduler.rounds.entrants import read_entrants
from arena_scheduler.tiers import store as tiers

BACKUPS = 2

sql = load_queries(__file__)


class Playoffs(matches_pb2_grpc.PlayoffsServicer, Servicer):
    def __init__(self, pool: Pool, peers: Peers, settings: Settings) -> None:
        super().__init__(pool, peers)
        self._least = {"least_games": settings.playoff_games, "least_opponents": settings.playoff_opponents}
        self._fitted: tuple[str | None, list[pb.Ratings.Row]] = (None, [])
        self._fitting = asyncio.Lock()

    @callers("gateway", "admin")
    async def GetRatings(self, request: Page, context: Context) -> pb.Ratings:
        shown, page = paged(await self._ratings(), request)
        return pb.Ratings(ratings=shown, page=page, **self._least)

    @callers("admin", staff=INSTRUCTOR)
    async def StartPlayoff(self, request: pb.StartPlayoffRequest, context: Context) -> pb.Match:
        control = store.checked_control(request.time_control)
        secret = await environments.secret_ones(self._pool, request.environments, TIER_SIZE)
        await _refuse_to_give_away(self._pool, [row.handle for row in await self._ratings() if row.qualifies])
        agents = await self._finalists()
        if len(agents) < 2:
            raise not_now(
                "Fewer than two agents have {least_games} games against {least_opponents} opponents; "
                "publish a league round, or lower the settings playoff_games and playoff_opponents.".format(
                    **self._least
                )
            )
        limits = await self._peers.limits()
        async with transaction(self._pool) as connection:
            await tiers.sql.lock_environments(connection)
            ids = await environments.settle(connection, request.environments, secret, TIER_SIZE)
            terms = Terms(PLAYOFF, agents, ids, control, k_is_told=not secret)
            match_id = await _start(connection, request.actor, terms, limits)
        return await views.describe(self._pool, match_id)

    @callers("admin", staff=INSTRUCTOR)
    async def StartChallenge(self, request: pb.StartChallengeRequest, context: Context) -> pb.Match:
        control = store.checked_control(request.time_control)
        people, limits = await self._people(request), await self._peers.limits()
        secret = await environments.secret_ones(self._pool, request.environments, CHALLENGE_PAIRS)
        async with transaction(self._pool) as connection:
            await tiers.sql.lock_environments(connection)
            ids = await environments.settle(connection, request.environments, secret, CHALLENGE_PAIRS)
            if not request.tell_k:
                await environments.check_k_is_secret(connection, secret)
            agent = await _winner(connection, request.playoff_id)
            if is_erased(agent):
                raise not_now("The playoff's winner has been erased, with their code; hold another playoff.")
            if agent in people:
                raise invalid(f"The winning agent is {agent}'s own; name someone else.")
            code = (await read_entrants(connection, request.playoff_id))[agent]
            terms = Terms(CHALLENGE, {agent: code}, ids, control, request.tell_k, people, request.playoff_id)
            match_id = await _start(connection, request.actor, terms, limits)
        return await views.describe(self._pool, match_id)

    async def _finalists(self) -> dict[str, int]:
        """Submission ids by handle. A suspended account is skipped, and the next best takes its place."""
        rows = {row.handle: row for row in await self._ratings() if await self._peers.viewer(row.handle)}
        rated = [ratings.Rating(row.handle, row.rating, row.games, row.opponents) for row in rows.values()]
        return {handle: rows[handle].submission_id for handle in ratings.finalists(rated, **self._least)}

    async def _ratings(self) -> list[pb.Ratings.Row]:
        async with self._fitting:
            fingerprint = await sql.fingerprint(self._pool)
            if fingerprint != self._fitted[0]:
                rows = [row async for row in sql.records(self._pool)]
                code = {handle: number async for handle, number in sql.submissions(self._pool)}
                fitted = await asyncio.to_thread(ratings.fit, [tuple(row) for row in rows])
                chosen = ratings.finalists(fitted, **self._least)
                self._fitted = (
                    fingerprint,
                    [
                        pb.Ratings.Row(
                            rank=rank,
                            **vars(each),
                            qualifies=each.handle in chosen,
                            submission_id=code[each.handle],
                        )
                        for rank, each in enumerate(fitted, 1)
                    ],
                )
            return self._fitted[1]

    async def _people(self, request: pb.StartChallengeRequest) -> list[str]:
        people = []
        for typed in (request.person, *request.backups):
            try:
                account = await self._peers.account(typed)
            except grpc.aio.AioRpcError as error:
                if error.code() != Code.PERMISSION_DENIED:
                    raise
                raise not_now(f"{typed} is not approved; approve them, or name someone else.") from None
            if account.staff and not request.tell_k:
                raise invalid(
                    f"{account.handle} is staff, and could read what the agent learns of K; "
                    "name an account that is not, or add --tell-k."
                )
            people.append(account.handle)
        if not len(set(people)) == len(people) == 1 + BACKUPS:
            raise invalid("Name three different people: --person once, --backup twice.")
        return people


async def playoff_named(connection: Connection, playoff_id: int) -> Row:
    playoff: Row | None = await store.sql.match(connection, id=playoff_id)
    if playoff is None or kind_of(playoff) is not PLAYOFF:
        raise not_found(f"There is no playoff {playoff_id}; see `arena admin matches list`.")
    return playoff


async def _winner(connection: Connection, playoff_id: int) -> str:
    playoff = await playoff_named(connection, playoff_id)
    order = await views.order(connection, playoff, await views.counted_games(connection, playoff_id))
    await _refuse_to_give_away(connection, [str(result.side) for result in order[:1]])
    if playoff["status"] != "finished" or not order:
        raise not_now(f"Playoff {playoff_id} is {playoff['status']} and has no winner; name one that has.")
    return str(order[0].side)


async def _refuse_to_give_away(database: Pool | Connection, due: list[str]) -> None:
    """Refuses if skipping one of `due`, the expected players, would reveal a private disqualification."""
    if hidden := sorted({*due} & {*await results.sql.disqualified(database)}):
        raise not_now(
            f"{' and '.join(hidden)} should play, and passing them over would show everyone that they are "
            "disqualified. If that is meant, run `arena admin accounts disqualify HANDLE --publicly` first."
        )


async def _start(connection: Connection, actor: str, terms: Terms, limits: Limits) -> int:
    await store.refuse_while_another_is_on(connection)
    match_id = await store.start_match(connection, actor, terms, limits)
    named = ("agents", "environment_ids", "time_control", "k_is_told", "people")
    await audit(
        connection,
        actor,
        f"{terms.kind.name}.start",
        id=match_id,
        **{name: getattr(terms, name) for name in named},
    )
    return match_id
