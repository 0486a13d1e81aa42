from datetime import datetime
from typing import Literal

from pydantic import Field

from arena_client.play.faults import FaultKind
from arena_gateway.models.base import Model, Page, PageQuery
from arena_gateway.models.rounds import RoundSummary, Standing


class RoundsQuery(PageQuery):
    kind: str = Field("", max_length=100)


class OutputQuery(Model):
    handle: str = Field(min_length=1, max_length=100)
    environment: str = Field("", max_length=100)


class StaffRound(RoundSummary):
    started_by: str
    rerun_of: int | None = None
    rerun_id: int | None = None
    sandbox: str | None = None
    sandbox_wait: str | None = None

    @property
    def name(self) -> str:
        names = {"scored": "scored run", "league": "league round", "rerun": "re-run"}
        return "dry run" if self.dry_run else "final" if self.is_final else names.get(self.kind, self.kind)


class StaffRounds(Model):
    rounds: list[StaffRound]
    page: Page


class Heat(Model):
    environment: str
    status: str
    errors: int
    last_error: str | None = None
    trials_done: int
    league_games: int


class Fault(Model):
    handle: str
    environment: str
    kind: FaultKind
    after_trial: bool


class RerunHeat(Model):
    environment: str
    old_fault: FaultKind | Literal["too_slow", "out_of_time", ""]
    replaced: bool
    new_fault: FaultKind | None = None


class Rerun(Model):
    id: int
    status: str
    handle: str
    actor: str
    reason: str
    at: datetime
    heats: list[RerunHeat]
    old_standing: Standing | None = None


class TimeLoss(Model):
    handle: str
    environment: str
    kind: str
    count: int
    slowdown: float | None = None
    disturbed: bool


class Machine(Model):
    excused_seconds: float
    worst_slowdown: float
    trainings: int
    disturbed_trainings: int
    replays: int


class RoundDetail(Model):
    round: StaffRound
    heats: list[Heat]
    faults: list[Fault]
    reruns: list[Rerun]
    forfeits: list[Fault]
    time_losses: list[TimeLoss]
    machine: Machine | None = None

    @property
    def live(self) -> bool:
        """A halted round counts, since a command may resume it while the page is open."""
        statuses = {self.round.status, *(rerun.status for rerun in self.reruns)}
        return not statuses.isdisjoint(("queued", "running", "halted"))
