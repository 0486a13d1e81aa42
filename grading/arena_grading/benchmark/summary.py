"""Aggregates the jobs' results for the tables, the figure and results.json."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from arena_client.boards.presets import CONDITIONS
from arena_client.limits import MIB, Limits
from arena_client.play.games import Tally
from arena_client.play.trial import RANDOM_OPPONENT, Checkpoint, mean, sae
from arena_client.scoring.intervals import interval
from arena_grading.benchmark.plan import Job, Plan
from arena_grading.benchmark.protocol import Result

ALL, NARROW = "All conditions", "Narrow bands"
NARROW_CONDITIONS = [condition.name for condition in CONDITIONS if condition.k in (0.6, 0.4)]


class Estimate(NamedTuple):
    """A mean over environments, with Student's 95% interval."""

    mean: float
    low: float
    high: float


class Standing(NamedTuple):
    """How one side did against one opponent."""

    tally: Tally
    win_rate: Estimate


@dataclass(frozen=True)
class Row:
    """The results of a group of jobs, such as those of one condition."""

    condition: str
    plan: Plan
    results: Mapping[Job, Result]

    @property
    def environments(self) -> int:
        return len({job.heat for job in self.results})

    @property
    def faults(self) -> int:
        return sum(result.fault is not None for result in self.results.values())

    @property
    def sae(self) -> float | None:
        if not self.plan.has_sae or any(job.told for job in self.results):
            return None
        curves = (result.curves[RANDOM_OPPONENT] for result in self.results.values())
        return mean([sae([Checkpoint(0, *tally) for tally in curve], faulted=False) for curve in curves])

    def estimate(self, value: Callable[[Result], float]) -> Estimate:
        """An environment's seeds are averaged first, since they are not independent samples."""
        by_heat = defaultdict(list)
        for job, result in self.results.items():
            by_heat[job.heat].append(value(result))
        means = [mean(values) for values in by_heat.values()]
        return Estimate(mean(means), *interval(means))

    def standing(self, tally: Callable[[Result], Tally]) -> Standing:
        total = Tally.total(map(tally, self.results.values()))
        return Standing(total, self.estimate(lambda result: tally(result).wins / tally(result).games))

    def final(self, opponent: str) -> Standing:
        return self.standing(lambda result: result.final[opponent])

    def at(self, place: int, opponent: str) -> Standing:
        return self.standing(lambda result: result.curves[opponent][place])

    def searcher(self, opponent: str) -> Standing:
        return self.standing(lambda result: result.searcher[opponent])

    def certainty(self, place: int) -> Estimate:
        return self.estimate(lambda result: result.certainty[place])

    def curve(self, opponent: str = RANDOM_OPPONENT) -> list[Standing]:
        return [self.at(place, opponent) for place in range(len(self.plan.checkpoints))]


@dataclass(frozen=True)
class LimitShares:
    """How much of each limit an agent used, where 1 is all of it."""

    trial_clock: float
    pace: float
    game_clock: float
    memory: float


@dataclass(frozen=True)
class Summary:
    """`results` has an item for each of the plan's jobs."""

    agent: str
    plan: Plan
    results: Mapping[Job, Result]

    def rows(self) -> list[Row]:
        """One for each condition that was played, then the narrow bands, then all conditions."""
        played = dict.fromkeys(map(self.plan.condition, self.plan.environments))
        names = (
            sorted(played) if self.plan.is_open else {**{each.name: None for each in CONDITIONS}, **played}
        )
        groups = [*((name, [name]) for name in names), (NARROW, NARROW_CONDITIONS), (ALL, list(played))]
        rows = (self._row(name, group) for name, group in groups)
        return [row for row in rows if row.results]

    def _row(self, name: str, conditions: list[str]) -> Row:
        return self._of(name, lambda job: not job.told and self.plan.condition(job.heat) in conditions)

    def of_seed(self, seed: int) -> Row:
        return self._of(ALL, lambda job: not job.told and job.seed == seed)

    @property
    def told(self) -> Row:
        return self._of(ALL, lambda job: job.told)

    def over_seeds(self, opponent: str) -> Estimate:
        """The final win rate's mean and interval, with each seed as one sample."""
        rates = [self.of_seed(seed).final(opponent).win_rate.mean for seed in self.plan.seeds]
        return Estimate(mean(rates), *interval(rates))

    def _of(self, name: str, includes: Callable[[Job], bool]) -> Row:
        return Row(name, self.plan, {job: self.results[job] for job in self.plan.jobs if includes(job)})

    def shares(self, job: Job, limits: Limits) -> LimitShares:
        result, cells = self.results[job], self.plan.environments[job.heat].cells
        return LimitShares(
            trial_clock=result.clock_seconds / limits.trial_seconds,
            pace=result.clock_seconds / max(result.moves, 1) / limits.pace(cells),
            game_clock=result.longest_game_seconds / limits.pairing_seconds,
            memory=result.peak_memory_bytes / MIB / limits.memory_mib,
        )
