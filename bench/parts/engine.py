"""Random playouts and MCTS in C, beside OpenSpiel's in C++."""

import random
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from arena_client import preset
from arena_engine import Position
from arena_engine._native import by_kernel, playouts
from arena_engine.environments import native_rules
from arena_engine.opponents import mcts
from bench.figures import Figure, in_turns
from bench.peers import first_release, spiel

TURNS = 15
EIGHT_BY_EIGHT, TWELVE_BY_TEN = preset(0), preset(4)


def our_playouts(start: Position, games: int) -> Callable[[], float]:
    return lambda: playouts(start, random.getrandbits(64), games)[3]


def first_playouts(games: int) -> Callable[[], float]:
    engine = first_release.engine()
    start = engine.Rules(8, 8, b"", 1_010_000, 0, False, False).start()
    return lambda: engine.playouts(start, random.getrandbits(64), games)[3]


def their_playouts(games: int) -> Callable[[], float]:
    """A search of one simulation is that many rollouts from the start. A pass counts as a move."""
    bot, length = spiel.mcts_bot(1, games), statistics.mean(len(_their_game()) for _ in range(200))
    return lambda: bot.mcts_search(spiel.GAME.new_initial_state()).explore_count * games * length


def _their_game() -> list[int]:
    state = spiel.GAME.new_initial_state()
    while not state.is_terminal():
        state.apply_action(random.choice(state.legal_actions()))
    return list(state.history())


def same_positions() -> tuple[list[Position], list[Any]]:
    """Every third of a random game, where there is a choice. Our start is the mirror image of theirs."""
    ours, theirs = [], []
    position, state = native_rules(EIGHT_BY_EIGHT).start(), spiel.GAME.new_initial_state()
    for action in _their_game():
        if action != spiel.PASS:
            if position.placements % 3 == 0 and len(position.moves()) > 1:
                ours.append(position)
                theirs.append(state.clone())
            position = position.play(action ^ 7)
        state.apply_action(action)
    return ours, theirs


def search_each(search: Callable[[Any], object], positions: list[Any], times: int) -> float:
    return len([search(position) for position in positions * times])


def measure() -> Iterator[Figure]:
    random.seed(0)
    small, large = (by_kernel(native_rules(board)) for board in (EIGHT_BY_EIGHT, TWELVE_BY_TEN))
    in_use = [our_playouts(next(iter(kernels.values())).start(), 10_000) for kernels in (small, large)]
    eight, twelve, before, theirs = in_turns(
        TURNS, *in_use, first_playouts(10_000), their_playouts(100), per=1e-9
    )
    yield Figure.cost("Random playouts, a move, 8x8; 0.1.0's", "ns", eight, before, at_most=0.75)
    yield Figure.speed("Random playouts, a move, 8x8; OpenSpiel's", "ns", eight, theirs, at_least=100)
    yield Figure.cost("Random playouts, a move, 12x10; our 8x8", "ns", twelve, eight, at_most=2.5)

    positions, states = same_positions()
    searches = (
        partial(search_each, mcts(0, 100), positions, 10),
        partial(search_each, spiel.mcts_bot(100).step, states, 1),
    )
    ours, theirs = in_turns(TURNS, *searches, per=1e-6)
    yield Figure.speed(
        "Textbook MCTS, a move of 100 simulations; OpenSpiel's", "us", ours, theirs, at_least=80
    )

    for size, kernels in (("8x8", small), ("12x10", large)):
        times = in_turns(5, *(our_playouts(rules.start(), 2000) for rules in kernels.values()), per=1e-9)
        for name, taken in zip(kernels, times, strict=True):
            yield Figure.speed(f"Kernel {name}, a move, {size}; the portable one", "ns", taken, times[-1])
