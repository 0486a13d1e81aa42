"""What a finished run's trials add up to."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Mapping

from arena_client.boards.conditions import condition_of
from arena_client.environment import Environment
from arena_client.play.trial import mean
from arena_client.scoring.paired import paired_difference
from arena_gateway.display.groups import size_of
from arena_gateway.models.rounds import Trial
from arena_gateway.models.runs import HeatMapCell, RunComparison, RunTotals


def totals(trials: list[Trial]) -> RunTotals:
    clocks = [trial.clock_seconds for trial in trials]
    return RunTotals(
        faults=Counter(trial.fault for trial in trials if trial.fault),
        illegal_by_cause=sum((Counter(trial.illegal_by_cause) for trial in trials), Counter[str]()),
        mean_clock_seconds=mean(clocks),
        most_clock_seconds=max(clocks),
        peak_memory_mib=max(trial.peak_memory_mib for trial in trials),
    )


def comparison(trials: list[Trial], previous: list[Trial]) -> RunComparison:
    before = {trial.id: trial.sae for trial in previous}
    found = paired_difference([trial.sae - before[trial.id] for trial in trials if trial.id in before])
    return RunComparison(verdict=found.verdict, difference=found.mean, low=found.low, high=found.high)


def heat_map(trials: list[Trial], environments: Mapping[str, Environment]) -> list[HeatMapCell]:
    groups: dict[tuple[str | None, str | None], list[float]] = defaultdict(list)
    for trial in trials:
        environment = environments[trial.id]
        for group in itertools.product((condition_of(environment), None), (size_of(environment), None)):
            groups[group].append(trial.sae)
    return [
        HeatMapCell(condition=condition, size=size, environments=len(saes), sae=mean(saes))
        for (condition, size), saes in groups.items()
    ]
