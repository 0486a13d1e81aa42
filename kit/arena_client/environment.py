"""An environment: a board plus its rules, K included."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from arena_client.engine import (
    BLACK,
    K_SCALE,
    MAX_SIDE,
    MIN_SIDE,
    SHARES,
    TURN_RULES,
    Position,
    Rules,
    list_cells,
)

FREE, OBSTACLE = ".", "#"
MAX_COUNT = 1_000_000  # of turns or of games


@dataclass(frozen=True)
class Environment:
    """Raises ValueError, naming the field and the fix, where one is wrong."""

    id: str
    board: tuple[str, ...]
    k: float
    turn_limit: int | None = None
    capture_through_obstacles: bool = False
    turn_rule: str = "default"
    share_of: str = "discs"
    # With both of these, a score has an efficiency.
    baseline_games: int | None = None
    target_win_rate: float | None = None
    k_from: float = 0.5  # the winning band's other end

    def __post_init__(self) -> None:
        if not isinstance(self.id, str) or not self.id.strip():
            raise ValueError(f'"id" must be a name such as "ring-0001", not {self.id!r}')
        _check_board(self.board)
        object.__setattr__(self, "board", tuple(self.board))
        _check_band(self.k, self.k_from)
        limit = self.turn_limit
        if limit is not None and (type(limit) is not int or not 1 <= limit <= MAX_COUNT):
            raise ValueError(
                f'"turn_limit" must be a whole number from 1, or null, and at most {MAX_COUNT}, not {limit!r}'
            )
        if not isinstance(self.capture_through_obstacles, bool):
            found = self.capture_through_obstacles
            raise ValueError(f'"capture_through_obstacles" must be true or false, not {found!r}')
        if self.turn_rule not in TURN_RULES:
            raise ValueError(f'"turn_rule" must be {" or ".join(TURN_RULES)}, not {self.turn_rule!r}')
        if self.share_of not in SHARES:
            raise ValueError(f'"share_of" must be one of {", ".join(SHARES)}, not {self.share_of!r}')
        if self.share_of != "discs" and not self.rules.judged:
            raise ValueError(f'"share_of" is {self.share_of}, and all of those are obstacles; free some')
        _check_baseline(self.baseline_games, self.target_win_rate)

    def winner(self, position: Position) -> int:
        return position.winner(self.k, self.k_from)

    def marked(self, position: Position) -> list[str]:
        """`board`, with B and W for the discs."""
        marks = list("".join(self.board))
        for cells, color in ((position.mover, position.player), (position.other, -position.player)):
            for cell in list_cells(cells):
                marks[cell] = "B" if color == BLACK else "W"
        return ["".join(marks[start : start + self.cols]) for start in range(0, self.cells, self.cols)]

    @property
    def has_threshold(self) -> bool:
        """False where a rule file has taken K's place."""
        return True

    @property
    def highlighted(self) -> int:
        """The cells that decide the game, where not all do."""
        return self.rules.judged if self.share_of != "discs" and self.has_threshold else 0

    @property
    def rows(self) -> int:
        return len(self.board)

    @property
    def cols(self) -> int:
        return len(self.board[0])

    @property
    def cells(self) -> int:
        return self.rows * self.cols

    @property
    def obstacles(self) -> list[tuple[int, int]]:
        return [divmod(cell, self.cols) for cell, mark in enumerate("".join(self.board)) if mark == OBSTACLE]

    @property
    def obstacle_bytes(self) -> bytes:
        """One for each obstacle: its cell."""
        return bytes(row * self.cols + col for row, col in self.obstacles)

    @property
    def rule_fields(self) -> dict[str, Any]:
        """The arguments of `Rules`."""
        names = ("rows", "cols", "obstacles", "turn_limit", "capture_through_obstacles", "turn_rule")
        return {name: getattr(self, name) for name in (*names, "share_of")}

    @cached_property
    def rules(self) -> Rules:
        return Rules(**self.rule_fields)


def _check_board(board: object) -> None:
    if not isinstance(board, (list, tuple)) or not all(isinstance(row, str) for row in board):
        raise ValueError('"board" must be a list of rows, each a string such as "..#..."')
    if not MIN_SIDE <= len(board) <= MAX_SIDE:
        raise ValueError(f'"board" must have {MIN_SIDE} to {MAX_SIDE} rows, not {len(board)}')
    for number, row in enumerate(board, start=1):
        unknown = sorted(set(row) - {FREE, OBSTACLE})
        if unknown:
            raise ValueError(
                f'row {number} of "board" has {unknown[0]!r}; use "." for a free cell and "#" for an obstacle'
            )
        if len(row) != len(board[0]):
            raise ValueError(
                f'row {number} of "board" has {len(row)} cells and row 1 has {len(board[0])}; make them equal'
            )
    if not MIN_SIDE <= len(board[0]) <= MAX_SIDE:
        raise ValueError(f'"board" must have {MIN_SIDE} to {MAX_SIDE} columns, not {len(board[0])}')


def _check_band(k: float, k_from: float) -> None:
    for name, value in (("k", k), ("k_from", k_from)):
        if isinstance(value, bool) or not isinstance(value, (int, float)) or not -1 <= value <= 2:
            raise ValueError(f'"{name}" must be a number from -1 to 2, such as 0.6, not {value!r}')
        if abs(value * K_SCALE - round(value * K_SCALE)) > 1e-6:
            raise ValueError(f'"{name}" may have six decimals at most; round {value!r}')
    if k_from != 0.5 and not (0.5 < k_from < min(k, 1) or max(k, 0) < k_from < 0.5):
        raise ValueError(
            f'"k_from" is the end of the band that is nearer to 0.5, and "k" the further, as in 0.6 and 0.7 '
            f"or 0.4 and 0.3; {k_from:g} and {k:g} are not"
        )


def _check_baseline(games: object, rate: object) -> None:
    if games is not None and (type(games) is not int or not 1 <= games <= MAX_COUNT):
        raise ValueError(f'"baseline_games" must be a whole number from 1 to {MAX_COUNT}, not {games!r}')
    if rate is not None and (
        isinstance(rate, bool) or not isinstance(rate, (int, float)) or not 0 < rate <= 1
    ):
        raise ValueError(
            f'"target_win_rate" must be above 0 and at most 1, such as 0.7 for 70%, not {rate!r}'
        )
    if (games is None) != (rate is None):
        raise ValueError('"baseline_games" and "target_win_rate" go together; give both or neither')
