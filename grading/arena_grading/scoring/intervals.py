"""How far a score might move on another draw of environments, or of games."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from statistics import NormalDist, fmean, stdev
from typing import NamedTuple

_Z = NormalDist().inv_cdf(0.975)


class Luck(NamedTuple):
    """An entrant's 95% intervals in the final, with the score out of 100."""

    low: float
    high: float
    best_rank: int
    worst_rank: int


@cache
def student_t(freedom: int) -> float:
    """The 97.5% point of Student's t, by bisection. SciPy has it too, but is large for one number."""
    low, high = 0.0, math.pi / 2
    while (angle := (low + high) / 2) not in (low, high):
        low, high = (angle, high) if _central_chance(angle, freedom) < 0.95 else (low, angle)
    return math.sqrt(freedom) * math.tan(angle)


def _central_chance(angle: float, freedom: int) -> float:
    """The exact chance that |t| < sqrt(freedom) * tan(angle): Abramowitz and Stegun, 26.7.3 and 26.7.4."""
    is_odd, cosine = freedom % 2, math.cos(angle)
    series, term = 0.0, cosine if is_odd else 1.0
    for power in range(is_odd, freedom - 1, 2):
        series += term
        term *= cosine**2 * (power + 1) / (power + 2)
    return (angle + math.sin(angle) * series) * 2 / math.pi if is_odd else math.sin(angle) * series


def interval(scores: Sequence[float], t: Callable[[int], float] = student_t) -> tuple[float, float]:
    """Student's 95% interval for the mean of scores that lie from 0 to 1, cut to that range."""
    if len(scores) < 2:
        return 0.0, 1.0
    reach = t(len(scores) - 1) * stdev(scores) / math.sqrt(len(scores))
    return round(max(fmean(scores) - reach, 0.0), 9), round(min(fmean(scores) + reach, 1.0), 9)


def wilson(hits: int, games: int) -> tuple[float, float]:
    """Wilson's 95% score interval for a rate, from independent games."""
    centre = (hits + _Z**2 / 2) / (games + _Z**2)
    reach = _Z * math.sqrt(hits * (games - hits) / games + _Z**2 / 4) / (games + _Z**2)
    return round(max(centre - reach, 0.0), 9), round(min(centre + reach, 1.0), 9)


def t_of_release_0_1_0(freedom: int) -> float:
    """Fisher's approximation of `student_t`. It is needed to verify the standings that 0.1.0 stored."""
    terms = (
        _Z,
        (_Z**3 + _Z) / 4,
        (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
        (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
    )
    return math.fsum(term / freedom**power for power, term in enumerate(terms))
