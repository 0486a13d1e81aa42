"""The open suite's grammar of objectives, and which of them suit a board.

An objective is an environment's `share_of`, `k_from` and `k`: the side whose share of the discs in that
region ends strictly between the two numbers wins. Changing anything here makes a new version of the suite.
"""

from __future__ import annotations

import dataclasses
import hashlib
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from arena_client.engine import BLACK, SHARES, WHITE, Position, count_cells, region, winner
from arena_client.environment import Environment

PAPER, OPEN = SUITES = ("paper", "open")

# The leader's share, in percent. 101 is no upper limit. Each band also has its mirror image, where fewer win.
BANDS = (
    *((50, 60), (55, 65), (60, 70), (65, 75), (70, 80), (75, 85), (80, 90)),
    *((50, 70), (60, 80), (70, 90)),
    *((50, 101), (60, 101), (70, 101), (80, 101)),
)
TURN_LIMITS = (16, 40)  # half of the environments have none

# An objective is judged by random games on its board.
TEST_GAMES = 100
MIN_WINS = 4  # for each colour
MAX_BIAS = 2  # one colour's wins over the other's


class Objective(NamedTuple):
    share_of: str
    k_from: float
    k: float

    @classmethod
    def of(cls, environment: Environment) -> Objective:
        return cls(environment.share_of, environment.k_from, environment.k)

    @property
    def mirrored(self) -> Objective:
        """The same games have a winner, and it is the other side."""
        return Objective(self.share_of, round(1 - self.k_from, 6), round(1 - self.k, 6))

    def on(self, environment: Environment) -> Environment:
        return dataclasses.replace(environment, **self._asdict())

    def winner(self, counts: tuple[int, int]) -> int:
        """`counts` are black's and white's discs in the region."""
        return winner(*counts, self.k, self.k_from)


def suite_of(tier: Iterable[Environment]) -> str:
    """Of a drawn tier, such as the ladder."""
    return OPEN if any(each.share_of != "discs" or each.k_from != 0.5 for each in tier) else PAPER


def public_seed(environment: Environment) -> bytes:
    """For the test games. Anyone who knows the board and its rules can work out `fitting`."""
    facts = environment.board, environment.turn_limit, environment.turn_rule
    return hashlib.sha256(repr((*facts, environment.capture_through_obstacles)).encode()).digest()


def counts_in(name: str, position: Position) -> tuple[int, int]:
    """Black's and white's discs in a region."""
    cells = region(name, position.rules.rows, position.rules.cols)
    mover, other = count_cells(position.mover & cells), count_cells(position.other & cells)
    return (mover, other) if position.player == BLACK else (other, mover)


def fitting(endings: list[Position]) -> dict[str, list[Objective]]:
    """By region, the objectives that both colours won about equally often in these random games.

    Of several that judge all of the games alike, only the first is kept.
    """
    found: dict[str, list[Objective]] = {}
    seen = set()
    for name in SHARES:
        counts = [counts_in(name, ending) for ending in endings]
        for low, high in BANDS:
            objective = Objective(name, low / 100, high / 100)
            winners = tuple(map(objective.winner, counts))
            wins = Counter(winners)
            fewer, more = sorted((wins[BLACK], wins[WHITE]))
            if fewer >= MIN_WINS and more <= MAX_BIAS * fewer and winners not in seen:
                seen.add(winners)
                found.setdefault(name, []).extend((objective, objective.mirrored))
    return found
