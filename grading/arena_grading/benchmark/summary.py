"""What the environments' results add up to. The tables, the figure and results.json all show this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from arena_client.boards.presets import CONDITIONS
from arena_client.limits import GAMES_PER_CHECKPOINT, MIB, Limits, games_before
from arena_client.play.games import Tally
from arena_client.play.trial import mean
from arena_client.scoring.intervals import interval
from arena_common.net.messages import to_json
from arena_grading.benchmark.plan import Plan
from arena_grading.benchmark.protocol import Result
from arena_grading.scoring.intervals import wilson

ALL, NARROW = "All conditions", "Narrow bands"
NARROW_CONDITIONS = [condition.name for condition in CONDITIONS if condition.k in (0.6, 0.4)]
MIN_ENVIRONMENTS_FOR_T_INTERVAL = 10


@dataclass(frozen=True)
class Row:
    """The results of a group of environments, such as those of one condition."""

    condition: str
    plan: Plan
    results: Sequence[Result]

    @property
    def faults(self) -> int:
        return sum(result.fault is not None for result in self.results)

    @property
    def sae(self) -> float | None:
        return mean([result.trial.sae for result in self.results]) if self.plan.curve else None

    def final(self, opponent: str) -> Tally:
        return Tally.total(result.final[opponent] for result in self.results)

    def curve(self) -> list[tuple[int, Tally]]:
        """Each checkpoint's games of self-play, and its tally. A trial that faulted loses at all of them."""
        curves = [
            [Tally(losses=GAMES_PER_CHECKPOINT)] * len(self.plan.percents)
            if result.trial.fault
            else [Tally(point.wins, point.draws, point.losses) for point in result.trial.curve]
            for result in self.results
        ]
        return [
            (games_before(percent, self.plan.limits.budget), Tally.total(tallies))
            for percent, *tallies in zip(self.plan.percents, *curves, strict=True)
        ]


@dataclass(frozen=True)
class LimitShares:
    """How much of each limit an agent used, where 1 is all of it."""

    trial_clock: float
    pace: float
    game_clock: float
    memory: float


@dataclass(frozen=True)
class Summary:
    """`results` are by heat number, one for each of the plan's environments."""

    agent: str
    plan: Plan
    results: Mapping[int, Result]

    def rows(self) -> list[Row]:
        """One for each condition that was played, then the narrow bands, then all conditions."""
        heats: dict[str, list[int]] = {condition.name: [] for condition in CONDITIONS}
        for heat in self.plan.environments:
            heats.setdefault(self.plan.condition(heat), []).append(heat)
        narrow = [heat for name in NARROW_CONDITIONS for heat in heats[name]]
        groups = [*heats.items(), (NARROW, narrow), (ALL, list(self.plan.environments))]
        return [
            Row(name, self.plan, [self.results[heat] for heat in group]) for name, group in groups if group
        ]

    def shares(self, heat: int, limits: Limits) -> LimitShares:
        result, cells = self.results[heat], self.plan.environments[heat].cells
        trial = result.trial
        return LimitShares(
            trial_clock=trial.clock_seconds / limits.trial_seconds,
            pace=trial.clock_seconds / max(trial.moves, 1) / limits.pace(cells),
            game_clock=result.longest_game_seconds / limits.pairing_seconds,
            memory=(trial.peak_memory_bytes or 0) / MIB / limits.memory_mib,
        )

    def as_json(self) -> dict[str, Any]:
        plan = self.plan
        return {
            "agent": {"name": self.agent, "sha256": plan.agent_sha256, "packages": plan.packages},
            "arena_version": plan.release,
            "seed": plan.seed,
            "limits": plan.limits.as_dict(),
            "games": plan.games,
            "opponents": plan.opponents,
            "fresh": plan.fresh,
            "rows": [_row_json(row) for row in self.rows()],
            "environments": [_environment_json(self, heat) for heat in plan.environments],
        }


def _row_json(row: Row) -> dict[str, Any]:
    return {
        "condition": row.condition,
        "environments": len(row.results),
        "faults": row.faults,
        "final": {opponent: _final_json(row, opponent) for opponent in row.plan.opponents},
        **_learning_json(row),
    }


def _final_json(row: Row, opponent: str) -> dict[str, Any]:
    total = row.final(opponent)
    counts = {"win": total.wins, "draw": total.draws, "loss": total.losses}
    rates = [result.final[opponent].wins / result.final[opponent].games for result in row.results]
    enough = len(rates) >= MIN_ENVIRONMENTS_FOR_T_INTERVAL
    return {
        "games": total.games,
        **total._asdict(),
        **{f"{kind}_rate": count / total.games for kind, count in counts.items()},
        **{f"{kind}_interval": wilson(count, total.games) for kind, count in counts.items()},
        "win_interval_over_environments": interval(rates) if enough else None,
    }


def _learning_json(row: Row) -> dict[str, Any]:
    return {"curve": [{"games": games, **tally._asdict()} for games, tally in row.curve()], "sae": row.sae}


def _environment_json(summary: Summary, heat: int) -> dict[str, Any]:
    plan, result = summary.plan, summary.results[heat]
    return {
        **to_json(plan.environments[heat]),
        "condition": plan.condition(heat),
        "final": {
            opponent: {**tally._asdict(), "distinct_games": result.distinct_games[opponent]}
            for opponent, tally in result.final.items()
        },
        **_learning_json(Row(plan.condition(heat), plan, [result])),
        "fault": result.fault,
        "fault_detail": result.fault_detail,
        "illegal_moves": sum(result.illegal.values()),
        "illegal_by_cause": result.illegal,
        "first_illegal": result.first_illegal,
        "lost_on_time": result.lost_on_time,
        "moves": result.trial.moves,
        "clock_seconds": result.trial.clock_seconds,
        "cpu_seconds": result.trial.cpu_seconds,
        "share_of_limits": to_json(summary.shares(heat, plan.limits)),
        "share_of_default_limits": to_json(summary.shares(heat, Limits())),
        "runtime": result.runtime,
    }
