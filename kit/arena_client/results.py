"""What offline play gives, for the table and the report."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from arena_client.engine import BLACK
from arena_client.environment import Environment
from arena_client.play.faults import Fault
from arena_client.play.games import Game, Usage
from arena_client.play.random_mover import agent_color
from arena_client.play.trial import Trial, efficiency


@dataclass(frozen=True)
class LocalResult:
    """`mean_disc_ratio` is the agent's mean share of the discs at the end."""

    win_rate: float
    draw_rate: float
    mean_disc_ratio: float

    @classmethod
    def of(cls, games: Sequence[Game]) -> LocalResult:
        """The agent has `agent_color(number)` in game `number`."""
        results, shares = [], []
        for number, game in enumerate(games):
            color = agent_color(number)
            results.append(game.winner * color)
            mine = game.black_discs if color == BLACK else game.white_discs
            shares.append(mine / max(1, game.black_discs + game.white_discs))
        count = max(1, len(games))
        return cls(results.count(1) / count, results.count(0) / count, sum(shares) / count)


@dataclass(frozen=True)
class Match:
    """Games with feedback against one opponent. After a fault, `games` has those that were finished."""

    environment: Environment
    opponent: str
    games: tuple[Game, ...]
    fault: Fault | None = None
    usage: Usage = field(default_factory=Usage)


@dataclass(frozen=True)
class ScoredTrial:
    environment: Environment
    trial: Trial

    @property
    def efficiency(self) -> float | None:
        return efficiency(self.environment, self.trial.curve, faulted=self.trial.fault is not None)
