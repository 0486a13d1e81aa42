"""Elo-scale ratings: the Bradley-Terry model, fitted to all games at once, in whatever order."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

FINALISTS = 4
ANCHOR = 1500
PRIOR_DRAWS = 2  # against a virtual agent rated ANCHOR, to keep an unbeaten agent's rating finite
ELO_PER_LOGIT = 400 / math.log(10)
MAX_STEPS = 200


@dataclass(frozen=True)
class Rating:
    handle: str
    rating: float
    games: int
    opponents: int


def fit(records: Iterable[tuple[str, Mapping[str, Sequence[int]]]]) -> list[Rating]:
    """The best first. `records` has an agent's wins, draws and losses by opponent, once for each round."""
    rows = list(records)
    handles = sorted({handle for handle, _ in rows}, key=str.lower)
    index = {handle: place for place, handle in enumerate(handles)}
    games, points = np.zeros((2, len(handles), len(handles)))
    for handle, against in rows:
        for opponent, (wins, draws, losses) in against.items():
            if opponent in index:
                games[index[handle], index[opponent]] += wins + draws + losses
                points[index[handle], index[opponent]] += wins + draws / 2
    strength, _ = fit_strengths(points)
    ratings = [
        # Rounded, so that floating-point noise doesn't break ties.
        Rating(handle, round(ANCHOR + ELO_PER_LOGIT * float(logit), 3), int(met.sum()), int((met > 0).sum()))
        for handle, logit, met in zip(handles, strength, games, strict=True)
    ]
    return sorted(ratings, key=lambda each: (-each.rating, -each.games))


def fit_strengths(points: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Returns strengths in logits, and the log-likelihood's curvature. `points[i, j]` is i's against j."""
    # A game that both sides forfeited gave nobody a point, and says nothing of which is stronger.
    telling = points + points.T
    strength = np.zeros(len(points))
    for _ in range(MAX_STEPS):  # Newton's method on the log-likelihood, which is concave
        chance = 1 / (1 + np.exp(strength[None, :] - strength[:, None]))
        prior = 1 / (1 + np.exp(-strength))
        slope = (points - telling * chance).sum(axis=1) + PRIOR_DRAWS * (0.5 - prior)
        spread = telling * chance * (1 - chance)
        curvature = np.diag(spread.sum(axis=1) + PRIOR_DRAWS * prior * (1 - prior)) - spread
        step = np.linalg.solve(curvature, slope)
        longest = np.abs(step).max(initial=0)
        strength += step / max(longest, 1)
        if longest < 1e-9:
            break
    return strength, curvature


def finalists(ratings: Sequence[Rating], least_games: int, least_opponents: int) -> list[str]:
    proven = [each for each in ratings if each.games >= least_games and each.opponents >= least_opponents]
    return [each.handle for each in proven[:FINALISTS]]
