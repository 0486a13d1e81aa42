"""PosNet: one small network, applied to every cell, that turns a layout into positional values.

It sees only the walls and obstacles round a cell, in terms that no rotation or reflection changes, so
one set of weights serves every board.
"""

from __future__ import annotations

from pathlib import Path

import numpy as np
from board import DIRECTIONS, Board
from numpy.typing import NDArray

Floats = NDArray[np.float64]

INPUTS, HIDDEN = 9, 6
POSNET_GENES = INPUTS * HIDDEN + HIDDEN
POSNETS_FILE = Path(__file__).with_name("posnets.json")
POINTS_PER_DISC = 1000  # the search adds integers, so equal lines tie exactly


def describe_cells(board: Board) -> Floats:
    """The network's inputs, a row for each cell. An obstacle's row is zero, and so is its value."""
    # The directions along which a disc can be flipped. A corner has none, and an edge has two.
    exposed = {
        (row, col): [
            (down, right)
            for down, right in DIRECTIONS
            if (row + down, col + right) in board.places and (row - down, col - right) in board.places
        ]
        for row, col in board.places
    }
    corners = {place for place, directions in exposed.items() if not directions}
    edges = {place for place, directions in exposed.items() if len(directions) == 2}

    inputs = np.zeros((board.rows * board.cols, INPUTS))
    for (row, col), directions in exposed.items():
        # Where the opponent could land by flipping a disc here.
        straight = {(row + down, col + right) for down, right in directions if not (down and right)}
        diagonal = {(row + down, col + right) for down, right in directions if down and right}
        beyond = {(row + 2 * down, col + 2 * right) for down, right in directions}
        inputs[row * board.cols + col] = (
            1,
            (row, col) in corners,
            (row, col) in edges,
            len(straight) / 4,
            len(diagonal) / 4,
            len(straight & corners),
            len(diagonal & corners),
            len((straight | diagonal) & edges) / 4,
            len(beyond & corners),
        )
    return inputs


def positional_values(genes: Floats, inputs: Floats) -> Floats:
    """A value for each cell, scaled so that a typical one weighs as much as a disc."""
    values: Floats = np.tanh(inputs @ genes[:-HIDDEN].reshape(INPUTS, HIDDEN)) @ genes[-HIDDEN:]
    if values.any():
        values /= np.sqrt(np.mean(values[values != 0] ** 2))
    return values


def in_points(values: Floats) -> list[int]:
    return [round(value * POINTS_PER_DISC) for value in values.tolist()]
