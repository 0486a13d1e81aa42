from pydantic import Field

from arena_client.play.faults import FaultKind
from arena_client.scoring.paired import Verdict
from arena_gateway.models.base import Model, Page
from arena_gateway.models.gauntlet import GauntletScore
from arena_gateway.models.rounds import RoundSummary, Score


class RunSummary(RoundSummary):
    started_by: str
    submission_id: int
    queue_place: int | None = Field(None, description="While queued: 1 where no earlier run is still to end.")
    sae: float | None = Field(None, description="Once it has finished.")
    gauntlet: GauntletScore | None = Field(None, description="Of a finished run whose tier is gauntlet.")
    rerun_of: int | None = Field(None, description="The run that staff started this one in place of.")
    rerun_id: int | None = Field(None, description="The run that staff started in place of this one.")


class Runs(Model):
    runs: list[RunSummary]
    page: Page
    live_id: int | None = Field(None, description="Your run that has not ended, whichever page it is on.")


class Run(RunSummary):
    trial_seconds: float = Field(description="The clock that each trial has.")
    memory_mib: int = Field(description="The memory that each trial may use.")
    score: Score | None = None


class RunTotals(Model):
    faults: dict[FaultKind, int] = Field(description="How many environments faulted, by kind.")
    illegal_by_cause: dict[str, int]
    mean_clock_seconds: float
    most_clock_seconds: float
    peak_memory_mib: float


class HeatMapCell(Model):
    condition: str | None = Field(description="Null is every condition.")
    size: str | None = Field(description="small, medium or large. Null is every size.")
    environments: int
    sae: float


class RunComparison(Model):
    verdict: Verdict = Field(description="It is unclear where the interval includes 0.")
    difference: float = Field(description="This run's SAE less the previous run's.")
    low: float = Field(description="The 95% interval of the difference, paired by environment.")
    high: float


class RunReport(Run):
    totals: RunTotals | None = Field(None, description="Once it has finished.")
    heat_map: list[HeatMapCell] = Field([], description="Only the cells that have an environment.")
    previous: Run | None = Field(None, description="The last finished run before it, once it has finished.")
    comparison: RunComparison | None = Field(None, description="With `previous`, where there is one.")
