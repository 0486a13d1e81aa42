"""How far a score might move on another draw of environments, or of games."""

import math
from statistics import NormalDist
from typing import NamedTuple

_Z = NormalDist().inv_cdf(0.975)


class Luck(NamedTuple):
    """An entrant's 95% intervals in the final, with the score out of 100."""

    low: float
    high: float
    best_rank: int
    worst_rank: int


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
