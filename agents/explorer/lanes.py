"""Sets of cells for thousands of games at once.

A plane has a row for each cell and a bit, called a lane, for each game. One `&` of two 64-bit words then
does a cell's work in 64 games, whatever the size of the board.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

Plane = NDArray[np.uint64]
Flags = NDArray[np.uint8]  # the same, with a byte for each lane
Integers = NDArray[np.intp]
Values = NDArray[np.float64]

THINNINGS = 3


def pack(flags: Flags) -> Plane:
    return _whole_words(np.packbits(flags, axis=-1))


def unpack(plane: Plane, lanes: int) -> Flags:
    return np.unpackbits(plane.view(np.uint8), axis=-1, count=lanes)


def tile(plane: Plane, lanes: int, copies: int) -> Plane:
    """Repeats the first `lanes`, which must be a multiple of eight."""
    return _whole_words(np.tile(plane.view(np.uint8)[..., : lanes // 8], copies))


def count(plane: Plane, lanes: int) -> Integers:
    """How many cells each lane has."""
    narrowest = np.min_scalar_type(len(plane))  # summing bytes is several times faster
    counts: Integers = unpack(plane, lanes).sum(axis=0, dtype=narrowest).astype(np.intp)
    return counts


def union(planes: Plane) -> Plane:
    """Over the first axis. Of a single plane, that gives the lanes which have any cell."""
    united: Plane = np.bitwise_or.reduce(planes, axis=0)
    return united


def pick_one(plane: Plane, rng: np.random.Generator) -> Plane:
    """One of each lane's cells, each as likely as another."""
    rows = rng.permutation(np.flatnonzero(plane.any(axis=1)))
    cells = plane[rows]
    # All lanes share the order of the rows, so coin tosses of their own come first, to set them apart.
    for coins in rng.bit_generator.random_raw((THINNINGS, *cells.shape)):
        cells &= coins | ~union(cells & coins)
    cells[1:] &= ~np.bitwise_or.accumulate(cells[:-1], axis=0)
    picked = np.zeros_like(plane)
    picked[rows] = cells
    return picked


def _whole_words(octets: Flags) -> Plane:
    used = octets.shape[-1]
    padded = np.zeros((*octets.shape[:-1], used + -used % 8), np.uint8)
    padded[..., :used] = octets
    return padded.view(np.uint64)
