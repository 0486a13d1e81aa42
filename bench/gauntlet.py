"""Whether the gauntlet's opponents rise in strength: each plays the one below it on all 56 presets."""

import itertools
import random
from collections.abc import Callable

from arena_cli.output import print_table, progress
from arena_client.boards.presets import PRESETS
from arena_client.play.trial import mean
from arena_client.scoring.intervals import interval
from arena_engine import Position
from arena_engine.environments import native_rules
from arena_engine.opponents import opponent
from arena_grading.scoring.gauntlet_rules import RUNGS

PAIRS_A_PRESET = 3


def player(name: str, seed: int) -> Callable[[Position], int]:
    chance = random.Random(seed)
    return (lambda position: chance.choice(position.moves())) if name == "random" else opponent(name, seed)


def share_of_pair(upper: str, lower: str, start: Position, seed: int) -> float:
    """Of the points of two games, one with each colour."""
    points = 0.0
    for color in (1, -1):
        players, position = {color: player(upper, 2 * seed), -color: player(lower, 2 * seed + 1)}, start
        while not position.is_over:
            position = position.play(players[position.player](position))
        points += (color * position.winner() + 1) / 2
    return points / 2


def main() -> None:
    starts, rows = [native_rules(environment).start() for environment in PRESETS] * PAIRS_A_PRESET, []
    with progress("Rungs") as show:
        for done, (lower, upper) in enumerate(itertools.pairwise(rung.opponent for rung in RUNGS)):
            show(done, len(RUNGS) - 1)
            shares = [share_of_pair(upper, lower, start, seed) for seed, start in enumerate(starts)]
            rows.append([upper, lower, f"{mean(shares):.0%}", "{:.0%}-{:.0%}".format(*interval(shares))])
    print_table(["Opponent", "Against", ">Share of the points", ">95% interval"], rows)


if __name__ == "__main__":
    main()
