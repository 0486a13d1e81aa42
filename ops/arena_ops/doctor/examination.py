"""Runs every check, in order."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from arena_client.limits import Limits
from arena_client.play.faults import Fault
from arena_common.errors import UsageError
from arena_common.settings import Settings
from arena_ops.doctor import machine
from arena_ops.doctor.misbehaviour import ARENA_FAILURES, Outcome, describe_failure, judge_set, play_set
from arena_ops.doctor.result import Check, Status
from arena_ops.doctor.rig import Rig, open_rig
from arena_ops.doctor.speed import CoreTiming, judge_noise, judge_speed, time_cores
from arena_ops.home import Home


@dataclass
class Report:
    checks: list[Check] = field(default_factory=list)
    agents: list[Outcome] = field(default_factory=list)
    cores: list[CoreTiming] = field(default_factory=list)

    @property
    def failed(self) -> list[str]:
        return [check.name for check in self.checks if check.status == Status.failed]


async def examine(home: Home, sandbox: str | None, say: Callable[[str], None]) -> Report:
    """`say` is told of each slow step as it begins."""
    if home.is_locked:
        raise UsageError(f"An arena is running in {home.path}, whose agents this would slow; stop it first.")
    settings = home.settings(sandbox=sandbox)
    free = {place: machine.free_bytes(place) for place in (home.path, Path(tempfile.gettempdir()))}
    report = Report([await machine.check_postgres(home, settings), machine.check_disk(free)])
    try:
        async with open_rig(settings) as rig:
            await _examine_grading(rig, home, settings, report, say)
    except (*ARENA_FAILURES, Fault) as error:
        report.checks.append(Check("grading", Status.failed, describe_failure(error)))
    return report


async def _examine_grading(
    rig: Rig, home: Home, settings: Settings, report: Report, say: Callable[[str], None]
) -> None:
    runtime = await rig.grader.runtime()
    report.checks += [
        machine.check_backend(runtime),
        machine.check_versions(runtime),
        machine.check_network(runtime, turned_on=settings.ladder_network),
    ]
    say("Timing every core ...")
    report.cores = await time_cores(rig.grader)
    limits = Limits().changed(settings.limits)
    report.checks += [judge_speed(report.cores, limits, home.path), judge_noise(report.cores)]
    say("Playing the agents that misbehave ...")
    async for outcome in play_set(rig):
        report.agents.append(outcome)
    report.checks.append(judge_set(report.agents))
