"""Grades from the final's standings. The arithmetic is exact, and a score is rounded once."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from arena_client.limits import GAMES_PER_CHECKPOINT
from arena_client.play.trial import SAE_WEIGHTS_IN_TENTHS
from arena_common.erased import is_erased
from arena_grading.scoring.intervals import Luck
from arena_proto.v1.competition_pb2 import Letter
from arena_proto.v1.people_pb2 import Roster, RosterStudent
from arena_proto.v1.registry_pb2 import Account
from arena_proto.v1.scheduler_pb2 import Standing

GRADED, NO_ENTRY, DISQUALIFIED = "graded", "no entry", "disqualified"

# A trial's SAE is a whole number of these steps, so the standings' rounding can be undone.
SAE_STEPS = GAMES_PER_CHECKPOINT * sum(SAE_WEIGHTS_IN_TENTHS)


class Adjustment(NamedTuple):
    score: Decimal
    reason: str


@dataclass(frozen=True)
class Grade:
    handle: str
    # None for someone who is not on the roster.
    student: RosterStudent | None
    status: str
    standing: Standing | None
    score: Decimal
    letter: str
    # The score is what the formula gives less the late penalty, unless staff have adjusted it.
    earned: Decimal
    penalty: Decimal
    adjustment: Adjustment | None

    @property
    def who(self) -> str:
        if self.student is None:
            return self.handle
        return f"{self.student.student_id} {self.student.name}".strip()


@dataclass(frozen=True)
class Grading:
    """`standings` leave out whoever is disqualified."""

    standings: Sequence[Standing]
    environments: int
    sae_weight: float
    letters: Sequence[Letter]
    penalty_a_day: Decimal = Decimal(0)
    # These are by handle.
    submission_ids: Mapping[str, int] = field(default_factory=dict)
    days_late: Mapping[str, int] = field(default_factory=dict)
    adjustments: Mapping[str, Adjustment] = field(default_factory=dict)
    luck: Mapping[str, Luck] = field(default_factory=dict)

    @property
    def possible_points(self) -> int:
        return 2 * self.environments * max(len(self.standings) - 1, 0)

    def score(self, standing: Standing) -> Decimal:
        return self.formula(standing.sae, standing.points, self.possible_points)

    def formula(self, rounded_sae: float, points: float, possible_points: int) -> Decimal:
        """Out of 100, to two decimals, with a half rounded up. A lone entrant is scored by SAE alone."""
        steps = SAE_STEPS * self.environments
        sae = Fraction(round(rounded_sae * steps), steps)
        share = Fraction(points) / possible_points if possible_points else sae
        weight = Fraction(str(self.sae_weight))
        hundredths = 10_000 * (weight * sae + (1 - weight) * share)
        return Decimal(math.floor(hundredths + Fraction(1, 2))).scaleb(-2)

    def letter(self, score: Decimal) -> str:
        return next(letter.name for letter in self.letters if score >= Decimal(str(letter.lowest)))

    def grades(self, roster: Sequence[RosterStudent], accounts: Sequence[Account]) -> list[Grade]:
        """The roster in its order, then the others by handle. With no roster, the class is the accounts."""
        standings = {standing.handle: standing for standing in self.standings}
        disqualified = {account.handle for account in accounts if account.status == DISQUALIFIED}
        others = {handle for handle in standings if not is_erased(handle)} | disqualified
        if not roster:
            others |= {each.handle for each in accounts if each.status != "pending" and not each.staff}
        others -= {student.account.handle for student in roster}

        def grade(handle: str, student: RosterStudent | None) -> Grade:
            standing = None if handle in disqualified else standings.get(handle)
            status = GRADED if standing else DISQUALIFIED if handle in disqualified else NO_ENTRY
            earned = self.score(standing) if standing else Decimal("0.00")
            penalty = min(earned, self.days_late.get(handle, 0) * self.penalty_a_day)
            adjustment = self.adjustments.get(handle)
            score = adjustment.score if adjustment else earned - penalty
            return Grade(
                handle, student, status, standing, score, self.letter(score), earned, penalty, adjustment
            )

        return [
            *(grade(student.account.handle, student) for student in roster),
            *(grade(handle, None) for handle in sorted(others, key=str.lower)),
        ]


def uncredited(grades: Sequence[Grade], roster: Roster, accounts: Sequence[Account]) -> dict[str, str]:
    """By handle, why an account's work earns no student a grade although it may be a student's."""
    uploaders = set(roster.with_on_time_upload)
    outsiders = {
        each.handle for each in roster.not_on_roster if roster.students and each.status != DISQUALIFIED
    }
    entrants = {grade.handle for grade in grades if grade.standing}
    reasons = dict.fromkeys(sorted(outsiders & entrants), "was in the final, and is linked to no student")
    for handle in sorted(entrants & {account.handle for account in accounts if account.staff}):
        reasons[handle] = "is staff, and counts as everyone's opponent until it is withdrawn or disqualified"
    # If every student has an account, an unlinked account that is not in the final must be a guest's.
    if not all(student.HasField("account") for student in roster.students):
        for handle in sorted(outsiders & uploaders - entrants):
            reasons[handle] = "has an on-time upload, is linked to no student, and was not in the final"
    for grade in grades:
        if grade.status == NO_ENTRY and grade.handle in uploaders and not grade.adjustment:
            reasons[grade.handle] = "has an on-time upload, and was not in the final"
    return reasons
