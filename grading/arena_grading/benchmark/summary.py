"""What the environments' results add up to. The tables and the figure are drawn from this JSON alone."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from arena_client.boards.presets import CONDITIONS
from arena_client.limits import GAMES_PER_CHECKPOINT, MIB, Limits, games_before
from arena_client.play.trial import mean
from arena_grading.benchmark.plan import Plan
from arena_grading.benchmark.protocol import Result, Tally
from arena_grading.scoring.intervals import interval, wilson

Summary = Mapping[str, Any]

ALL, NARROW = "All conditions", "Narrow bands"
NARROW_CONDITIONS = [condition.name for condition in CONDITIONS if condition.k in (0.6, 0.4)]
MIN_ENVIRONMENTS_FOR_STUDENT = 10


def summarise(agent: str, plan: Plan, results: Mapping[int, Result]) -> Summary:
    return {
        "agent": {"name": agent, "sha256": plan.agent_sha256, "packages": plan.packages},
        "arena_version": plan.release,
        "seed": plan.seed,
        "limits": plan.limits.as_dict(),
        "games": plan.games,
        "opponents": plan.opponents,
        "fresh": plan.fresh,
        "rows": [
            _row(name, plan, [results[heat] for heat in heats]) for name, heats in _groups(plan) if heats
        ],
        "environments": [_environment(plan, heat, results[heat]) for heat in plan.environments],
    }


def _groups(plan: Plan) -> list[tuple[str, list[int]]]:
    heats: dict[str, list[int]] = {condition.name: [] for condition in CONDITIONS}
    for heat in plan.environments:
        heats.setdefault(plan.condition(heat), []).append(heat)
    narrow = [heat for name in NARROW_CONDITIONS for heat in heats[name]]
    return [*heats.items(), (NARROW, narrow), (ALL, list(plan.environments))]


def _row(name: str, plan: Plan, results: Sequence[Result]) -> Summary:
    return {
        "condition": name,
        "environments": len(results),
        "faults": sum(result.fault is not None for result in results),
        "final": {
            opponent: _final([result.final[opponent] for result in results]) for opponent in plan.opponents
        },
        **_learning(plan, results),
    }


def _final(tallies: Sequence[Tally]) -> Summary:
    total = Tally.total(tallies)
    counts = {"win": total.wins, "draw": total.draws, "loss": total.losses}
    enough = len(tallies) >= MIN_ENVIRONMENTS_FOR_STUDENT
    return {
        "games": total.games,
        **asdict(total),
        **{f"{kind}_rate": count / total.games for kind, count in counts.items()},
        **{f"{kind}_interval": wilson(count, total.games) for kind, count in counts.items()},
        "win_interval_over_environments": (
            interval([tally.wins / tally.games for tally in tallies]) if enough else None
        ),
    }


def _learning(plan: Plan, results: Sequence[Result]) -> Summary:
    """As in the arena, a trial that did not finish loses at every checkpoint."""
    curves = [
        [Tally(losses=GAMES_PER_CHECKPOINT)] * len(plan.percents)
        if result.trial.fault
        else [Tally(point.wins, point.draws, point.losses) for point in result.trial.curve]
        for result in results
    ]
    return {
        "curve": [
            {"games": games_before(percent, plan.limits.budget), **asdict(Tally.total(tallies))}
            for percent, *tallies in zip(plan.percents, *curves, strict=True)
        ],
        "sae": mean([result.trial.sae for result in results]) if plan.curve else None,
    }


def _environment(plan: Plan, heat: int, result: Result) -> Summary:
    environment, trial = plan.environments[heat], result.trial
    return {
        **asdict(environment),
        "condition": plan.condition(heat),
        "final": {
            opponent: {**asdict(tally), "distinct_games": result.distinct_games[opponent]}
            for opponent, tally in result.final.items()
        },
        **_learning(plan, [result]),
        "fault": result.fault,
        "fault_detail": result.fault_detail,
        "illegal_moves": sum(result.illegal.values()),
        "illegal_by_cause": result.illegal,
        "first_illegal": result.first_illegal,
        "lost_on_time": result.lost_on_time,
        "moves": trial.moves,
        "clock_seconds": trial.clock_seconds,
        "cpu_seconds": trial.cpu_seconds,
        "share_of_limits": _shares(result, environment.cells, plan.limits),
        "share_of_default_limits": _shares(result, environment.cells, Limits()),
        "runtime": result.runtime,
    }


def _shares(result: Result, cells: int, limits: Limits) -> dict[str, float]:
    trial = result.trial
    return {
        "trial_clock": trial.clock_seconds / limits.trial_seconds,
        "pace": trial.clock_seconds / max(trial.moves, 1) / limits.pace(cells),
        "game_clock": result.longest_game_seconds / limits.pairing_seconds,
        "memory": (trial.peak_memory_bytes or 0) / MIB / limits.memory_mib,
    }
