"""Learns K, fights for the cells that can never be flipped, and searches the last few moves.

The search is expectimax: it supposes an opponent that moves at random, as the scored one does. It also
supposes the standard rules, but only ever chooses among the moves that the referee offers.
"""

from __future__ import annotations

import random
from collections.abc import Iterator
from typing import Any

import numpy as np

SEARCHED_CELLS = 6  # with this many cells left, play the game out
SEARCHED_TURNS = 3  # the same before a turn limit, where there are far more moves to try
ANCHOR_WORTH, BESIDE_ANCHOR_WORTH, EDGE_WORTH = 24, -10, 3  # in discs of lead
AXES = ((0, 1), (1, 0), (1, 1), (1, -1))


class Board:
    """The geometry. A set of cells is an integer with one bit for each."""

    def __init__(self, rows: int, cols: int, obstacles: list[tuple[int, int]]) -> None:
        free = {(y, x) for y in range(rows) for x in range(cols)} - set(obstacles)

        def walk(y: int, x: int, dy: int, dx: int) -> Iterator[int]:
            while (y := y + dy, x := x + dx) in free:
                yield 1 << y * cols + x

        self.free = sum(1 << y * cols + x for y, x in free)
        self.lines: dict[int, list[list[int]]] = {}
        self.exposure: dict[int, int] = {}  # along how many axes a disc here can be captured
        for y, x in free:
            pairs = [(list(walk(y, x, dy, dx)), list(walk(y, x, -dy, -dx))) for dy, dx in AXES]
            self.lines[1 << y * cols + x] = [line for pair in pairs for line in pair if len(line) > 1]
            self.exposure[1 << y * cols + x] = sum(all(pair) for pair in pairs)
        # An anchor is a cell that is never flipped, like a corner. A disc beside one lets the other side in.
        anchors = [cell for cell, axes in self.exposure.items() if not axes]
        self.opens = dict.fromkeys(self.lines, 0)
        for anchor in anchors:
            for line in self.lines[anchor]:
                self.opens[line[0]] |= anchor

    def captures(self, own: int, rival: int, cell: int) -> int:
        taken = 0
        for line in self.lines[cell]:
            if line[0] & rival:
                span = 0
                for step in line:
                    if not step & rival:
                        taken |= span if step & own else 0
                        break
                    span |= step
        return taken

    def successors(self, own: int, rival: int) -> list[tuple[int, int]]:
        """(own, rival) after each move of `own`."""
        found = []
        empty = self.free ^ own ^ rival
        while empty:
            cell = empty & -empty
            empty ^= cell
            if taken := self.captures(own, rival, cell):
                found.append((own | taken | cell, rival ^ taken))
        return found

    def worth(self, cell: int, filled: int) -> int:
        if not self.exposure[cell]:
            return ANCHOR_WORTH
        if self.opens[cell] & ~filled:
            return BESIDE_ANCHOR_WORTH
        return EDGE_WORTH if self.exposure[cell] == 1 else 0


class Agent:
    def prepare(self, env_info: Any) -> None:
        self.board = Board(env_info.rows, env_info.cols, env_info.obstacles)
        self.sign = 0  # of the winner's lead
        self.safe_margin = 0.0  # margins are leads as a part of all discs; this one has been seen to win
        self.drawn_margin = float("inf")  # and this one to draw
        self.full_count = 0  # the most discs that a game has ended with

    def observe_outcome(self, outcome: Any) -> None:
        count, lead = outcome.black_discs + outcome.white_discs, outcome.black_discs - outcome.white_discs
        self.full_count = max(self.full_count, count)
        if outcome.winner:
            self.sign = 1 if lead * outcome.winner > 0 else -1
            self.safe_margin = max(self.safe_margin, abs(lead) / count)
        elif lead:
            self.drawn_margin = min(self.drawn_margin, abs(lead) / count)

    def act(self, obs: Any, action_mask: Any) -> int:
        actions: list[int] = np.flatnonzero(action_mask).tolist()
        random.shuffle(actions)
        if not self.sign or len(actions) == 1:
            return actions[0]
        own, rival = as_bits(obs[0]), as_bits(obs[1])
        filled = own | rival
        turns = max(self.full_count - size(filled), 1)
        searching = turns <= SEARCHED_TURNS or size(self.board.free ^ filled) <= SEARCHED_CELLS
        lead = size(own) - size(rival)
        goal = self.sign * self.full_count * min(self.drawn_margin / 2, 1)
        patience = min(4 * turns / len(action_mask), 1)  # position counts for less as the end nears

        def promise(action: int) -> float:
            cell = 1 << action
            taken = self.board.captures(own, rival, cell)
            if searching:
                return self.expect(own | taken | cell, rival ^ taken, turns - 1, my_turn=False)
            return -abs(lead + 2 * size(taken) + patience * self.board.worth(cell, filled) - goal)

        return max(actions, key=promise)

    def expect(self, own: int, rival: int, turns: int, my_turn: bool, passed: bool = False) -> float:
        """The payoff to expect with `turns` placements left."""
        if not turns:
            return self.payoff(size(own), size(rival))
        if my_turn:
            payoffs = [self.expect(a, b, turns - 1, False) for a, b in self.board.successors(own, rival)]
        else:
            payoffs = [self.expect(a, b, turns - 1, True) for b, a in self.board.successors(rival, own)]
        if not payoffs:
            return self.expect(own, rival, 0 if passed else turns, not my_turn, passed=True)
        return max(payoffs) if my_turn else sum(payoffs) / len(payoffs)

    def payoff(self, own: int, rival: int) -> float:
        margin = self.sign * (own - rival) / (own + rival)
        if not 0 < abs(margin) < self.drawn_margin:
            return 0.25
        if margin < 0:
            return 0
        return 1 if margin <= self.safe_margin else 0.8  # an untried margin is worth trying


def as_bits(plane: Any) -> int:
    return int.from_bytes(np.packbits(plane != 0, bitorder="little").tobytes(), "little")


def size(cells: int) -> int:
    return bin(cells).count("1")
