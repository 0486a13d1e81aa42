"""Whether one agent is better than another, from the difference between their scores in each environment."""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import fmean
from typing import Literal, NamedTuple

from arena_client.scoring.intervals import student_t

Verdict = Literal["better", "worse", "unclear"]

# A fault moves one environment by about this much, and a small sample may not have met one. So a fixed
# sample's spread is taken to include one. Without it, scores that are mostly equal would look certain.
UNSEEN_DIFFERENCE = 0.5

# Two purses: each one's share of the starting money, and the part of it that is staked on every environment.
# The bold one decides soonest where scores vary as agents' do. The careful one survives wild ones.
PURSES = ((0.9, 0.95), (0.1, 0.25))
WINNINGS = 40  # a fair game ever multiplies the money by this with a chance of at most 2.5%
HALVINGS = 24


class Difference(NamedTuple):
    """New less old, with its 95% interval."""

    mean: float
    low: float
    high: float

    @property
    def verdict(self) -> Verdict:
        return "better" if self.low > 0 else "worse" if self.high < 0 else "unclear"


def paired_difference(
    differences: Sequence[float], *, bound: float = 1.0, may_stop_early: bool = False
) -> Difference:
    """No difference can be beyond `bound`, either way.

    With `may_stop_early` the interval is wider, and holds however often it was looked at on the way.
    """
    mean = fmean(differences) if differences else 0.0
    if len(differences) < 2:
        low, high = -bound, bound
    elif may_stop_early:
        low, high = _least_mean(differences, bound), -_least_mean([-each for each in differences], bound)
    else:
        count = len(differences)
        squares = UNSEEN_DIFFERENCE**2 + sum((each - mean) ** 2 for each in differences)
        reach = student_t(count - 1) * math.sqrt(squares / (count - 1) / count)
        low, high = max(mean - reach, -bound), min(mean + reach, bound)
    return Difference(round(mean, 9), round(low, 9), round(high, 9))


def _least_mean(differences: Sequence[float], bound: float) -> float:
    """The lower end of a confidence sequence, found by betting against each mean that the truth might be.

    Against the true mean the bets are fair, so by Ville's inequality they seldom ever reach WINNINGS.
    That needs no assumption about the differences' shape, which Student's t does.
    """
    low, high = -bound, bound
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        returns = [(each + bound) / (middle + bound) for each in differences]
        money = sum(
            share * math.prod([1 - stake + stake * each for each in returns]) for share, stake in PURSES
        )
        low, high = (middle, high) if money >= WINNINGS else (low, middle)
    return low
