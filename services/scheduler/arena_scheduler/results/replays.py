"""The scheduler's gRPC handlers for stored games. The embargo is enforced here."""

from arena_client.limits import CHECKPOINT_PERCENTS, games_before
from arena_common.database import Pool, Row, load_queries
from arena_common.net.roles import callers
from arena_common.net.rpc import Context, Refusal, forbidden, not_found
from arena_proto.v1 import game_pb2, paging_pb2, registry_pb2, replays_pb2_grpc
from arena_proto.v1 import replays_pb2 as pb
from arena_scheduler.final.names import public_names
from arena_scheduler.kinds import kind_of
from arena_scheduler.kinds.match import MatchKind
from arena_scheduler.peers import Servicer
from arena_scheduler.results.actions import unpack_actions
from arena_scheduler.rounds.entrants import read_entrants
from arena_scheduler.rounds.visibility import visible_round

sql = load_queries(__file__)


class Replays(replays_pb2_grpc.ReplaysServicer, Servicer):
    @callers("gateway")
    async def ListReplays(self, request: pb.ListReplaysRequest, context: Context) -> pb.ReplayList:
        account = await self._peers.viewer(request.actor)
        round_row = await visible_round(self._pool, account, request.round_id)
        heats = await self._open_heats(account, round_row)
        entrants = await read_entrants(self._pool, request.round_id)
        names = await self._names(account, request.round_id)
        total, ids = await self._find(request, heats, names, hidden=list(entrants.keys() - names))
        return pb.ReplayList(
            round=_round(round_row),
            games=[_summary(row, names) async for row in sql.games(self._pool, ids=ids)],
            page=paging_pb2.Page(number=request.page.number, size=request.page.size, total=total),
            environments=heats,
            entrants=sorted(names.values(), key=str.lower),
        )

    @callers("gateway")
    async def GetReplay(self, request: pb.ReplayRequest, context: Context) -> pb.Replay:
        account = await self._peers.viewer(request.actor)
        round_row = await self._visible_round_of(account, request.id)
        heats = await self._open_heats(account, round_row)
        [row] = [row async for row in sql.games(self._pool, ids=[request.id])]
        names = await self._names(account, round_row["id"])
        if not {row["black"], row["white"]} <= {None, *names}:
            raise _no_game(request.id)
        return pb.Replay(
            round=_round(round_row),
            game=_summary(row, names),
            environment=game_pb2.Environment(**heats[row["environment_id"]]["definition"]),
            actions=unpack_actions(row["actions"]),
        )

    async def _names(self, account: registry_pb2.Account | None, round_id: int) -> dict[str, str]:
        """By handle, for the entrants whose games this person is shown."""
        if account and account.staff:
            return {handle: handle for handle in await read_entrants(self._pool, round_id)}
        return await public_names(self._pool, round_id)

    async def _visible_round_of(self, account: registry_pb2.Account | None, game_id: int) -> Row:
        """The round's own refusal would give away that the game exists, and in which round."""
        round_id = await sql.round_of(self._pool, id=game_id)
        if round_id is None:
            raise _no_game(game_id)
        try:
            return await visible_round(self._pool, account, round_id)
        except Refusal:
            raise _no_game(game_id) from None

    async def _open_heats(self, account: registry_pb2.Account | None, round_row: Row) -> dict[str, Row]:
        """A visible round's heats by environment, if its games are open to this person."""
        round_id, kind = round_row["id"], kind_of(round_row)
        # The final's games open with the reveal, which is when its boards become known here.
        is_final, is_staff = kind.is_graded, account and account.staff
        if is_final and not is_staff and await sql.final_is_in_handle_order(self._pool):
            raise forbidden(
                "The order of this final's games would show whose each alias is, so only staff see them."
            )
        if not (is_final or is_staff or (await self._peers.terms()).closed):
            raise forbidden("Replays open when staff close the competition; come back then.")
        if isinstance(kind, MatchKind) and round_row["finished_at"] is None:  # they would show K
            raise forbidden(
                f"The trials' replays open when the match ends; its games are at /matches/{round_id}."
            )
        heats = {row["environment_id"]: row async for row in sql.heats(self._pool, round_id=round_id)}
        if any(heat["definition"] is None for heat in heats.values()):
            raise forbidden(
                f"The boards of round {round_id} and its games are secret until staff reveal them."
            )
        return heats

    async def _find(
        self, request: pb.ListReplaysRequest, heats: dict[str, Row], names: dict[str, str], hidden: list[str]
    ) -> tuple[int, list[int]]:
        """How many games pass the filters, and the ids of those on the page."""
        spellings = {"": ""} | {name.lower(): handle for handle, name in names.items()}
        entrant, opponent = spellings.get(request.entrant.lower()), spellings.get(request.opponent.lower())
        if entrant is None or opponent is None:
            return 0, []
        found = await _page_of_games(
            self._pool,
            heat_ids=[heat["id"] for name, heat in heats.items() if request.environment in ("", name)],
            entrant=entrant,
            opponent=opponent,
            hidden=hidden,
            kind=request.kind,
            checkpoint=request.checkpoint if request.HasField("checkpoint") else None,
            skip=max(request.page.number - 1, 0) * request.page.size,
            size=request.page.size,
        )
        return found["total"], found["ids"]


async def _page_of_games(pool: Pool, **filters: object) -> Row:
    """Prepared afresh, or PostgreSQL would settle on one plan for all filters, and read every game."""
    arguments = sql.driver_adapter.maybe_order_params("page_of_games", filters)
    async with pool.acquire() as connection:
        [found] = await (await connection.prepare(sql.page_of_games.sql)).fetch(*arguments)
    return found


def _no_game(game_id: int) -> Refusal:
    return not_found(f"There is no game {game_id} that you can see; check its id.")


def _round(row: Row) -> pb.ReplayRound:
    checkpoints = [games_before(percent, row["limits"]["budget"]) for percent in CHECKPOINT_PERCENTS]
    kind = kind_of(row)
    shown = "match" if isinstance(kind, MatchKind) else "scored" if kind.is_run else "league"
    return pb.ReplayRound(id=row["id"], kind=shown, checkpoints=checkpoints)


def _summary(row: Row, names: dict[str, str]) -> pb.ReplaySummary:
    return pb.ReplaySummary(
        **{name: row[name] for name in ("id", "checkpoint", "number", "winner", "ending")},
        environment=row["environment_id"],
        black=_side(row, "black", names),
        white=_side(row, "white", names),
    )


def _side(row: Row, color: str, names: dict[str, str]) -> pb.ReplaySide:
    return pb.ReplaySide(
        handle=names.get(row[color]),
        discs=row[f"{color}_discs"],
        illegal_moves=row[f"{color}_illegal"],
        seconds=row[f"{color}_seconds"],
        fault=row[f"{color}_fault"],
    )
