"""The standard rules, on integers laid out so that one addition finds every capture.

Every line of the board is written out twice, once in each direction, and all are put end to end with a
gap between them. That is the tape. A side's discs are an integer with a bit for each place on the tape, so
a disc sets up to eight. Every capture then runs upward: the mover's bit, the other side's, an empty one.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import accumulate, compress
from operator import itemgetter, xor

DIRECTIONS = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]
GAP = -1  # as an index, it finds the 0 that is put after the last cell

# What each cell is worth, and the running total along the tape of what flipping it gains.
Values = tuple[list[int], list[int]]


class Board:
    def __init__(self, rows: int, cols: int, obstacles: Iterable[tuple[int, int]]) -> None:
        self.rows, self.cols = rows, cols
        self.places = {divmod(cell, cols) for cell in range(rows * cols)} - {(r, c) for r, c in obstacles}
        top, left = rows // 2 - 1, cols // 2 - 1
        self.black_start = self._free_cells((top, left), (top + 1, left + 1))
        self.white_start = self._free_cells((top, left + 1), (top + 1, left))

        self._cell_at = [GAP, GAP] + [cell for line in self._lines() for cell in (*line, GAP)]
        self._along_tape = itemgetter(*self._cell_at)
        self.disc = [0] * (rows * cols)  # the bits that a disc on each cell sets
        for bit, cell in enumerate(self._cell_at):
            if cell != GAP:
                self.disc[cell] |= 1 << bit
        self._free = sum(self.disc)
        discs = self._along_tape([*self.disc, 0])
        self._below = [(1 << bit) - 1 for bit in range(len(discs))]
        # A run of discs is the difference of two of these, as its value is of two running totals.
        self._discs_below: list[int] = [0, *accumulate(discs, xor)]
        # By `bit_length`: the bits below the highest, less those of the same cell.
        self._other_cells: list[int] = [0] + [below & ~disc for below, disc in zip(self._below, discs)]

    def _free_cells(self, *places: tuple[int, int]) -> list[int]:
        return [row * self.cols + col for row, col in places if (row, col) in self.places]

    def _lines(self) -> Iterator[list[int]]:
        """The unbroken lines that are long enough for a capture."""
        for down, right in DIRECTIONS:
            for row, col in sorted(self.places):
                if (row - down, col - right) not in self.places:
                    line = []
                    while (row, col) in self.places:
                        line.append(row * self.cols + col)
                        row, col = row + down, col + right
                    if len(line) > 2:
                        yield line

    def discs(self, flags: Iterable[int]) -> int:
        """The discs on the cells whose flag is set."""
        return sum(compress(self.disc, flags))

    def values(self, worth: list[int]) -> Values:
        # A flip counts twice: one side gains the disc and the other loses it.
        return worth, [0, *accumulate(self._along_tape([2 * value for value in worth] + [0]))]

    def captures(self, mover: int, other: int) -> int:
        """A bit for each capture that the mover has, on the cell where it would place."""
        # Adding 1 at the foot of a run of the other side's discs carries to the bit just past it.
        return (other + (mover << 1 & other)) & (self._free ^ mover ^ other)

    def count_moves(self, captures: int) -> int:
        other_cells = self._other_cells
        moves = 0
        while captures:
            captures &= other_cells[captures.bit_length()]
            moves += 1
        return moves

    def gains(self, mover: int, captures: int, values: Values) -> dict[int, int]:
        """The moves that make `captures`, and what each would add to the mover's lead. None is made."""
        worth, totals = values
        cell_at, below = self._cell_at, self._below
        gains: dict[int, int] = {}
        while captures:
            end = captures.bit_length() - 1
            captures &= below[end]
            run = totals[end] - totals[(mover & below[end]).bit_length()]
            cell = cell_at[end]
            if cell in gains:
                gains[cell] += run
            else:
                gains[cell] = worth[cell] + run
        return gains

    def play(self, mover: int, other: int, captures: int, cell: int, values: Values) -> tuple[int, int, int]:
        """Both sides' discs after a placement on an empty cell, and what it adds to the mover's lead."""
        worth, totals = values
        below, discs_below = self._below, self._discs_below
        flipped, gain = 0, worth[cell]
        captures &= self.disc[cell]
        while captures:
            end = captures.bit_length() - 1
            captures &= below[end]
            start = (mover & below[end]).bit_length()
            flipped |= discs_below[end] ^ discs_below[start]
            gain += totals[end] - totals[start]
        return mover | flipped | self.disc[cell], other ^ flipped, gain
