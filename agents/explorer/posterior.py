"""What the outcomes so far say about the objective.

A share is kept as a step from 0 to 200: twice its percent where that is whole, and otherwise the odd number
between. So comparing steps is exact for any band in whole percents.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import grammar
import numpy as np
from geometry import Geometry
from lanes import Flags, Integers, Values

HALF, STEPS = 100, np.arange(201)
DRAW_WORTH = 0.25  # less than a league's half point, since a trial counts wins alone
MAX_REGIONS = 4  # that a search plays for
MIN_REGION_WEIGHT = 0.03


def share_steps(own: Flags, theirs: Flags, cells: Integers) -> Integers:
    """For each game, the first side's share of the discs on `cells`. With none there, it is a half."""
    mine, others = (side[cells].sum(axis=0, dtype=np.uint16).astype(np.intp) for side in (own, theirs))
    total = mine + others
    percent, rest = np.divmod(100 * mine, np.maximum(total, 1))
    return np.where(total > 0, 2 * percent + (rest > 0), HALF)


@dataclass(frozen=True, eq=False)
class Posterior:
    """The objectives that are still possible, likeliest first. The arrays have an entry for each.

    A game has a winner if the leader's step in `region` lies between `low` and `high`.
    """

    cells: list[Integers]  # of each region
    region: Integers
    low: Integers
    high: Integers
    direction: Integers  # 1 if the leader wins, and -1 if it loses
    weight: Values

    @classmethod
    def prior(cls, board: Geometry) -> Posterior:
        regions = grammar.regions(board)
        rows = [
            (-weight, number, 2 * low, 2 * high, direction)
            for number, name in enumerate(regions)
            for (low, high), weight in grammar.bands(name).items()
            for direction in (1, -1)
        ]
        weight, region, low, high, direction = map(np.array, zip(*sorted(rows)))
        return cls(list(regions.values()), region, low, high, direction, weight / weight.sum())

    @classmethod
    def certain(cls, board: Geometry, share_of: str, k_from: float, k: float) -> Posterior:
        low, high = (np.array([HALF + round(abs(200 * end - HALF))]) for end in (k_from, k))
        direction = np.array([1 if k > 0.5 else -1])
        return cls([grammar.regions(board)[share_of]], np.zeros(1, np.intp), low, high, direction, np.ones(1))

    def keeping(self, kept: slice | Flags) -> Posterior:
        arrays = {name: getattr(self, name)[kept] for name in ("region", "low", "high", "direction")}
        return replace(self, **arrays, weight=self.weight[kept] / self.weight[kept].sum())

    def results(self, own: Flags, theirs: Flags) -> Integers:
        """For each objective and each finished game, 1 if `own` wins, -1 if it loses and 0 for a draw."""
        steps = np.array([share_steps(own, theirs, cells) for cells in self.cells])
        return np.take_along_axis(self._result_by_step, steps[self.region], axis=1)

    def after(self, own: Flags, theirs: Flags, result: int) -> Posterior:
        """An outcome that no objective explains is passed over, since a rule file can do anything."""
        fits = self.results(own[:, None], theirs[:, None])[:, 0] == result
        return self.keeping(fits) if fits.any() and not fits.all() else self

    @cached_property
    def _result_by_step(self) -> Integers:
        leader = HALF + abs(STEPS - HALF)
        is_decided = (self.low[:, None] < leader) & (leader < self.high[:, None])
        results: Integers = (is_decided * self.direction[:, None] * np.sign(STEPS - HALF)).astype(np.int8)
        return results

    @cached_property
    def goals(self) -> list[tuple[Integers, Values]]:
        """The likeliest regions' cells, each with its part of a game's worth at every step."""
        worth = np.array([0, DRAW_WORTH, 1])[self._result_by_step + 1] * self.weight[:, None]
        weights = np.bincount(self.region, self.weight)
        likeliest = np.argsort(-weights, kind="stable")[:MAX_REGIONS]
        likeliest = likeliest[weights[likeliest] >= min(MIN_REGION_WEIGHT, weights.max())]
        total = weights[likeliest].sum()
        return [(self.cells[each], worth[self.region == each].sum(axis=0) / total) for each in likeliest]
