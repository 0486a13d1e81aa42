"""What the ready-made opponents share."""

import copy
import random
from typing import Protocol, Self

from arena_client.engine import BLACK
from arena_engine import Position


class Game(Protocol):
    """An OthelloEnv or an OthelloAECEnv."""

    @property
    def position(self) -> Position: ...
    @property
    def current_player(self) -> int: ...
    @property
    def board_width(self) -> int: ...


class BaseAgent:
    """Moves for whichever side has the turn, so `player` is only a label.

    With no `seed` it draws from Python's `random`, and `random.seed` makes it repeat.
    """

    def __init__(self, player: int = BLACK, *, seed: int | None = None) -> None:
        self.player = player
        self._random = None if seed is None else random.Random(int(seed))

    def seeded(self, seed: int) -> Self:
        """Itself if it has a seed, and otherwise a copy with this one."""
        if getattr(self, "_random", True):  # a subclass may not have called __init__
            return self
        twin = copy.copy(self)
        twin._random = random.Random(seed)
        return twin

    def select_action(self, env: Game) -> tuple[int, int] | None:
        """None if the current player has no move, or the game is over."""
        if not hasattr(env, "current_player"):
            raise TypeError(
                f"select_action takes an environment, not a {type(env).__name__}; "
                "for a game of a BatchEnv, pass its snapshot(index)"
            )
        position = env.position
        if position.is_over or position.player != env.current_player:
            return None
        return divmod(self._choose(position, (self._random or random).getrandbits(63)), env.board_width)

    def _choose(self, position: Position, seed: int) -> int:
        raise NotImplementedError
