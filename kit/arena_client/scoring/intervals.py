"""Student's t, and the interval of a mean score."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache
from statistics import fmean, stdev


@cache
def student_t(freedom: int) -> float:
    """The 97.5% point of Student's t, by bisection, since the kit has no SciPy."""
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
