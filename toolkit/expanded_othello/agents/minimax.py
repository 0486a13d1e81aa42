from arena_client.engine import BLACK
from arena_engine import Position, opponents
from expanded_othello.agents.base import BaseAgent


class MinimaxAgent(BaseAgent):
    """Looks `depth` placements ahead."""

    def __init__(self, player: int = BLACK, depth: int = 3, *, seed: int | None = None) -> None:
        super().__init__(player, seed=seed)
        self.depth = depth

    def _choose(self, position: Position, seed: int) -> int:
        return opponents.minimax(seed, self.depth)(position)
