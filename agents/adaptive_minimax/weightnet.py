"""WeightNet: one individual's idea of what is worth having, and the moves that follow from it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from board import Board, Values
from posnet import POINTS_PER_DISC, Floats, in_points
from search import search

INPUTS = 3  # a constant, how full the board is, and the mover's lead
OUTPUTS = 3  # the weights of position, discs and mobility
WEIGHTNET_GENES = INPUTS * OUTPUTS
STEPS = 5  # inputs run from -1 to 1 in fifths, so that the values that they give can be kept
DISCS_PER_MOVE = 2  # at equal weights, one more move to choose from is worth one flip


class Individual:
    """`genes` are a WeightNet's, then a liking for each PosNet. `positional` has each PosNet's values."""

    def __init__(self, genes: Floats, board: Board, positional: Sequence[Floats]) -> None:
        self._board = board
        self._layer = genes[:WEIGHTNET_GENES].reshape(INPUTS, OUTPUTS)
        self._positional = positional[int(genes[WEIGHTNET_GENES:].argmax())]
        self._evaluations: dict[tuple[int, int], tuple[Values, int]] = {}

    def weights(self, fullness: float, lead: float) -> Floats:
        weights: Floats = np.tanh(np.array([1, fullness, lead]) @ self._layer)
        return weights

    def choose(self, mine: bytes, theirs: bytes, moves: Sequence[int]) -> int:
        """`mine` and `theirs` have a 1 for each cell with a disc."""
        board = self._board
        my_discs, their_discs = mine.count(1), theirs.count(1)
        discs = my_discs + their_discs
        fullness = round(STEPS * (2 * discs / len(board.places) - 1))
        lead = round(STEPS * (my_discs - their_discs) / discs)
        if (fullness, lead) not in self._evaluations:
            position, disc, mobility = self.weights(fullness / STEPS, lead / STEPS).tolist()
            self._evaluations[fullness, lead] = (
                board.values(in_points(position * self._positional + disc)),
                round(mobility * DISCS_PER_MOVE * POINTS_PER_DISC),
            )
        evaluation = self._evaluations[fullness, lead]
        return search(board, board.discs(mine), board.discs(theirs), moves, *evaluation)[0]
