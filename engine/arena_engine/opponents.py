"""Opponents that search, knowing K and every rule. docs/researcher/opponents.md describes each one."""

import math
import numbers
import operator
import random
import re
from collections.abc import Callable

from arena_engine import _native
from arena_engine._native import Position

PAPER_OPPONENT = "paper-mcts-100"
MAX_SIMULATIONS = 1_000_000  # a tree of about 200 MB
MAX_PLACEMENTS = 256  # no game is longer

Opponent = Callable[[Position], int]


class _Searcher:
    """A search and its own random stream. It can be copied and pickled."""

    def __init__(self, search: Callable[..., int], seed: int, *parameters: float) -> None:
        self._search = search
        self._parameters = parameters
        self._stream = random.Random(hex(seed))  # as a number, a seed would lose its sign

    def __call__(self, position: Position) -> int:
        return self._search(position, self._stream.getrandbits(64), *self._parameters)


def paper_mcts(
    seed: int, simulations: int = 100, exploration: float = 1.4, rollout_depth: int = 30
) -> Opponent:
    """The MCTS of Yoo, Kim and Kim (2026), which is not the textbook's. The defaults are their MCTS-100."""
    depth = min(_whole("rollout_depth", rollout_depth, 0), MAX_PLACEMENTS)
    return _Searcher(_native.paper_mcts, seed, *_tree_parameters(simulations, exploration), depth)


def mcts(seed: int, simulations: int = 100, exploration: float = 1.4) -> Opponent:
    """Textbook UCT."""
    return _Searcher(_native.mcts, seed, *_tree_parameters(simulations, exploration))


def minimax(seed: int, depth: int = 3) -> Opponent:
    """Alpha-beta, `depth` placements ahead. The seed breaks ties."""
    return _Searcher(_native.minimax, seed, _whole("depth", depth, 1, MAX_PLACEMENTS))


_KINDS: dict[str, Callable[[int, int], Opponent]] = {
    "paper-mcts": paper_mcts,
    "mcts": mcts,
    "minimax": minimax,
}


def opponent(name: str, seed: int) -> Opponent:
    """A player such as `paper-mcts-100`: a function from a position that is not over to a legal action."""
    parts = re.fullmatch(r"(.+)-([0-9]{1,9})", name)
    reason = ""
    if parts and parts[1] in _KINDS:
        try:
            return _KINDS[parts[1]](seed, int(parts[2]))
        except ValueError as error:
            reason = f": {error}"
    raise ValueError(
        f"There is no opponent {name!r}{reason}. The names are paper-mcts-N and mcts-N, with N simulations, "
        f"and minimax-N, with depth N; for example {PAPER_OPPONENT}."
    )


def _tree_parameters(simulations: int, exploration: float) -> tuple[int, float]:
    if not (isinstance(exploration, numbers.Real) and 0 <= float(exploration) < math.inf):
        raise ValueError(f"exploration must be a finite number from 0, not {exploration!r}")
    return _whole("simulations", simulations, 1, MAX_SIMULATIONS), float(exploration)


def _whole(name: str, value: int, least: int, most: int | None = None) -> int:
    if hasattr(value, "__index__") and least <= value and (most is None or value <= most):
        return operator.index(value)
    span = f"from {least}" if most is None else f"from {least} to {most:,}"
    raise ValueError(f"{name} must be a whole number {span}, not {value!r}")
