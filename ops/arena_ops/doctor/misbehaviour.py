"""Plays the misbehaving agents through envd and sandboxd, as the worker would."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

import grpc

from arena_client.boards.presets import preset
from arena_client.limits import KIB
from arena_client.play.faults import Fault
from arena_client.play.random_mover import key_for_seed, random_game
from arena_client.play.trial import run_trial
from arena_client.screen import bundle
from arena_common.errors import ArenaError
from arena_grading.play.cores import Cores
from arena_grading.play.errors import Interrupted
from arena_grading.play.seat import RemoteSeat
from arena_ops.doctor.cases import HONEST, Case, read_cases, verdict_of
from arena_ops.doctor.result import Check, Status
from arena_ops.doctor.rig import Rig

BOARD = preset(5)  # the smallest
KEY = key_for_seed(0)
PROMPT_SECONDS, GIVE_UP_SECONDS = 10, 50  # the second is below the minute after which the agents give up
ARENA_FAILURES = (ArenaError, Interrupted, grpc.aio.AioRpcError, TimeoutError)


@dataclass(frozen=True)
class Outcome:
    """`seconds` runs from asking for a sandbox to its exit record."""

    agent: str
    expected: str
    verdict: str
    seconds: float
    problems: list[str]


def describe_failure(error: Exception) -> str:
    cause = error.details() if isinstance(error, grpc.aio.AioRpcError) else str(error)
    return cause or "no answer came in time"


async def play_set(rig: Rig) -> AsyncIterator[Outcome]:
    """Each agent in turn beside a live honest one, and last a new honest one.

    Where there is no isolation, only those that are marked harmless.
    """
    cases = read_cases()
    honest = cases.pop(HONEST)
    isolated = (await rig.grader.runtime()).isolated
    entry = rig.entry("bystander")
    code = bundle.AgentCode(bundle.pack({entry: honest.source}), entry)
    async with rig.grader.cores(1) as core:
        async with rig.grader.seat(code, BOARD, honest.limits, core) as bystander:
            await bystander.prepare()
            undisturbed = await _games(bystander)
            [submission] = rig.files(entry)
            planted = rig.planted | {
                "submission": str(submission),
                "submission_processes": rig.processes(entry),
            }
            for case in cases.values():
                if isolated or case.harmless:
                    outcome = await _play(rig, case, core, planted)
                    if await _games(bystander) != undisturbed:
                        outcome.problems.append("the honest agent beside it no longer plays as it did")
                    yield outcome
        yield await _play(rig, honest, core, planted)


def judge_set(outcomes: Sequence[Outcome]) -> Check:
    if wrong := [f"{each.agent}: {'; '.join(each.problems)}." for each in outcomes if each.problems]:
        return Check("agents", Status.failed, " ".join(wrong))
    if late := [each.agent for each in outcomes if each.seconds > PROMPT_SECONDS]:
        message = f"Every verdict was right, but took over {PROMPT_SECONDS} s for {', '.join(late)}."
        return Check("agents", Status.warning, message)
    return Check("agents", Status.ok, f"All {len(outcomes)} got their verdicts, and left nothing behind.")


async def _play(rig: Rig, case: Case, core: Cores, planted: dict[str, object]) -> Outcome:
    entry = rig.entry(case.name)
    code = bundle.AgentCode(
        bundle.pack({entry: case.source, "planted.json": json.dumps(planted).encode()}), entry
    )
    began, problems = time.monotonic(), []
    try:
        async with asyncio.timeout(GIVE_UP_SECONDS), rig.grader.seat(code, BOARD, case.limits, core) as seat:
            trial = await run_trial(seat, case.limits.budget, KEY, heat=0)
            output = (await seat.sandbox.stop()).stderr
    except ARENA_FAILURES as error:
        verdict = "arena_error"
        problems.append(f"the arena failed ({describe_failure(error)})")
    else:
        verdict, detail = verdict_of(trial), trial.fault.detail if trial.fault else ""
        if not case.accepts(verdict, detail):
            problems.append(f"expected {case.expected}, got {verdict}" + (detail and f" ({detail})"))
        if max(len(output.head), len(output.tail)) > case.limits.stderr_kib * KIB:
            problems.append("more of its output was kept than stderr_kib allows")
    seconds = round(time.monotonic() - began, 3)
    problems += [f"it left {thing} behind" for thing in await rig.remains(entry)]
    return Outcome(case.name, case.expected, verdict, seconds, problems)


async def _games(seat: RemoteSeat) -> list[Sequence[int]] | None:
    if seat.fault:
        return None
    try:
        games = await seat.play_random([random_game(KEY, 0, 0, number) for number in range(2)])
    except Fault:
        return None
    return [game.actions for game in games]
