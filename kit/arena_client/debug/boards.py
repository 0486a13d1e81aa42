"""The boards that `arena_client.debug` knows by id."""

from __future__ import annotations

import itertools

from arena_client.boards.draw import MAX_CELLS, SIDES, SecretRandom, draw_obstacles, is_playable
from arena_client.boards.presets import CONDITIONS, PRESETS
from arena_client.console import ToolError
from arena_client.environment import Environment
from arena_client.play.smoke import SMOKE_BOARDS
from arena_client.stamp import STAMP

# Every size with an odd side that the ladder and the final can have, the quickest to play first.
ODD_SIZES = {
    f"odd-{rows}x{cols}": (rows, cols)
    for rows, cols in sorted(
        itertools.product(range(SIDES[0], SIDES[1] + 1), repeat=2), key=lambda size: size[0] * size[1]
    )
    if rows * cols <= MAX_CELLS and (rows % 2 or cols % 2)
}
# A turn limit would end the games before most of an agent's code has run.
_THRESHOLDS = [k for _, k, turn_limit in CONDITIONS if turn_limit is None]


def board(name: str) -> Environment:
    if name in ODD_SIZES:
        stream, k = SecretRandom(b"", name), _THRESHOLDS[list(ODD_SIZES).index(name) % len(_THRESHOLDS)]
        drawn = (Environment(name, draw_obstacles(stream, *ODD_SIZES[name]), k) for _ in itertools.count())
        return next(each for each in drawn if is_playable(each, stream.block()))
    for environment in (*PRESETS, *SMOKE_BOARDS.values(), *STAMP.ladder):
        if environment.id == name:
            return environment
    ladder = (
        f"{STAMP.ladder[0].id} to {STAMP.ladder[-1].id}"
        if STAMP.ladder
        else "the ladder, in your arena's kit"
    )
    raise ToolError(f"This kit has no board {name!r}; it has such as {PRESETS[0].id}, odd-7x9 and {ladder}.")
