"""`arena score`: trials through envd and sandboxd alone."""

from collections.abc import Mapping
from pathlib import Path

from arena_cli.offline.trials import play_each, screened_code
from arena_cli.output import print_fields, print_score
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.play.random_mover import key_for_seed
from arena_client.play.trial import run_trial
from arena_common.messages import to_dict
from arena_grading.play.seat import RemoteSeat
from arena_grading.scoring.scores import TrialResult, score
from arena_proto.v1.sandboxd_pb2 import Runtime


async def score_agent(
    agent: Path,
    environments: Mapping[int, Environment],
    limits: Limits,
    *,
    seed: int,
    sandbox: str | None,
    as_json: bool,
) -> None:
    results: dict[int, TrialResult] = {}

    async def play(seat: RemoteSeat, heat: int, runtime: Runtime) -> None:
        trial = await run_trial(seat, limits.budget, key_for_seed(seed), heat)
        results[heat] = TrialResult.of(trial, await seat.sandbox.stop())

    await play_each(screened_code(agent, limits), environments, limits, sandbox, play)
    report = score({environment: results[heat] for heat, environment in environments.items()})
    if as_json:
        print_fields(
            report,
            environments=[to_dict(each) | {"fault": each.fault or None} for each in report.environments],
        )
    else:
        print_score(report)
