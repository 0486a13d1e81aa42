"""K as a share of the corners or the edges, in both engines."""

import random

import pytest

from arena_client.engine import SHARES, winner
from arena_client.environment import Environment
from arena_engine.environments import native_rules
from arena_engine.opponents import opponent
from tests.support.reference import board


def counts_by_hand(environment, position):
    counts = {"X": 0, "O": 0}
    for row, line in enumerate(str(position).splitlines()):
        for col, mark in enumerate(line.split()):
            sides = (row in (0, environment.rows - 1)) + (col in (0, environment.cols - 1))
            if mark in counts and sides >= {"discs": 0, "edges": 1, "corners": 2}[environment.share_of]:
                counts[mark] += 1
    return counts["X"], counts["O"]


@pytest.mark.parametrize("share_of", SHARES)
def test_both_engines_judge_only_the_named_cells(share_of):
    chance, results = random.Random(0), set()
    for _ in range(60):
        rows, cols = chance.randint(4, 12), chance.randint(4, 12)
        obstacles = {cell for cell in range(1, rows * cols) if chance.random() < 0.1}
        k, limit = chance.choice([1.01, -0.01, 0.75, 0.4]), chance.choice([None, None, 12])
        environment = Environment("any", board(rows, cols, obstacles), k, limit, share_of=share_of)
        pure, native = environment.rules.start(), native_rules(environment).start()
        while not pure.is_over:
            action = chance.choice(pure.moves())
            pure, native = pure.play(action), native.play(action)
        assert environment.winner(pure) == native.winner() == winner(*counts_by_hand(environment, pure), k)
        results.add(native.winner())
    assert results == {1, 0, -1}


@pytest.mark.parametrize("name", ["minimax-3", "mcts-100"])
def test_the_searching_opponents_play_for_those_cells(name):
    start = native_rules(Environment("any", board(6, 6), 1.01, share_of="corners")).start()
    chance, results = random.Random(0), []
    for seed in range(20):
        position, player, color = start, opponent(name, seed), (-1) ** seed
        while not position.is_over:
            position = position.play(
                player(position) if position.player == color else chance.choice(position.moves())
            )
        results.append(color * position.winner())
    assert results.count(1) >= 16
