"""The public rules of Expanded Othello, written to search with.

    position = Position.from_obs(obs)       # you are side 1, whatever your colour
    for action in position.moves():
        after = position.play(action)       # a new position; passes happen by themselves
        mine, theirs = after.counts()
        if after.is_over and after.winner(k=0.6) == 1: ...

A set of cells is an integer with bit `row * cols + col` set for each one. This file imports nothing
else from the kit, so that a submission can carry it.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

BLACK, WHITE, DRAW = 1, -1, 0
MIN_SIDE, MAX_SIDE = 4, 16
TURN_RULES = ("default", "fewer_consecutive")

# The regions that a share can be taken of. Each is given a cell's distance from each side of the board.
_REGIONS: dict[str, Callable[[int, int, int, int], bool]] = {
    "discs": lambda top, bottom, left, right: True,
    "corners": lambda top, bottom, left, right: min(top, bottom) == min(left, right) == 0,
    "edges": lambda *distances: min(distances) == 0,
    "interior": lambda *distances: min(distances) >= 1,
    "centre": lambda *distances: min(distances) >= 2,
    "top": lambda top, bottom, left, right: top < bottom,
    "bottom": lambda top, bottom, left, right: bottom < top,
    "left": lambda top, bottom, left, right: left < right,
    "right": lambda top, bottom, left, right: right < left,
    "light": lambda top, bottom, left, right: (top + left) % 2 == 0,
    "dark": lambda top, bottom, left, right: (top + left) % 2 == 1,
}
SHARES = tuple(_REGIONS)
K_SCALE = 1_000_000  # K is compared in millionths, so that no rounding decides a game

count_cells: Callable[[int], int] = getattr(int, "bit_count", lambda cells: bin(cells).count("1"))


def list_cells(cells: int) -> list[int]:
    """The members of a set of cells, in rising order."""
    members = []
    while cells:
        lowest = cells & -cells
        members.append(lowest.bit_length() - 1)
        cells ^= lowest
    return members


@lru_cache(maxsize=256)
def region(name: str, rows: int, cols: int) -> int:
    """The cells of one of SHARES on a board of this size, obstacles included."""
    contains = _REGIONS[name]
    return sum(
        1 << row * cols + col
        for row in range(rows)
        for col in range(cols)
        if contains(row, rows - 1 - row, col, cols - 1 - col)
    )


def winner(black_discs: int, white_discs: int, k: float, k_from: float = 0.5) -> int:
    """Who wins with these final counts: 1, -1, or 0 for a draw.

    It is the side whose share lies strictly between `k_from` and `k`, which are on one side of a half.
    """
    total = black_discs + white_discs
    low, high = round(k_from * K_SCALE) * total, round(k * K_SCALE) * total
    if low > high:
        low, high = high, low
    if low < black_discs * K_SCALE < high:
        return BLACK
    return WHITE if low < white_discs * K_SCALE < high else DRAW


class Rules:
    """A board and how play goes on it: everything but K. `obstacles` are (row, col) pairs."""

    def __init__(
        self,
        rows: int,
        cols: int,
        obstacles: Iterable[tuple[int, int]] = (),
        turn_limit: int | None = None,
        capture_through_obstacles: bool = False,
        turn_rule: str = "default",
        share_of: str = "discs",
    ) -> None:
        if not (MIN_SIDE <= rows <= MAX_SIDE and MIN_SIDE <= cols <= MAX_SIDE):
            raise ValueError(f"a board has {MIN_SIDE} to {MAX_SIDE} rows and columns, not {rows}x{cols}")
        if turn_rule not in TURN_RULES:
            raise ValueError(f"turn_rule is one of {', '.join(TURN_RULES)}, not {turn_rule!r}")
        if share_of not in SHARES:
            raise ValueError(f"share_of is one of {', '.join(SHARES)}, not {share_of!r}")
        self.rows, self.cols = rows, cols
        self.turn_limit = turn_limit
        self.capture_through_obstacles = capture_through_obstacles
        self.turn_rule = turn_rule
        self.obstacles = 0
        for row, col in obstacles:
            if not (0 <= row < rows and 0 <= col < cols):
                raise ValueError(f"the obstacle at ({row}, {col}) is off the {rows}x{cols} board")
            self.obstacles |= 1 << int(row * cols + col)
        everything = (1 << rows * cols) - 1
        self.free = everything & ~self.obstacles

        corner = (rows // 2 - 1) * cols + cols // 2 - 1
        self.black_start = (1 << corner | 1 << corner + cols + 1) & self.free
        self.white_start = (1 << corner + 1 | 1 << corner + cols) & self.free

        # A line that moves sideways can only pass through the inner columns, so it never wraps.
        inner = sum(((1 << cols - 2) - 1) << row * cols + 1 for row in range(rows))
        self._axes = ((1, inner), (cols - 1, inner), (cols, everything), (cols + 1, inner))
        self._rays = _rays(rows, cols, self.obstacles, capture_through_obstacles)
        self._skips = self.obstacles if capture_through_obstacles else 0

        self.judged = region(share_of, rows, cols) & self.free  # the cells on which the share is measured

    def start(self) -> Position:
        return _next_turn(self, self.black_start, self.white_start, BLACK, 0)

    def legal(self, mover: int, other: int) -> int:
        """The cells where `mover` can place."""
        empty = self.free & ~(mover | other)
        if self._skips:
            return sum(1 << cell for cell in list_cells(empty) if self.flips(mover, other, cell))
        ends = 0
        for step, passable in self._axes:
            crossable = other & passable
            front = mover << step & crossable
            while front:
                front <<= step
                ends |= front
                front &= crossable
            front = mover >> step & crossable
            while front:
                front >>= step
                ends |= front
                front &= crossable
        return ends & empty

    def flips(self, mover: int, other: int, action: int) -> int:
        """The discs that `mover` would capture by placing on the empty cell `action`."""
        captured = 0
        for first, rest in self._rays[action]:
            if first & other:
                line = first
                for cell in rest:
                    if cell & other:
                        line |= cell
                    else:
                        if cell & mover:
                            captured |= line
                        break
        return captured


class Position:
    """A moment in a game. It never changes: `play` returns a new one.

    `player` is the side to move, `mover` its discs, `other` the other side's, and `legal` the cells
    where it can place.
    """

    __slots__ = ("legal", "mover", "other", "placements", "player", "repeating", "rules")

    def __init__(
        self,
        rules: Rules,
        mover: int,
        other: int,
        player: int,
        placements: int,
        legal: int,
        repeating: bool = False,
    ) -> None:
        self.rules = rules
        self.mover = mover
        self.other = other
        self.player = player
        self.placements = placements
        self.legal = legal
        self.repeating = repeating  # this is the second of two turns under `fewer_consecutive`

    @classmethod
    def from_obs(cls, obs: Any, rules: Rules | None = None) -> Position:
        """The position that `act` was shown, with you as side 1. Pass `rules` to suppose hidden ones."""
        mover, other, obstacles = _read_planes(obs)
        if rules is None:
            rules = _standard_rules(len(obs[0]), len(obs[0][0]), obstacles)
        placements = count_cells(mover | other) - count_cells(rules.black_start | rules.white_start)
        if rules.turn_limit is not None and placements >= rules.turn_limit:
            rules = copy.copy(rules)
            rules.turn_limit = None  # you are being asked to move, so the supposed limit was wrong
        return _next_turn(rules, mover, other, 1, placements)

    @property
    def is_over(self) -> bool:
        return not self.legal

    def moves(self) -> list[int]:
        """The legal actions, in rising order. There are none once the game is over."""
        return list_cells(self.legal)

    def play(self, action: int) -> Position:
        action = int(action)
        if action < 0 or not self.legal >> action & 1:
            raise ValueError(f"{action} is not a legal action here; the legal ones are {self.moves()}")
        rules = self.rules
        captured = rules.flips(self.mover, self.other, action)
        mover, other = self.mover | captured | 1 << action, self.other ^ captured
        if rules.turn_rule != "default" and not self.repeating and count_cells(mover) < count_cells(other):
            again = _next_turn(rules, mover, other, self.player, self.placements + 1)
            again.repeating = again.player == self.player
            return again
        return _next_turn(rules, other, mover, -self.player, self.placements + 1)

    def lose_turn(self) -> Position:
        """The position after an illegal move."""
        return _next_turn(self.rules, self.other, self.mover, -self.player, self.placements)

    def counts(self) -> tuple[int, int]:
        """The discs of side 1 and of side -1."""
        mover, other = count_cells(self.mover), count_cells(self.other)
        return (mover, other) if self.player == 1 else (other, mover)

    def judged_counts(self) -> tuple[int, int]:
        """`counts` on the cells that the share is measured on, which are usually all."""
        mover, other = (
            count_cells(self.mover & self.rules.judged),
            count_cells(self.other & self.rules.judged),
        )
        return (mover, other) if self.player == 1 else (other, mover)

    def winner(self, k: float, k_from: float = 0.5) -> int:
        """Who would win under the threshold `k` if the game ended here."""
        return winner(*self.judged_counts(), k, k_from)

    def __eq__(self, position: object) -> bool:
        return isinstance(position, Position) and self._identity() == position._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> tuple[Rules, int, int, int, bool]:
        return self.rules, self.mover, self.other, self.player, self.repeating

    def __str__(self) -> str:
        """The board, with X for side 1, O for side -1 and * for the legal moves."""
        first, second = (self.mover, self.other) if self.player == 1 else (self.other, self.mover)
        cols = self.rules.cols
        marks = ["."] * (self.rules.rows * cols)
        for mark, cells in (("#", self.rules.obstacles), ("X", first), ("O", second), ("*", self.legal)):
            for cell in list_cells(cells):
                marks[cell] = mark
        return "\n".join(" ".join(marks[start : start + cols]) for start in range(0, len(marks), cols))


def _next_turn(rules: Rules, mover: int, other: int, player: int, placements: int) -> Position:
    """Offer the turn to `player`, who passes if it has no move."""
    if rules.turn_limit is not None and placements >= rules.turn_limit:
        return Position(rules, mover, other, player, placements, 0)
    legal = rules.legal(mover, other)
    if legal:
        return Position(rules, mover, other, player, placements, legal)
    return Position(rules, other, mover, -player, placements, rules.legal(other, mover))


@lru_cache(maxsize=64)
def _rays(rows: int, cols: int, obstacles: int, skip: bool) -> list[list[tuple[int, list[int]]]]:
    """For each cell, the lines that a capture could follow, as (first cell, further cells)."""
    directions = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]
    table = []
    for start in range(rows * cols):
        lines = []
        for down, right in directions:
            line = []
            row, col = start // cols + down, start % cols + right
            while 0 <= row < rows and 0 <= col < cols:
                cell = 1 << row * cols + col
                if not cell & obstacles:
                    line.append(cell)
                elif not skip:
                    break
                row, col = row + down, col + right
            if len(line) > 1:
                lines.append((line[0], line[1:]))
        table.append(lines)
    return table


@lru_cache(maxsize=64)
def _standard_rules(rows: int, cols: int, obstacles: int) -> Rules:
    return Rules(rows, cols, [divmod(cell, cols) for cell in list_cells(obstacles)])


_BINARY_DIGITS = bytes.maketrans(b"\0\1", b"01")


def _read_planes(obs: Any) -> tuple[int, int, int]:
    if hasattr(obs, "astype"):
        flags = obs.astype(bool).tobytes()
    else:
        flags = bytes([bool(value) for plane in obs for row in plane for value in row])
    size = len(flags) // 3
    planes = int(flags[::-1].translate(_BINARY_DIGITS), 2)
    one_plane = (1 << size) - 1
    return planes & one_plane, planes >> size & one_plane, planes >> 2 * size
