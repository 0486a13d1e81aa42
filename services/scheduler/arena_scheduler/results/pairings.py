"""Stores games, two to a row. They are read through the view `games`."""

from collections.abc import Sequence

from arena_client.play.games import PLAYED_OUT, Game
from arena_common.database import Connection, load_queries
from arena_grading.play.ledger import PlayedPairings
from arena_scheduler.results.actions import pack_actions

# Its 23 arguments are given by position, since naming them costs as much as packing the actions.
_ADD_PAIRING = load_queries(__file__).add_pairing.sql


async def add_league_games(connection: Connection, heat_id: int, pairings: PlayedPairings) -> None:
    rows = [(heat_id, *pair, None, None, *_results(*games)) for pair, games in pairings.items()]
    await connection.executemany(_ADD_PAIRING, rows)


async def add_evaluation_games(
    connection: Connection, heat_id: int, handle: str, evaluations: Sequence[Sequence[Game]]
) -> None:
    """By checkpoint. The agent has black in each one's first game, and the colours alternate."""
    rows = [
        (heat_id, handle, None, checkpoint, number, *_results(games[number], games[number + 1]))
        for checkpoint, games in enumerate(evaluations)
        for number in range(0, len(games), 2)
    ]
    await connection.executemany(_ADD_PAIRING, rows)


def _results(*games: Game) -> list[object]:
    """What is usual is stored as a null, which takes no room."""
    columns: list[object] = []
    for game in games:
        columns += (
            pack_actions(game.actions),
            game.black_discs,
            game.white_discs,
            game.winner,
            None if game.ending == PLAYED_OUT else game.ending,
            game.black_illegal or None,
            game.white_illegal or None,
            game.black_seconds,
            game.white_seconds,
        )
    return columns
