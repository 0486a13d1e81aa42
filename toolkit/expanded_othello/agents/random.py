from arena_engine import Position
from expanded_othello.agents.base import BaseAgent


class RandomAgent(BaseAgent):
    def _choose(self, position: Position, seed: int) -> int:
        moves = position.moves()
        return moves[seed % len(moves)]
