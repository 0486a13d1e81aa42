"""What a comparison estimates, and when it has seen enough.

It estimates how a grade would change if NEW replaced OLD, in a class whose other agents play like OLD.
There OLD would take half of the league points, and NEW the share that it takes from OLD.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from arena_client.boards.presets import CONDITIONS
from arena_client.compare.heat import HeatResult, Problem
from arena_client.scoring.paired import Difference, paired_difference
from arena_client.scoring.standings import League

SAE_WEIGHT = 0.5
MARGIN = 0.05
ENVIRONMENTS = 100
MAX_LEAGUE_GAIN = 0.5


class Sample(NamedTuple):
    """One environment. A share is of the points that the two agents' games offered."""

    environment: str
    condition: str
    old_sae: float
    new_sae: float
    old_share: float
    new_share: float

    @property
    def sae_gain(self) -> float:
        return self.new_sae - self.old_sae

    @property
    def league_gain(self) -> float:
        """NEW's share less a half, except that it is 0 where both faulted and so neither has a point."""
        return (self.new_share - self.old_share) / 2


@dataclass
class Comparison:
    sae_weight: float = SAE_WEIGHT
    margin: float = MARGIN
    samples: list[Sample] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def add(self, heat: HeatResult) -> None:
        """Its entrants are OLD and then NEW."""
        tallies = League().add_heat(heat.entries, heat.games)
        old, new = heat.entries
        shares = [tallies[each.handle].points / tallies[each.handle].games for each in (old, new)]
        self.problems += heat.problems
        self.samples.append(Sample(heat.environment, heat.condition, old.sae, new.sae, *shares))

    def gain(self, sample: Sample) -> float:
        return self.sae_weight * sample.sae_gain + (1 - self.sae_weight) * sample.league_gain

    @property
    def difference(self) -> Difference:
        bound = self.sae_weight + (1 - self.sae_weight) * MAX_LEAGUE_GAIN
        return _so_far([self.gain(sample) for sample in self.samples], bound)

    @property
    def sae_difference(self) -> Difference:
        return _so_far([sample.sae_gain for sample in self.samples], 1.0)

    @property
    def league_difference(self) -> Difference:
        return _so_far([sample.league_gain for sample in self.samples], MAX_LEAGUE_GAIN)

    @property
    def reason_to_stop(self) -> str | None:
        difference = self.difference
        if difference.verdict != "unclear":
            return "decided"
        return "within_margin" if -self.margin < difference.low and difference.high < self.margin else None

    def by_condition(self) -> dict[str, list[Sample]]:
        groups: dict[str, list[Sample]] = {condition.name: [] for condition in CONDITIONS}
        for sample in self.samples:
            groups.setdefault(sample.condition, []).append(sample)
        return {name: samples for name, samples in groups.items() if samples}


def _so_far(gains: Sequence[float], bound: float) -> Difference:
    return paired_difference(gains, bound=bound, may_stop_early=True)
