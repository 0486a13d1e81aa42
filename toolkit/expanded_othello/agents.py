"""Ready-made opponents. The searches run in C and know K."""

import random
from typing import Protocol

from arena_client.engine import BLACK
from arena_engine import Position, opponents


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


class RandomAgent(BaseAgent):
    def _choose(self, position: Position, seed: int) -> int:
        moves = position.moves()
        return moves[seed % len(moves)]


class MCTSAgent(BaseAgent):
    """The paper's MCTS, which scores every node for the searcher. Use it to compare with the paper."""

    def __init__(
        self,
        player: int = BLACK,
        num_simulations: int = 100,
        exploration_weight: float = 1.4,
        rollout_depth: int = 30,
        *,
        seed: int | None = None,
    ) -> None:
        super().__init__(player, seed=seed)
        self.num_simulations = num_simulations
        self.exploration_weight = exploration_weight
        self.rollout_depth = rollout_depth

    def _choose(self, position: Position, seed: int) -> int:
        search = opponents.paper_mcts(seed, self.num_simulations, self.exploration_weight, self.rollout_depth)
        return search(position)


class TextbookMCTSAgent(BaseAgent):
    """UCT: each side plays for itself, and rollouts go to the end."""

    def __init__(
        self,
        player: int = BLACK,
        num_simulations: int = 100,
        exploration_weight: float = 1.4,
        *,
        seed: int | None = None,
    ) -> None:
        super().__init__(player, seed=seed)
        self.num_simulations = num_simulations
        self.exploration_weight = exploration_weight

    def _choose(self, position: Position, seed: int) -> int:
        return opponents.mcts(seed, self.num_simulations, self.exploration_weight)(position)


class MinimaxAgent(BaseAgent):
    """Looks `depth` placements ahead."""

    def __init__(self, player: int = BLACK, depth: int = 3, *, seed: int | None = None) -> None:
        super().__init__(player, seed=seed)
        self.depth = depth

    def _choose(self, position: Position, seed: int) -> int:
        return opponents.minimax(seed, self.depth)(position)
