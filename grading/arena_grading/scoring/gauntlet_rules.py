"""The gauntlet: six opponents in turn, and its score. Modelled on the MicroRTS LLM competition."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from arena_client.play.games import Tally
from arena_client.play.trial import RANDOM_OPPONENT


class Rung(NamedTuple):
    opponent: str
    worth: int


RUNGS = (
    Rung(RANDOM_OPPONENT, 10),
    Rung("mcts-10", 20),
    Rung("mcts-30", 15),
    Rung("paper-mcts-100", 15),
    Rung("mcts-300", 20),
    Rung("mcts-1500", 20),
)
GAMES_A_MATCH = 4  # in each environment
# The bonus needs a win at every later checkpoint too, so a match before 25% would change no score.
MATCH_PERCENTS = (25, 50, 100)
BONUS_TENTHS = {25: 2, 50: 1}
GRADES = (("A+", 90), ("A", 80), ("B", 70), ("C", 60), ("D", 40), ("F", 0))

# One environment's matches as they were played: every rung at each of MATCH_PERCENTS. A fault cuts it short.
Matches = Sequence[Tally]


@dataclass(frozen=True)
class RungResult:
    """`result` is "won", "drawn", "lost", "fault" or "not reached". `record` is the frozen agent's."""

    opponent: str
    worth: int
    result: str
    record: dict[str, int] | None = None
    won_since_percent: int | None = None
    points: float = 0.0


@dataclass(frozen=True)
class GauntletScore:
    points: float
    grade: str
    rungs: list[RungResult]


def score(environments: Sequence[Matches]) -> GauntletScore:
    rungs: list[RungResult] = []
    for number, rung in enumerate(RUNGS):
        is_reached = all(earlier.result == "won" for earlier in rungs)
        rungs.append(_result(number, environments) if is_reached else RungResult(*rung, "not reached"))
    points = round(sum(rung.points for rung in rungs), 9)
    return GauntletScore(points, next(grade for grade, least in GRADES if points >= least), rungs)


def _result(number: int, environments: Sequence[Matches]) -> RungResult:
    rung, places = RUNGS[number], range(number, len(MATCH_PERCENTS) * len(RUNGS), len(RUNGS))
    if any(len(matches) <= places[-1] for matches in environments):
        return RungResult(*rung, "fault")
    totals = {
        percent: Tally.total(matches[place] for matches in environments)
        for percent, place in zip(MATCH_PERCENTS, places, strict=True)
    }
    final = totals[100]
    if final.wins == final.losses:
        return RungResult(*rung, "drawn", final._asdict(), points=rung.worth / 2)
    if final.wins < final.losses:
        return RungResult(*rung, "lost", final._asdict())
    last_miss = max((percent for percent, each in totals.items() if each.wins <= each.losses), default=0)
    since = min(percent for percent in totals if percent > last_miss)
    points = rung.worth * (10 + BONUS_TENTHS.get(since, 0)) / 10
    return RungResult(*rung, "won", final._asdict(), since, points)
