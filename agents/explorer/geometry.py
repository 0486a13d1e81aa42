"""A board as the lines along which discs are captured."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np
from lanes import Integers, Plane, union

DIRECTIONS = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]
SHORTEST_CAPTURE = 3


class Geometry:
    """Its planes have a row for each action, and a last, empty one that pads the shorter lines."""

    def __init__(
        self, rows: int, cols: int, obstacles: Iterable[tuple[int, int]], through_obstacles: bool = False
    ) -> None:
        self.rows, self.cols, self.cells = rows, cols, rows * cols
        self.obstacles = {(row, col) for row, col in obstacles}
        self.through_obstacles = through_obstacles
        self.free_cells = self.cells - len(self.obstacles)
        centre = {(rows // 2 - down, cols // 2 - right) for down in (0, 1) for right in (0, 1)}
        self.start_discs = len(centre - self.obstacles)
        self.room = self.free_cells - self.start_discs

        lines = [(way, line) for way, step in enumerate(DIRECTIONS) for line in self._lines(*step)]
        self._cell_at, self._slot_of = _shelve(lines, self.cells)
        self._slot_before = np.maximum(self._slot_of - self._cell_at.shape[1], 0)

        # A corner is any cell that can be played and never captured.
        self.corners = np.zeros(self.cells + 1, bool)
        self.corners[[line[0] for _, line in lines]] = True
        self.corners[[cell for _, line in lines for cell in line[1:-1]]] = False
        # A disc on the next cell of a line lets the other side take the corner.
        gates = [line[:2] for _, line in lines if self.corners[line[0]]]
        self.gated_corners, self.gates = np.array(gates, np.intp).reshape(-1, 2).T

    def runs(self, mover: Plane, other: Plane) -> Plane:
        """Along every line, the discs of `other` that follow one of `mover`'s without a gap."""
        reached, runs = mover.take(self._cell_at, axis=0), other.take(self._cell_at, axis=0)
        runs[0] = 0
        for before, here, run in zip(reached, reached[1:], runs[1:-1]):
            run &= before
            here |= run
        return runs

    def legal(self, runs: Plane, occupied: Plane) -> Plane:
        return union(runs.reshape(-1, runs.shape[-1]).take(self._slot_before, axis=0)) & ~occupied

    def gains(self, runs: Plane, move: Plane) -> Plane:
        """The disc placed and those that it captures."""
        gained = move.take(self._cell_at, axis=0)
        for after, here, run in zip(gained[::-1], gained[-2::-1], runs[-2:0:-1]):
            here |= run & after
        return union(gained.reshape(-1, gained.shape[-1]).take(self._slot_of, axis=0))

    def _lines(self, down: int, right: int) -> Iterator[list[int]]:
        for start in range(self.cells):
            row, col = divmod(start, self.cols)
            if self._is_open(row - down, col - right):
                continue
            line = []
            while self._is_open(row, col):
                if (row, col) not in self.obstacles:
                    line.append(row * self.cols + col)
                row, col = row + down, col + right
            if len(line) >= SHORTEST_CAPTURE:
                yield line

    def _is_open(self, row: int, col: int) -> bool:
        on_board = 0 <= row < self.rows and 0 <= col < self.cols
        return on_board and (self.through_obstacles or (row, col) not in self.obstacles)


def _shelve(lines: list[tuple[int, list[int]]], padding: int) -> tuple[Integers, Integers]:
    """Lays the lines down the columns of a table, short ones end to end with padding between.

    Gives the cell at each slot of the table, and the slot of each cell in each direction.
    """
    length = max((len(line) for _, line in lines), default=SHORTEST_CAPTURE)
    filled = [length]  # column 0 stays empty, for the cells that have no line in some direction
    places = []
    for way, line in sorted(lines, key=lambda entry: -len(entry[1])):
        column = next((at for at, used in enumerate(filled) if used + len(line) <= length), len(filled))
        if column == len(filled):
            filled.append(0)
        places.append((way, line, filled[column], column))
        filled[column] += len(line) + 1
    cell_at = np.full((length, len(filled)), padding, np.intp)
    slot_of = np.zeros((len(DIRECTIONS), padding + 1), np.intp)
    for way, line, top, column in places:
        cell_at[top : top + len(line), column] = line
        slot_of[way, line] = np.arange(top, top + len(line)) * len(filled) + column
    return cell_at, slot_of
