"""OpenSpiel's Othello, which is the engine's peer."""

from typing import Any

from arena_common.errors import ArenaError

try:
    import pyspiel
    from open_spiel.python.observation import make_observation
except ModuleNotFoundError:
    raise ArenaError("it needs OpenSpiel; run `make bench`, or `pip install '.[bench]'`.") from None

GAME = pyspiel.load_game("othello")
PASS = 64
OBSERVATION = make_observation(GAME)  # its quickest way to a numpy array


def mcts_bot(simulations: int, rollouts: int = 1) -> Any:
    """All in C++: UCT with an exploration of 1.4, and no solver."""
    evaluator = pyspiel.RandomRolloutEvaluator(rollouts, 0)
    return pyspiel.MCTSBot(GAME, evaluator, 1.4, simulations, 1000, False, 0, False)
