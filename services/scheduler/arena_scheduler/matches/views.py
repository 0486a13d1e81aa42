"""A match as its players, its spectators and its arbiter see it. A secret K is withheld here."""

import dataclasses
import math
from collections.abc import Sequence

from arena_client.engine import BLACK, WHITE
from arena_common.database import Connection, Pool, Row
from arena_common.net.messages import to_message
from arena_common.net.rpc import not_found
from arena_proto.v1 import game_pb2
from arena_proto.v1 import matches_pb2 as pb
from arena_scheduler.kinds import match_kind_of
from arena_scheduler.matches import store
from arena_scheduler.matches.game import TimedGame
from arena_scheduler.matches.standings import PERSON, Result, SideResult


def summary(match: Row) -> pb.MatchSummary:
    kind = match_kind_of(match)
    known = {**match, "is_casual": kind.is_casual, "has_backups": kind.has_backups}
    return pb.MatchSummary(**{name: known[name] for name in pb.MatchSummary.DESCRIPTOR.fields_by_name})


async def counted_games(database: Pool | Connection, match_id: int) -> list[Row]:
    return [row async for row in store.sql.games(database, round_id=match_id) if row["status"] != "void"]


def present(games: Sequence[Row]) -> Row:
    """The game being played, or else the next game, or else the last to end."""
    for status in ("playing", "ready", "scheduled"):
        if found := [row for row in games if row["status"] == status]:
            return found[0]
    return _latest(games)


def numbered(games: Sequence[Row], number: int) -> Row:
    if not 1 <= number <= len(games):
        raise not_found(f"The match has games 1 to {len(games)}, and no game {number}.")
    return games[number - 1]


async def order(database: Pool | Connection, match: Row, games: Sequence[Row]) -> list[SideResult]:
    fields = [field.name for field in dataclasses.fields(Result)]
    over = [Result(*(row[name] for name in fields)) for row in games if row["status"] == "over"]
    return await match_kind_of(match).order(database, match, over)


def open_steps(match: Row, stored: store.StoredGame, actor: str) -> list[str]:
    """The steps that `actor` may take in the current game."""
    if actor != match["person"] or match["finished_at"]:
        return []
    steps = ["start"] if stored.status == "scheduled" else ["move", "resign"] if stored.awaits_person else []
    return (steps if match["live"] else []) + (["leave"] if match_kind_of(match).is_casual else [])


async def describe(
    pool: Pool, match_id: int, actor: str = "", number: int = 0, turn: int | None = None
) -> pb.Match:
    # One snapshot, or a game could be over in the list and still going on the board.
    async with pool.acquire() as connection, connection.transaction(isolation="repeatable_read"):
        match = await store.sql.match(connection, id=match_id)
        games = await counted_games(connection, match_id)
        now = await store.load(connection, present(games)["id"])
        row = numbered(games, number) if number else _in_view(games)
        stored = now if row["id"] == now.id else await store.load(connection, row["id"])
        sides = await order(connection, match, games)
    steps = open_steps(match, now, actor) if stored is now or not number else []
    shown = _shown(match, row, stored, steps)
    shown.board.CopyFrom(_board(dataclasses.replace(stored.game, turns=stored.game.turns[:turn]), steps))
    if stored is not now and not number:
        shown.next_id = now.id
    return pb.Match(
        match=summary(match),
        standings=[_standing(match, result) for result in sides],
        games=map(_game, games),
        shown=shown,
    )


async def log(pool: Pool, match: Row) -> pb.MatchLog:
    reply = pb.MatchLog(match=summary(match))
    rows = [row async for row in store.sql.games(pool, round_id=match["id"])]
    loaded = await store.load_all(pool, [row["id"] for row in rows])
    for row in rows:
        stored = loaded[row["id"]]
        game = stored.game
        entry = reply.entries.add(
            game=_game(row),
            cols=game.environment.cols,
            **{name: stored.row[name] for name in ("started_at", "changed_at", "voided_by", "void_reason")},
        )
        for count, turn in enumerate(game.turns, 1):
            reserve = dataclasses.replace(game, turns=game.turns[:count]).reserve(turn.color)
            entry.turns.add(**turn._asdict(), reserve_seconds=None if turn.color == game.untimed else reserve)
    return reply


def _latest(games: Sequence[Row]) -> Row:
    return max(games, key=lambda row: (row["changed_at"], row["number"]))


def _in_view(games: Sequence[Row]) -> Row:
    """A game that has just ended stays on the board until the person starts the next."""
    now, last = present(games), _latest(games)
    return last if (now["status"], last["status"]) == ("scheduled", "over") else now


def _game(row: Row) -> pb.MatchGame:
    return pb.MatchGame(
        **{name: row[name] for name in ("id", "number", "status", "ending", "winner", "moves", "replays")},
        environment=row["environment_id"],
        black=row["black"] or row["person"],
        white=row["white"] or row["person"],
        person_color=store.person_color(row),
    )


def _standing(match: Row, result: SideResult) -> pb.Match.Standing:
    return pb.Match.Standing(
        handle=result.side or match["person"],
        is_person=result.side is PERSON,
        points=result.points,
        **result.record._asdict(),
        mean_moves=result.mean_moves if math.isfinite(result.mean_moves) else None,
        seconds=result.seconds,
    )


def _board(game: TimedGame, steps: list[str]) -> game_pb2.BoardView:
    return game_pb2.BoardView(
        rows=game.environment.marked(game.position),
        legal=game.position.moves() if "move" in steps else [],
        placed=game.placements[-1] if game.placements else None,
    )


def _shown(match: Row, row: Row, stored: store.StoredGame, steps: list[str]) -> pb.Match.Shown:
    game = stored.game
    mover = game.mover if stored.status == "playing" and match["live"] else 0

    def clock(color: int) -> pb.Match.Clock | None:
        if color == game.untimed:
            return None
        # Only a person's clock counts down, since an agent may be waiting for a core or retraining.
        left = game.control.move - (stored.waited if color == mover and stored.awaits_person else 0)
        reserve = game.reserve(color) + min(left, 0)
        return pb.Match.Clock(move_seconds=max(left, 0), reserve_seconds=max(reserve, 0))

    told = match["k_is_told"] or match["status"] == "finished"
    return pb.Match.Shown(
        game=_game(row),
        actions=game.actions,
        mover=mover,
        black_clock=clock(BLACK),
        white_clock=clock(WHITE),
        environment=to_message(game_pb2.Environment, game.environment) if told else None,
        steps=steps,
    )
