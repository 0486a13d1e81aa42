"""How far a score might move on another draw of environments, or of games."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean, stdev

_Z = NormalDist().inv_cdf(0.975)


def interval(scores: Sequence[float]) -> tuple[float, float]:
    """Student's 95% interval for the mean of scores that lie from 0 to 1, cut to that range."""
    if len(scores) < 2:
        return 0.0, 1.0
    reach = _t(len(scores) - 1) * stdev(scores) / math.sqrt(len(scores))
    return round(max(fmean(scores) - reach, 0.0), 9), round(min(fmean(scores) + reach, 1.0), 9)


def wilson(hits: int, games: int) -> tuple[float, float]:
    """Wilson's 95% score interval for a rate, from independent games."""
    centre = (hits + _Z**2 / 2) / (games + _Z**2)
    reach = _Z * math.sqrt(hits * (games - hits) / games + _Z**2 / 4) / (games + _Z**2)
    return round(max(centre - reach, 0.0), 9), round(min(centre + reach, 1.0), 9)


def _t(freedom: int) -> float:
    """Fisher's expansion of the 97.5% point: within 0.001 from 9 degrees of freedom, and a tier has 27."""
    terms = (
        _Z,
        (_Z**3 + _Z) / 4,
        (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
        (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
    )
    return math.fsum(term / freedom**power for power, term in enumerate(terms))
