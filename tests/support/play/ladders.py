"""A ladder that is quick to play. A trial has a hundred games, whatever its budget."""

import json

from tests.support.arena import shorten

BOARDS = (["#....", *["....."] * 4], ["....."] * 4)


async def use_small_ladder(arena):
    """Two boards, with an odd and an even number of rows. The rules stay as they were drawn."""
    await shorten(arena, heats=len(BOARDS))
    for position, board in enumerate(BOARDS):
        await arena.sql(
            "UPDATE scheduler.environments SET definition = definition::jsonb || $1::text::jsonb"
            " WHERE tier = 'ladder' AND position = $2",
            json.dumps({"board": board}),
            position,
        )
