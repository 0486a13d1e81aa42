from datetime import datetime
from typing import Literal

from pydantic import Field

from arena_client.play.faults import FaultKind
from arena_gateway.models.base import Model, Tally
from arena_gateway.models.gauntlet import GauntletScore


class Checkpoint(Tally):
    games: int


class Trial(Model):
    id: str = Field(description="The environment's id.")
    sae: float
    fault: FaultKind | None = None
    curve: list[Checkpoint]
    moves: int
    illegal_moves: int
    illegal_by_cause: dict[str, int]
    play_seconds: float
    clock_seconds: float
    cpu_seconds: float
    peak_memory_mib: float
    efficiency: float | None = Field(None, description="Up to 115, where the environment has a baseline.")


class Score(Model):
    sae: float
    zero_shot: float
    curve: list[float] = Field(description="The mean win rate at each checkpoint.")
    environments: list[Trial]


class Standing(Tally):
    rank: int
    handle: str = Field(description="In the final it is an alias, unless its owner shows their handle.")
    points: float
    sae: float
    sae_low: float = Field(description="Student's 95% interval over the environments.")
    sae_high: float
    zero_shot: float
    curve: list[float] = Field(description="The mean win rate at each checkpoint.")
    illegal_moves: int
    faults: dict[FaultKind, int] = Field(description="How many environments faulted, by kind.")


class Progress(Model):
    heats: int
    heats_done: int
    trials: int
    trials_done: int


class RoundSummary(Model):
    id: int
    kind: Literal["scored", "league", "rerun", "references", "playoff", "challenge", "friendly"] = Field(
        description="Students get only scored and league here; /matches has playoffs and their like."
    )
    tier: str
    status: Literal["queued", "running", "finished", "failed", "cancelled", "halted"] = Field(
        description="Only a league round halts, and only staff see it before it is published."
    )
    created_at: datetime
    finished_at: datetime | None = None
    published: bool
    dry_run: bool = Field(description="Only staff see one.")
    budget: int
    progress: Progress

    @property
    def live(self) -> bool:
        return self.status in ("queued", "running")

    # Pages ask these, and never compare `tier` themselves.
    @property
    def is_gauntlet(self) -> bool:
        return self.tier == "gauntlet"

    @property
    def is_final(self) -> bool:
        return self.tier == "final"

    @property
    def is_match(self) -> bool:
        return self.tier == "match"


class Round(RoundSummary):
    score: Score | None = Field(None, description="Of a finished scored run.")
    standings: list[Standing] = Field(description="Of a finished league round.")
    gauntlet: GauntletScore | None = Field(None, description="Of a finished run whose tier is gauntlet.")


class Quota(Model):
    remaining: int
    next_free_at: datetime | None = None
