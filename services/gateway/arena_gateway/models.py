"""What the REST API returns. A field that is not named here never leaves the gateway."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

FaultKind = Literal[
    "load_error", "crash", "call_timeout", "clock_exhausted", "out_of_memory", "protocol_error"
]


class Finding(BaseModel):
    severity: Literal["rejected", "warning", "note"]
    file: str
    line: int = Field(description="0 where the finding is about the whole file.")
    message: str
    remedy: str


class BoardReport(BaseModel):
    preset: int
    passed: bool
    moves: int
    mean_reached: float = Field(description="Seconds a move.")
    mean_allowed: float
    fault: FaultKind | None = None
    problem: str


class SmokeReport(BaseModel):
    passed: bool
    problem: str
    warnings: list[str]
    boards: list[BoardReport]


class Submission(BaseModel):
    id: int
    status: Literal["testing", "passed", "failed"]
    active: bool
    filename: str
    created_at: datetime
    findings: list[Finding]
    smoke: SmokeReport | None = None
    blocker: str | None = Field(None, description="Why it cannot enter a round now.")


class Submissions(BaseModel):
    submissions: list[Submission]


class Checkpoint(BaseModel):
    games: int
    wins: int
    draws: int
    losses: int


class Trial(BaseModel):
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


class Score(BaseModel):
    sae: float
    zero_shot: float
    curve: list[float] = Field(description="The mean win rate at each checkpoint.")
    environments: list[Trial]


class Standing(BaseModel):
    rank: int
    handle: str
    points: float
    wins: int
    draws: int
    losses: int
    sae: float
    zero_shot: float
    illegal_moves: int
    faults: dict[FaultKind, int] = Field(description="How many environments faulted, by kind.")


class Progress(BaseModel):
    heats: int
    heats_done: int
    trials: int
    trials_done: int


class RoundSummary(BaseModel):
    id: int
    kind: Literal["scored", "league"]
    tier: str
    status: Literal["queued", "running", "finished", "failed", "cancelled", "halted"] = Field(
        description="Only a league round halts, and only staff see it before it is published."
    )
    created_at: datetime
    finished_at: datetime | None = None
    budget: int
    progress: Progress


class Round(RoundSummary):
    score: Score | None = Field(None, description="Of a finished scored run.")
    standings: list[Standing] = Field(description="Of a finished league round.")


class Leaderboard(BaseModel):
    round: RoundSummary | None = Field(description="The newest published league round.")
    standings: list[Standing]


class Quota(BaseModel):
    remaining: int
    next_free_at: datetime | None = None


class Environment(BaseModel):
    id: str
    board: list[str]
    k: float
    turn_limit: int | None = None
    capture_through_obstacles: bool
    turn_rule: str


class Environments(BaseModel):
    practice: list[Environment]
    ladder: list[Environment]
