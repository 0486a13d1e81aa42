"""The practice opponents. They are agents like any other, except that they are told the hidden rules.

This file imports only the engine, so that the two can be bundled and run behind the agent host.
"""

from __future__ import annotations

import math
import random
from typing import Any

from arena_client.engine import Position, Rules, count_cells

# The oracle looks DEPTH moves ahead, then near the end tries random endings, and at last every line.
DEPTH, PLAYOUT_MOVES, EXACT_MOVES = 2, 16, 7
PLAYOUTS = 12
WIN = 10_000
ORACLE_NEEDS_K = "The oracle searches for K, which a rule file replaces; choose another opponent."
CORNER_WORTH, MOVE_WORTH = 8, 2


class Opponent:
    def __init__(self, rules: dict[str, Any], k: float, seed: int, k_from: float = 0.5) -> None:
        self.rules = Rules(**rules)
        self.k, self.k_from = k, k_from
        self._random = random.Random(seed)

    def act(self, obs: Any, action_mask: Any) -> int:
        position = Position.from_obs(obs, self.rules)
        moves = position.moves()
        self._random.shuffle(moves)  # so that ties, and with them the games, vary
        return max(moves, key=lambda action: self.worth(position, action))

    def worth(self, position: Position, action: int) -> float:
        raise NotImplementedError


class Greedy(Opponent):
    """Flips the most."""

    def worth(self, position: Position, action: int) -> float:
        return count_cells(self.rules.flips(position.mover, position.other, action))


class Oracle(Opponent):
    """Searches for the middle of the winning band, and keeps its choices open on the way."""

    def __init__(self, rules: dict[str, Any], k: float, seed: int, k_from: float = 0.5) -> None:
        super().__init__(rules, k, seed, k_from)
        start = self.rules.black_start | self.rules.white_start
        room = count_cells(self.rules.free & ~start)
        self._length = min(room, self.rules.turn_limit or room)
        judged = count_cells(self.rules.judged) / count_cells(self.rules.free)
        discs = (self._length + count_cells(start)) * judged
        self._wanted_lead = (k - 0.5 + (k_from - 0.5)) * discs * (1 if 0 < k < 1 else 10)
        self._corners = _corners(self.rules) & self.rules.judged

    def worth(self, position: Position, action: int) -> float:
        left, after = self._length - position.placements, position.play(action)
        if left > PLAYOUT_MOVES:
            return self._search(after, DEPTH - 1, -math.inf, math.inf)
        # Best play often only draws in a narrow band, so among equals it picks what wins by chance.
        certain = self._search(after, left, -math.inf, math.inf) if left <= EXACT_MOVES else 0
        return certain + sum(self._play_out(after) for _ in range(PLAYOUTS))

    def _play_out(self, position: Position) -> int:
        while not position.is_over:
            position = position.play(self._random.choice(position.moves()))
        return position.winner(self.k, self.k_from)

    def _search(self, position: Position, depth: int, floor: float, ceiling: float) -> float:
        """Minimax with alpha-beta cuts. The oracle is side 1."""
        if position.is_over:
            return WIN * position.winner(self.k, self.k_from)
        if depth <= 0:
            return self._guess(position)
        for action in position.moves():
            value = self._search(position.play(action), depth - 1, floor, ceiling)
            if position.player == 1:
                floor = max(floor, value)
            else:
                ceiling = min(ceiling, value)
            if floor >= ceiling:
                break
        return floor if position.player == 1 else ceiling

    def _guess(self, position: Position) -> float:
        mover, other = position.mover, position.other
        played = position.placements / self._length
        # Early discs are soon flipped again; corners never are.
        lead = (count_cells(mover & self.rules.judged) - count_cells(other & self.rules.judged)) * played**2
        lead += CORNER_WORTH * (count_cells(mover & self._corners) - count_cells(other & self._corners))
        choices = count_cells(position.legal) - count_cells(self.rules.legal(other, mover))
        freedom = 0 if self.rules.turn_limit else MOVE_WORTH * (1 - played) * choices * position.player
        return freedom - abs(lead * position.player - self._wanted_lead)


def _corners(rules: Rules) -> int:
    """The free cells that no line can cross."""

    def is_free(row: int, col: int) -> bool:
        return (
            0 <= row < rules.rows and 0 <= col < rules.cols and bool(rules.free >> row * rules.cols + col & 1)
        )

    axes = ((0, 1), (1, -1), (1, 0), (1, 1))
    return sum(
        1 << row * rules.cols + col
        for row in range(rules.rows)
        for col in range(rules.cols)
        if not any(
            is_free(row + down, col + right) and is_free(row - down, col - right) for down, right in axes
        )
    )


OPPONENTS = {"greedy": Greedy, "oracle": Oracle}
