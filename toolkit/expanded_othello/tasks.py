"""The rules of each game in a batch."""

import dataclasses
import functools
import random
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from arena_client.boards import objectives
from arena_client.boards.draw import open_objectives
from arena_client.environment import Environment

# The arguments that may be a list, with a value for each game.
BY_GAME = ("win_cond", "n_turns", "turn_rule", "capture_through_obstacles", "share_of", "k_from")


def arguments_by_game(count: int, arguments: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Where all the games have the same rules, there is only one."""
    lists = {name: np.asarray(arguments[name], object) for name in BY_GAME if np.ndim(arguments.get(name, 0))}
    if not lists:
        return [dict(arguments)]
    for name, values in lists.items():
        if values.shape != (count,):
            raise ValueError(f"{name} is one value, or one for each of the {count} games, not {len(values)}")
    return [{**arguments, **{name: lists[name][game] for name in lists}} for game in range(count)]


def draw_objectives(count: int, board: Environment, seed: int | None) -> Sequence[Environment]:
    """On this one board, as the open suite draws them: a turn limit, a region, and then a band."""
    chance = random.Random(None if seed is None else int(seed))

    @functools.cache
    def choices(turn_limit: int | None) -> list[list[Environment]]:
        limited = dataclasses.replace(board, turn_limit=turn_limit)
        return [[each.on(limited) for each in region] for region in open_objectives(limited).values()]

    drawn = []
    for _ in range(count):
        turn_limit = chance.choice([None, chance.randint(*objectives.TURN_LIMITS)])
        if not choices(turn_limit):
            raise ValueError("too many games on this board end early for the open suite; free more cells")
        drawn.append(chance.choice(chance.choice(choices(turn_limit))))
    return drawn
