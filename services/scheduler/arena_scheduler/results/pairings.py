"""Stores games, two to a row. They are read through the view `games`."""

from collections.abc import Sequence
from typing import Any

from arena_client.play.games import PLAYED_OUT, Game
from arena_common.database import Connection, load_queries
from arena_scheduler.results.actions import pack_actions

sql = load_queries(__file__)


async def add_league_games(
    connection: Connection, heat_id: int, first: str, second: str, games: tuple[Game, Game]
) -> None:
    """`first` had black in the first game."""
    place = {"heat_id": heat_id, "first": first, "second": second, "checkpoint": None, "number": None}
    await sql.add_pairings(connection, [place | _results(games)])


async def add_evaluation_games(
    connection: Connection, heat_id: int, handle: str, evaluations: Sequence[Sequence[Game]]
) -> None:
    """By checkpoint. The agent has black in each one's first game, and the colours alternate."""
    rows = [
        {"heat_id": heat_id, "first": handle, "second": None, "checkpoint": checkpoint, "number": number}
        | _results(games[number : number + 2])
        for checkpoint, games in enumerate(evaluations)
        for number in range(0, len(games), 2)
    ]
    await sql.add_pairings(connection, rows)


def _results(games: Sequence[Game]) -> dict[str, Any]:
    """What is usual is stored as a null, which takes no room."""
    columns: dict[str, Any] = {}
    for which, game in zip("12", games, strict=True):
        columns |= {
            f"actions_{which}": pack_actions(game.actions),
            f"black_discs_{which}": game.black_discs,
            f"white_discs_{which}": game.white_discs,
            f"winner_{which}": game.winner,
            f"ending_{which}": None if game.ending == PLAYED_OUT else game.ending,
            f"black_illegal_{which}": game.black_illegal or None,
            f"white_illegal_{which}": game.white_illegal or None,
            f"black_seconds_{which}": game.black_seconds,
            f"white_seconds_{which}": game.white_seconds,
        }
    return columns
