"""`arena score`: trials through envd and sandboxd alone."""

import asyncio
from collections.abc import Mapping, Sequence
from pathlib import Path

import grpc

from arena_cli.arena import describe_runtime
from arena_cli.home import checked_settings
from arena_cli.local_grader import local_grader
from arena_cli.output import print_json, print_score, progress, say
from arena_client import env_dir
from arena_client.bundle import Code
from arena_client.environment import Environment
from arena_client.faults import printable
from arena_client.findings import REJECTED
from arena_client.limits import Limits
from arena_client.presets import PRESETS, preset
from arena_client.random_mover import key_for_seed
from arena_client.trial import run_trial
from arena_client.upload import screen_path
from arena_common.errors import ArenaError, UsageError
from arena_common.messages import to_dict
from arena_scheduler.scores import TrialResult, score
from arena_scheduler.worker.errors import Interrupted
from arena_scheduler.worker.grader import Grader


def choose_environments(presets: Sequence[int], folder: Path | None) -> dict[int, Environment]:
    """By heat number. A preset's is its own number, so it gets the same games in any company."""
    try:
        chosen = {number: preset(number) for number in presets}
    except ValueError as error:
        raise UsageError(str(error)) from error
    if folder is not None:
        if not folder.is_dir():
            raise UsageError(
                f"{folder} is not a folder; give --env-dir the folder that holds the metadata.json files."
            )
        try:
            own = env_dir.scan(folder)
        except ValueError as error:
            raise ArenaError(str(error)) from error
        if shared := {each.id for each in own} & {each.id for each in chosen.values()}:
            raise ArenaError(f"The id {min(shared)} in {folder} is also a preset's; change it.")
        chosen |= dict(enumerate(own, start=len(PRESETS)))
    return chosen or dict(enumerate(PRESETS))


def choose_limits(assignments: Sequence[str], budget: int | None) -> Limits:
    changes: dict[str, object] = dict(checked_settings().limits)
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise UsageError(f"--limit takes NAME=VALUE, such as trial_seconds=600, not {assignment!r}.")
        changes[name.strip()] = value
    if budget is not None:
        changes["budget"] = budget
    try:
        return Limits().changed(changes)
    except ValueError as error:
        raise UsageError(str(error)) from error


async def score_agent(
    agent: Path,
    environments: Mapping[int, Environment],
    limits: Limits,
    *,
    seed: int,
    sandbox: str | None,
    as_json: bool,
) -> None:
    code = _screened(agent, limits)
    settings = checked_settings(sandbox=sandbox and str(sandbox), ladder_network=False)
    async with local_grader(settings) as grader:
        say(describe_runtime(await grader.runtime()))
        results = await _play_all(grader, code, environments, limits, key_for_seed(seed))
    report = to_dict(score(results))
    for trial in report["environments"]:
        trial.setdefault("fault", None)
    if as_json:
        print_json(report)
    else:
        print_score(report)


def _screened(agent: Path, limits: Limits) -> Code:
    if not agent.exists():
        raise UsageError(f"{agent} does not exist; give the path of a .py file, a zip or a folder.")
    screened = screen_path(agent, limits)
    if screened.code is None:
        raise ArenaError(
            "\n".join(str(finding) for finding in screened.findings if finding.severity == REJECTED)
        )
    for finding in screened.findings:
        say(f"{finding.severity.capitalize()}: {finding}")
    return screened.code


async def _play_all(
    grader: Grader, code: Code, environments: Mapping[int, Environment], limits: Limits, key: bytes
) -> dict[str, TrialResult]:
    results: dict[str, TrialResult] = {}
    troubles: set[str] = set()

    async def play(heat: int, environment: Environment) -> None:
        async with grader.cores(1) as core, grader.seat(code, environment, limits, core) as seat:
            trial = await run_trial(seat, limits.budget, key, heat)
            results[environment.id] = TrialResult.of(trial, await seat.sandbox.stop())
        # It is the caller's own agent, so there is no embargo on what it said.
        trouble = str(trial.fault or printable(trial.usage.first_illegal))
        if trouble and trouble not in troubles:
            troubles.add(trouble)
            say(f"{environment.id}: {trouble}")
        show(len(results), len(environments))

    with progress("Trials") as show:
        show(0, len(environments))
        try:
            async with asyncio.TaskGroup() as trials:
                for heat, environment in environments.items():
                    trials.create_task(play(heat, environment))
        except ExceptionGroup as errors:
            raise _explained(errors.exceptions[0]) from None
    return {environment.id: results[environment.id] for environment in environments.values()}


def _explained(error: Exception) -> Exception:
    if isinstance(error, (grpc.aio.AioRpcError, Interrupted)):
        cause = error.details() if isinstance(error, grpc.aio.AioRpcError) else error
        return ArenaError(
            f"Scoring failed through no fault of the agent ({cause}); try again, or another --sandbox."
        )
    return error
