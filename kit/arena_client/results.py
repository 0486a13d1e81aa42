"""The results of offline play, which the tables and the report show."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from arena_client.debug.trouble import Trouble
from arena_client.engine import BLACK
from arena_client.environment import Environment
from arena_client.play.faults import Fault
from arena_client.play.games import Game, Tally, Usage
from arena_client.play.random_mover import agent_color
from arena_client.play.trial import Trial, efficiency


def agents_tally(games: Sequence[Game]) -> Tally:
    """The agent has `agent_color(number)` in game `number`."""
    return Tally.of(game.winner * agent_color(number) for number, game in enumerate(games))


@dataclass(frozen=True)
class LocalResult:
    """`mean_disc_ratio` is the agent's mean share of the discs at the end."""

    win_rate: float
    draw_rate: float
    mean_disc_ratio: float

    @classmethod
    def of(cls, games: Sequence[Game]) -> LocalResult:
        tally, count, shares = agents_tally(games), max(1, len(games)), []
        for number, game in enumerate(games):
            mine = game.black_discs if agent_color(number) == BLACK else game.white_discs
            shares.append(mine / max(1, game.black_discs + game.white_discs))
        return cls(tally.wins / count, tally.draws / count, sum(shares) / count)


@dataclass(frozen=True)
class Match:
    """Games with feedback against one opponent. After a fault, `games` has those that were finished."""

    environment: Environment
    opponent: str
    games: tuple[Game, ...]
    fault: Fault | None = None
    usage: Usage = field(default_factory=Usage)
    trouble: Trouble | None = None


@dataclass(frozen=True)
class ScoredTrial:
    environment: Environment
    trial: Trial
    trouble: Trouble | None = None

    @property
    def efficiency(self) -> float | None:
        return efficiency(self.environment, self.trial.curve, faulted=self.trial.fault is not None)
