"""The records that a referee keeps."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from arena_client.engine import BLACK

LOST_TURN = -1
WIN, DRAW, LOSS = 1, 0, -1  # a game as one side has it

PLAYED_OUT, ILLEGAL_MOVES, OUT_OF_TIME = "played_out", "illegal_moves", "out_of_time"

ILLEGAL_CAUSES = {
    "illegal_action": "act chose a cell that action_mask does not allow",
    "not_an_integer": "act did not return an integer",
    "exception": "act raised an exception",
    "too_slow": "act took longer than the soft limit",
}


@dataclass(frozen=True)
class Game:
    """`actions` has every turn that was asked for, and `winner` is as scored."""

    actions: tuple[int, ...]
    black_discs: int
    white_discs: int
    winner: int
    ending: str = PLAYED_OUT
    black_illegal: int = 0
    white_illegal: int = 0
    black_seconds: float = 0.0
    white_seconds: float = 0.0

    def illegal_moves_of(self, color: int) -> int:
        return self.black_illegal if color == BLACK else self.white_illegal

    def scored(self) -> Game:
        return replace(self, winner=scored_winner(self.winner, self.illegal_moves_of))


def scored_winner(winner: int, illegal_moves_of: Callable[[int], int]) -> int:
    """An illegal move turns that side's win into a draw, since losing a turn can be better than any move."""
    return DRAW if winner != DRAW and illegal_moves_of(winner) else winner


class Tally(NamedTuple):
    wins: int = 0
    draws: int = 0
    losses: int = 0

    @classmethod
    def of(cls, results: Iterable[int]) -> Tally:
        counts = Counter(results)
        return cls(counts[WIN], counts[DRAW], counts[LOSS])

    @classmethod
    def total(cls, tallies: Iterable[Tally]) -> Tally:
        return cls(*map(sum, zip(*tallies)))

    @property
    def games(self) -> int:
        return sum(self)

    @property
    def points(self) -> float:
        return self.wins + self.draws / 2


@dataclass
class Usage:
    """What an agent has spent since `prepare`. `first_illegal` is the agent's own text."""

    moves: int = 0
    seconds: float = 0.0
    illegal: dict[str, int] = field(default_factory=lambda: dict.fromkeys(ILLEGAL_CAUSES, 0))
    first_illegal: str = ""

    @property
    def illegal_moves(self) -> int:
        return sum(self.illegal.values())
