"""Opponents by name, such as "random" or "minimax-3"."""

from arena_engine import Position, opponents
from expanded_othello.agents.base import BaseAgent
from expanded_othello.agents.random import RandomAgent


class _Searcher(BaseAgent):
    def __init__(self, name: str, seed: int | None) -> None:
        super().__init__(seed=seed)
        try:
            opponents.opponent(name, 0)
        except ValueError as error:
            raise ValueError(f"{error} The toolkit also takes 'mcts', 'random' or an agent.") from None
        self._name = name

    def _choose(self, position: Position, seed: int) -> int:
        return opponents.opponent(self._name, seed)(position)


def named_agent(name: str, seed: int | None) -> BaseAgent:
    if name == "random":
        return RandomAgent(seed=seed)
    return _Searcher(opponents.PAPER_OPPONENT if name == "mcts" else name, seed)
