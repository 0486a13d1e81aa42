"""Finds pairs of entrants whose results are far from what their other games predict.

Strengths are fitted for each environment, since an agent may learn one and not another.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from arena_grading.scoring.ratings import fit_strengths

# Expected false alarms per class if deviations were normal: a threshold of 4.8 for 120 entrants. Real tails
# are heavier, so the value was chosen by the simulation in tests/grading/scoring/test_surprises.py.
NOMINAL_FALSE_ALARMS = 0.01
_MEDIAN_SQUARE = NormalDist().inv_cdf(0.75) ** 2  # of a standard normal variable

Matrix = NDArray[np.float64]


@dataclass(frozen=True)
class Surprise:
    """`gainer` and `loser` are indices, and the points are the gainer's."""

    gainer: int
    loser: int
    games: int
    points: float
    expected_points: float
    deviations: float


def surprises(heats: Iterable[Matrix], entrants: int) -> list[Surprise]:
    """The largest first. A heat has, at [i, j], the points that i took from j in the games that count."""
    games, points, expected, variance = np.zeros((4, entrants, entrants))
    for heat in heats:
        played, chance = heat + heat.T, _chances_from_other_games(heat)
        games += played
        points += heat
        expected += played * chance
        variance += played * chance * (1 - chance)
    if not games.any():
        return []
    deviations = np.zeros_like(games)
    met = games > 0
    deviations[met] = _deviations(games[met], points[met], expected[met], variance[met])
    # Correct for overdispersion, estimated from the class: a style may suit one opponent in every game.
    deviations /= np.sqrt(max(1, np.median(deviations[met] ** 2) / _MEDIAN_SQUARE))
    threshold = -NormalDist().inv_cdf(NOMINAL_FALSE_ALARMS / met.sum())
    found = [
        Surprise(
            i, j, round(games[i, j]), float(points[i, j]), float(expected[i, j]), float(deviations[i, j])
        )
        for i, j in np.argwhere(deviations >= threshold).tolist()
    ]
    return sorted(found, key=lambda each: -each.deviations)


def _deviations(games: Matrix, points: Matrix, expected: Matrix, variance: Matrix) -> Matrix:
    """The signed root of the binomial deviance.

    Compared with a plain z-score, it gives more weight to a clean sweep and less to a few upsets.
    """
    deviance = sum(
        2 * got * np.log(np.where(got > 0, got / predicted, 1))
        for got, predicted in ((points, expected), (games - points, games - expected))
    )
    # Chances that differ between environments make the total vary less than a binomial one.
    narrowing = expected * (1 - expected / games) / variance
    return np.asarray(np.sign(points - expected) * np.sqrt(np.maximum(deviance, 0) * narrowing))


def _chances_from_other_games(points: Matrix) -> Matrix:
    """Leave-one-pair-out win probabilities, approximated by one Newton step from the fit to all games."""
    played = points + points.T
    strength, curvature = fit_strengths(points)
    lead = strength[:, None] - strength[None, :]
    chance = 1 / (1 + np.exp(-lead))
    covariance = np.linalg.inv(curvature)
    lead_variance = np.diag(covariance)[:, None] + np.diag(covariance)[None, :] - 2 * covariance
    leverage = played * chance * (1 - chance) * lead_variance
    lead -= lead_variance * (points - played * chance) / (1 - leverage)
    return np.asarray(1 / (1 + np.exp(-lead)))
