"""Turns the calls to `act`, which name neither the game nor the colour, into one episode for each side."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from actor_critic import Floats, Mask

BLACK, WHITE = 1, -1


class Move(NamedTuple):
    board: Floats  # a flag for each cell with the mover's disc, then one for each with the other side's
    legal: Mask
    action: int
    color: int


class Episode(NamedTuple):
    """One side's moves in one game, and the reward after the last of them: 1, 0 or -1."""

    moves: list[Move]
    reward: int


class GameRecorder:
    def __init__(self, rows: int, cols: int, obstacles: Iterable[tuple[int, int]]) -> None:
        corner = (rows // 2 - 1) * cols + cols // 2 - 1
        self.black_start = [corner, corner + cols + 1]
        blocked = {row * cols + col for row, col in obstacles}
        self.start_discs = len({*self.black_start, corner + 1, corner + cols} - blocked)
        self.moves: list[Move] = []
        self.discs = 0

    def add(self, board: Floats, legal: Mask, action: int) -> None:
        # Evaluation games and forfeits end without a word, but within a game the discs only grow in number.
        discs = int(np.count_nonzero(board))
        if discs <= self.discs:
            self.moves = []
        self.discs = discs
        self.moves.append(Move(board, legal, action, self._mover(board)))

    def finish(self, winner: int, final_discs: int) -> list[Episode]:
        """The game that has just ended, or nothing unless every placement in it was recorded."""
        moves, self.moves = self.moves, []
        if self.start_discs + len(moves) != final_discs:
            return []
        sides = {color: [move for move in moves if move.color == color] for color in (BLACK, WHITE)}
        return [Episode(own, winner * color) for color, own in sides.items() if own]

    def _mover(self, board: Floats) -> int:
        """The colour to move, in a game that is recorded from its start."""
        if not self.moves:  # obstacles can leave black with no first move
            return BLACK if board[self.black_start].any() else WHITE
        # Nothing has flipped the newest disc yet, so it shows whether the same side is moving again.
        last = self.moves[-1]
        return last.color if board[last.action] else -last.color
