"""The objectives that the explorer considers, with how likely each is beforehand."""

from __future__ import annotations

import itertools

import numpy as np
from geometry import Geometry
from lanes import Integers

# Bands of the leader's share, in percent. 101 is no upper limit.
OPEN_BANDS = (
    *((low, low + 10) for low in range(50, 85, 5)),
    *((low, low + 20) for low in (50, 60, 70)),
    *((low, 101) for low in (50, 60, 70, 80)),
)
PAPER_THRESHOLDS = (*range(55, 66), *range(75, 86))
PAPER_WEIGHT, PLAIN_WEIGHT = 0.5, 8
OTHER_WEIGHT = 0.001  # of a band that neither suite draws, which someone's own environment may have


def regions(board: Geometry) -> dict[str, Integers]:
    """The free cells of each region, by the name that `share_of` gives it."""
    top, left = np.divmod(np.arange(board.cells), board.cols)
    bottom, right = board.rows - 1 - top, board.cols - 1 - left
    depth = np.minimum(np.minimum(top, bottom), np.minimum(left, right))
    free = np.array([cell not in board.obstacles for cell in zip(top.tolist(), left.tolist())])
    masks = {
        "discs": free,
        "corners": np.minimum(top, bottom) + np.minimum(left, right) == 0,
        "edges": depth == 0,
        "interior": depth >= 1,
        "centre": depth >= 2,
        "top": top < bottom,
        "bottom": bottom < top,
        "left": left < right,
        "right": right < left,
        "light": (top + left) % 2 == 0,
        "dark": (top + left) % 2 == 1,
    }
    return {name: np.flatnonzero(mask & free) for name, mask in masks.items()}


def bands(region: str) -> dict[tuple[int, int], float]:
    """Each band's weight, whether more discs win or fewer."""
    others = itertools.combinations((*range(50, 100, 5), 101), 2)
    weights = dict.fromkeys([*others, *((50, high) for high in range(51, 101))], OTHER_WEIGHT)
    weights.update(dict.fromkeys(OPEN_BANDS, 1))
    if region == "discs":
        for high in PAPER_THRESHOLDS:
            weights[50, high] += PAPER_WEIGHT
        weights[50, 101] += PLAIN_WEIGHT
    return weights
