"""A band of the share of a region, in both engines."""

import random
from types import SimpleNamespace

import pytest

from arena_client.engine import SHARES, list_cells, region, winner
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.play.random_mover import RandomMover
from arena_client.play.referee import play_out
from arena_engine.environments import native_rules
from arena_engine.opponents import opponent
from arena_grading.record.verify_game import flaw_in
from tests.support.reference import board


def counts_by_hand(environment, position):
    marks = str(position).split()
    judged = [
        marks[cell] for cell in list_cells(region(environment.share_of, environment.rows, environment.cols))
    ]
    return judged.count("X"), judged.count("O")


@pytest.mark.parametrize("share_of", SHARES)
def test_both_engines_judge_only_the_named_cells(share_of):
    chance, results = random.Random(0), set()
    for _ in range(60 if share_of == "corners" else 20):
        rows, cols = chance.randint(6, 12), chance.randint(6, 12)
        obstacles = {cell for cell in range(1, rows * cols) if chance.random() < 0.1}
        k, k_from = chance.choice(
            [(1.01, 0.5), (-0.01, 0.5), (0.75, 0.5), (0.4, 0.5), (0.8, 0.6), (-0.01, 0.4)]
        )
        limit = chance.choice([None, None, 12])
        environment = Environment(
            "any", board(rows, cols, obstacles), k, limit, share_of=share_of, k_from=k_from
        )
        pure, native = environment.rules.start(), native_rules(environment).start()
        while not pure.is_over:
            action = chance.choice(pure.moves())
            pure, native = pure.play(action), native.play(action)
        assert (
            environment.winner(pure)
            == native.winner()
            == winner(*counts_by_hand(environment, pure), k, k_from)
        )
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


def test_the_verifier_judges_a_game_by_its_region_and_band():
    environment = Environment("any", board(6, 6), 0.2, share_of="left", k_from=0.45)
    games = [play_out(environment, mover, mover) for mover in map(RandomMover, map(bytes, range(10)))]
    assert any(game.winner != winner(game.black_discs, game.white_discs, 0.2, 0.45) for game in games)
    for game in games:
        line = SimpleNamespace(**vars(game), black_microseconds=0, white_microseconds=0)
        assert flaw_in(line, native_rules(environment), Limits(), None) is None
        line.winner = -game.winner or 1
        assert "winner is" in flaw_in(line, native_rules(environment), Limits(), None)
