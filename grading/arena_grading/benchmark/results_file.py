"""A summary as results.json. docs/researcher/benchmark.md describes the fields."""

from typing import Any

from arena_client.boards.open_set import VERSION
from arena_client.limits import Limits
from arena_client.play.trial import RANDOM_OPPONENT
from arena_common.net.messages import to_json
from arena_grading.benchmark.plan import Job
from arena_grading.benchmark.references import SEARCHER
from arena_grading.benchmark.summary import Row, Standing, Summary
from arena_grading.scoring.intervals import wilson

MIN_ENVIRONMENTS_FOR_T_INTERVAL = 10


def as_json(summary: Summary) -> dict[str, Any]:
    plan = summary.plan
    return {
        "agent": {"name": summary.agent, "sha256": plan.agent_sha256, "packages": plan.packages},
        "arena_version": plan.release,
        "suite": VERSION if plan.is_open else plan.suite,
        "seed": plan.seeds[0],
        "seeds": [
            {"seed": seed, "final": _finals(summary.of_seed(seed)), "sae": summary.of_seed(seed).sae}
            for seed in plan.seeds
        ],
        "limits": plan.limits.as_dict(),
        "games": plan.games,
        "opponents": plan.opponents,
        "fresh": plan.fresh,
        "rows": [_row(row) for row in summary.rows()],
        "references": _references(summary),
        "environments": [_job(summary, job) for job in plan.jobs if not job.told],
    }


def _row(row: Row) -> dict[str, Any]:
    return {
        "condition": row.condition,
        "environments": row.environments,
        "faults": row.faults,
        "final": _finals(row),
        **_learning(row),
        "curves": {
            opponent: [
                {"trained": trained, **_standing(row, standing)}
                for trained, standing in zip(row.plan.checkpoints, row.curve(opponent), strict=True)
            ]
            for opponent in row.plan.checkpoint_opponents
        },
    }


def _finals(row: Row) -> dict[str, Any]:
    return {opponent: _standing(row, row.final(opponent)) for opponent in row.plan.opponents}


def _standing(row: Row, standing: Standing) -> dict[str, Any]:
    total, (_, *interval) = standing
    counts = {"win": total.wins, "draw": total.draws, "loss": total.losses}
    return {
        "games": total.games,
        **total._asdict(),
        **{f"{kind}_rate": count / total.games for kind, count in counts.items()},
        **{f"{kind}_interval": wilson(count, total.games) for kind, count in counts.items()},
        "win_interval_over_environments": (
            interval if row.environments >= MIN_ENVIRONMENTS_FOR_T_INTERVAL else None
        ),
    }


def _learning(row: Row) -> dict[str, Any]:
    points = zip(row.plan.checkpoints, row.curve(RANDOM_OPPONENT), strict=True)
    return {"curve": [{"games": games, **each.tally._asdict()} for games, each in points], "sae": row.sae}


def _references(summary: Summary) -> dict[str, Any]:
    plan, everything, told = summary.plan, summary.rows()[-1], summary.told
    found: dict[str, Any] = {}
    if plan.is_open:
        found["certainty"] = [
            {"trained": trained, **everything.certainty(place)._asdict()}
            for place, trained in enumerate(plan.checkpoints)
        ]
        found[SEARCHER] = {
            name: _standing(everything, everything.searcher(name)) for name in plan.checkpoint_opponents
        }
    if plan.tell:
        found["told"] = {name: _standing(told, told.at(0, name)) for name in plan.checkpoint_opponents}
    return found


def _job(summary: Summary, job: Job) -> dict[str, Any]:
    plan, result = summary.plan, summary.results[job]
    return {
        **to_json(plan.environments[job.heat]),
        "condition": plan.condition(job.heat),
        "seed": job.seed,
        "files": job.name,
        "final": {
            opponent: {**tally._asdict(), "distinct_games": result.distinct_games[opponent]}
            for opponent, tally in result.final.items()
        },
        **_learning(Row(plan.condition(job.heat), plan, {job: result})),
        "certainty": result.certainty,
        "fault": result.fault,
        "fault_detail": result.fault_detail,
        "illegal_moves": sum(result.illegal.values()),
        "illegal_by_cause": result.illegal,
        "first_illegal": result.first_illegal,
        "lost_on_time": result.lost_on_time,
        "moves": result.moves,
        "clock_seconds": result.clock_seconds,
        "cpu_seconds": result.cpu_seconds,
        "share_of_limits": to_json(summary.shares(job, plan.limits)),
        "share_of_default_limits": to_json(summary.shares(job, Limits())),
        "runtime": result.runtime,
    }
