from datetime import datetime
from typing import Literal

from pydantic import Field

from arena_gateway.models.base import Model
from arena_gateway.models.competition import Letter


class Regrade(Model):
    id: int
    text: str
    asked_at: datetime
    answer: str | None = None
    answered_at: datetime | None = None


class RegradeRequest(Model):
    text: str = Field(
        min_length=1, max_length=4000, description="What staff should look at, in up to 2,000 characters."
    )


class OwnGrade(Model):
    handle: str
    score: float = Field(description="Out of 100, after any penalty or adjustment.")
    letter: str
    status: Literal["graded", "no entry", "disqualified"]
    on_roster: bool
    submission_id: int | None = Field(None, description="The upload that played.")
    alias: str = Field(description="Your name in the final's standings. Empty if you had no entry.")
    sae: float | None = None
    sae_weight: float = Field(description="SAE's share of the score. The rest is league points.")
    league_points: float | None = None
    possible_league_points: int | None = None
    earned: float = Field(description="What the formula gives.")
    days_late: int
    penalty: float
    adjustment: str = Field(description="Why staff set the score by hand. Empty if they have not.")
    score_low: float | None = Field(None, description="The 95% interval for another draw of the final.")
    score_high: float | None = None
    rank: int | None = None
    best_rank: int | None = Field(None, description="The same interval, for the rank.")
    worst_rank: int | None = None
    entrants: int
    letters: list[Letter] = Field(description="From the best down.")
    regrades: list[Regrade] = Field(description="Oldest first.")
