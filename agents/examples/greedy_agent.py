"""Learns only whether more discs win or fewer, then flips the most or the fewest that it can.

It knows nothing of K's value, so on the narrow bands it often overshoots into a draw.
"""

from __future__ import annotations

import random
from itertools import product
from typing import Any

STEPS = [step for step in product((-1, 0, 1), repeat=2) if any(step)]


class Agent:
    def __init__(self) -> None:
        self.appetite = 0  # 1 for the most flips, -1 for the fewest; 0 ties every move

    def act(self, obs: Any, action_mask: Any) -> int:
        board = (obs[0] - obs[1]).tolist()
        moves: list[int] = action_mask.nonzero()[0].tolist()
        random.shuffle(moves)
        return max(moves, key=lambda move: self.appetite * flipped(board, *divmod(move, len(board[0]))))

    def observe_outcome(self, outcome: Any) -> None:
        if outcome.winner:
            self.appetite = 1 if outcome.winner * (outcome.black_discs - outcome.white_discs) > 0 else -1


def flipped(board: list[list[float]], row: int, col: int) -> int:
    """How many discs a move captures, on a board of 1 for the mover and -1 for the other side."""
    height, width = len(board), len(board[0])
    total = 0
    for dy, dx in STEPS:
        y, x, passed = row + dy, col + dx, 0
        while 0 <= y < height and 0 <= x < width:
            if board[y][x] >= 0:
                total += passed if board[y][x] else 0
                break
            y, x, passed = y + dy, x + dx, passed + 1
    return total
