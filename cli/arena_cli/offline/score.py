"""`arena score`: trials through envd and sandboxd alone."""

from pathlib import Path

from arena_cli.offline.trials import Setup, play_each, screened_code
from arena_cli.output import print_fields, print_score
from arena_client.play.random_mover import key_for_seed
from arena_client.play.trial import run_trial
from arena_common.net.messages import to_dict
from arena_grading.play.seat import RemoteSeat
from arena_grading.scoring.scores import TrialResult, score
from arena_proto.v1.sandboxd_pb2 import Runtime


async def score_agent(agent: Path, setup: Setup, *, as_json: bool) -> None:
    results: dict[int, TrialResult] = {}

    async def play(seat: RemoteSeat, heat: int, runtime: Runtime) -> None:
        trial = await run_trial(seat, setup.limits.budget, key_for_seed(setup.seed), heat)
        results[heat] = TrialResult.of(trial, await seat.sandbox.stop())

    code = screened_code(agent, setup.limits)
    await play_each(lambda heat: code, setup, play)
    report = score({environment: results[heat] for heat, environment in setup.environments.items()})
    if as_json:
        print_fields(
            report,
            environments=[to_dict(each) | {"fault": each.fault or None} for each in report.environments],
        )
    else:
        print_score(report)
