"""The kernels for narrow boards, with the portable one as their judge."""

import random

import pytest

from arena_client.engine import TURN_RULES
from arena_client.environment import Environment
from arena_engine._native import by_kernel, playouts
from arena_engine.opponents import opponent
from arena_envd.seats import native_rules
from tests.support.reference import LAYOUTS, board

SIZES = [(rows, cols) for rows in range(4, 17) for cols in range(4, 17) if rows * cols <= 128]


def starts(environment):
    return {name: rules.start() for name, rules in by_kernel(native_rules(environment)).items()}


@pytest.mark.parametrize(
    ("rows", "cols", "obstacles", "through", "kernels"),
    [
        (8, 8, {0}, False, ["64", "128", "portable"]),
        (8, 8, set(), True, ["64", "128", "portable"]),
        (8, 8, {0}, True, ["portable"]),
        (5, 13, set(), False, ["128", "portable"]),
        (16, 8, set(), False, ["128", "portable"]),
        (13, 10, set(), False, ["portable"]),
    ],
)
def test_the_narrowest_kernel_that_suits_comes_first(rows, cols, obstacles, through, kernels):
    assert list(starts(Environment("any", board(rows, cols, obstacles), 1.01, None, through))) == kernels


@pytest.mark.parametrize("layout", LAYOUTS, ids=lambda layout: layout["name"])
def test_perft_on_every_kernel(layout):
    for name, start in starts(Environment("perft", layout["board"], 1.01)).items():
        assert start.perft(7) == layout["perft"][6], name


@pytest.mark.parametrize("turn_rule", TURN_RULES)
def test_playouts_are_the_same_on_every_kernel_and_size(turn_rule):
    chance = random.Random(turn_rule)
    for rows, cols in SIZES:
        for density, turn_limit in ((0, None), (0.15, chance.choice([None, 12]))):
            obstacles = {cell for cell in range(rows * cols) if chance.random() < density}
            environment = Environment("any", board(rows, cols, obstacles), 0.6, turn_limit, False, turn_rule)
            seed = chance.getrandbits(64)
            results = {playouts(start, seed, 10) for start in starts(environment).values()}
            assert len(results) == 1, environment


@pytest.mark.parametrize("name", ["paper-mcts-20", "mcts-20", "minimax-2"])
@pytest.mark.parametrize("layout", [LAYOUTS[1], LAYOUTS[4]], ids=lambda layout: layout["name"])
def test_a_seed_gives_the_same_game_on_every_kernel(name, layout):
    games = set()
    for position in starts(Environment("any", layout["board"], 0.6)).values():
        player, actions = opponent(name, 1), []
        while not position.is_over:
            actions.append(player(position))
            position = position.play(actions[-1])
        games.add(tuple(actions))
    assert len(games) == 1


def test_a_playout_takes_each_move_with_equal_chance():
    # One placement is left, so each outcome's chance is a share of the moves.
    rules = native_rules(Environment("short", board(8, 8), 1.01, turn_limit=10))
    chance, winners = random.Random(0), []
    while len(set(winners)) < 3:
        position = rules.start()
        for _ in range(9):
            position = position.play(chance.choice(position.moves()))
        winners = [rules.winner(*position.play(action).counts()) for action in position.moves()]
    *outcomes, placements = playouts(position, 0, 100_000)
    assert placements == 100_000
    shares = [winners.count(winner) / len(winners) for winner in (1, 0, -1)]
    assert [count / 100_000 for count in outcomes] == pytest.approx(shares, abs=0.006)  # 4 standard errors
