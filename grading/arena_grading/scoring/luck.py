"""How far another draw of the final could move each entrant's score and rank.

An environment is one sample: it has its own board, its own training and its own games.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena_client.scoring.intervals import interval, student_t
from arena_grading.scoring.intervals import Luck


class Heats(NamedTuple):
    """One entrant's results, with an item for each environment, in the same order for everyone."""

    saes: Sequence[float]
    points: Sequence[float]


def luck_of(field: Mapping[str, Heats], sae_weight: float) -> dict[str, Luck]:
    if not field:
        return {}
    saes, points = (np.array(part, dtype=float) for part in zip(*field.values(), strict=True))
    shares = points / (2 * (len(field) - 1)) if len(field) > 1 else saes
    scores = sae_weight * saes + (1 - sae_weight) * shares
    leads = _clear_leads(points)
    best, worst = 1 + leads.sum(axis=0), len(field) - leads.sum(axis=1)
    found = {}
    for place, handle in enumerate(field):
        low, high = interval(scores[place].tolist())
        found[handle] = Luck(round(100 * low, 2), round(100 * high, 2), int(best[place]), int(worst[place]))
    return found


def _clear_leads(points: NDArray[np.float64]) -> NDArray[np.bool_]:
    """[i, j] is whether i is significantly ahead of j by a paired t test. Otherwise their ranks may swap."""
    entrants, heats = points.shape
    if heats < 2 or entrants < 2:
        return np.zeros((entrants, entrants), dtype=bool)
    covariance, means = np.cov(points), points.mean(axis=1)
    variances = np.add.outer(np.diag(covariance), np.diag(covariance)) - 2 * covariance
    reach = student_t(heats - 1) * np.sqrt(np.maximum(variances, 0) / heats)
    return np.asarray(np.subtract.outer(means, means) > reach)
