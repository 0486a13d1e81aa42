from arena_client.engine import BLACK
from arena_engine import Position, opponents
from expanded_othello.agents.base import BaseAgent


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
