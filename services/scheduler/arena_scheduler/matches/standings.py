"""Ranks a match's sides by its finished games."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from arena_client.engine import BLACK, WHITE
from arena_client.play.games import LOSS, Tally
from arena_scheduler.matches.game import BOTH_FAULTED

PERSON = None  # the side that the person or a backup plays


@dataclass(frozen=True)
class Result:
    black: str | None
    white: str | None
    winner: int
    moves: int
    black_seconds: float = 0
    white_seconds: float = 0
    ending: str = ""


@dataclass(frozen=True)
class SideResult:
    side: str | None
    record: Tally
    mean_moves: float  # over its wins and draws, and infinite with neither
    seconds: float

    @property
    def points(self) -> float:
        return self.record.points


def playoff_order(seeds: Sequence[str], results: Sequence[Result]) -> list[SideResult]:
    """Ties keep the order of `seeds`. Games against anyone outside `seeds` don't count."""
    counted = [each for each in results if each.black in seeds and each.white in seeds]
    sides = [_side_result(handle, counted) for handle in seeds]
    return sorted(sides, key=lambda result: (-result.points, result.mean_moves, result.seconds))


def challenge_order(agent: str, results: Sequence[Result]) -> list[SideResult]:
    """The person wins a tie, since the agent has to finish ahead."""
    sides = [_side_result(PERSON, results), _side_result(agent, results)]
    return sorted(sides, key=lambda result: (-result.points, result.mean_moves))


def _side_result(side: str | None, results: Sequence[Result]) -> SideResult:
    outcomes: Counter[int] = Counter()
    moves, seconds = [], 0.0
    for game in results:
        if side in (game.black, game.white):
            color = BLACK if side == game.black else WHITE
            outcome = LOSS if game.ending == BOTH_FAULTED else game.winner * color
            outcomes[outcome] += 1
            seconds += game.black_seconds if color == BLACK else game.white_seconds
            if outcome != LOSS:
                moves.append(game.moves)
    return SideResult(side, Tally.of(outcomes), sum(moves) / len(moves) if moves else math.inf, seconds)
