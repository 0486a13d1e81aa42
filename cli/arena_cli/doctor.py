"""Runs every check, and prints what came of them."""

import fcntl
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path

from arena_cli.output import print_json, print_table, say
from arena_client.limits import Limits
from arena_client.play.faults import Fault
from arena_common.errors import ArenaError, UsageError
from arena_common.settings import Settings
from arena_ops.doctor import machine
from arena_ops.doctor.checks import Check, Status
from arena_ops.doctor.misbehaviour import ARENA_FAILURES, Outcome, describe_failure, judge_set, play_set
from arena_ops.doctor.rig import Rig, open_rig
from arena_ops.doctor.speed import REFERENCE_MS, CoreTiming, judge_noise, judge_speed, time_cores
from arena_ops.home import Home


@dataclass
class Report:
    checks: list[Check] = field(default_factory=list)
    agents: list[Outcome] = field(default_factory=list)
    cores: list[CoreTiming] = field(default_factory=list)


async def examine(path: Path, *, sandbox: str | None, as_json: bool) -> None:
    home = Home(path)
    _refuse_a_running_arena(home)
    settings = home.settings(sandbox=sandbox)
    free = {place: machine.free_bytes(place) for place in (home.path, Path(tempfile.gettempdir()))}
    report = Report([await machine.check_postgres(home, settings), machine.check_disk(free)])
    try:
        async with open_rig(settings) as rig:
            await _examine_grading(rig, home, settings, report)
    except (*ARENA_FAILURES, Fault) as error:
        report.checks.append(Check("grading", Status.failed, describe_failure(error)))
    failed = [check.name for check in report.checks if check.status == Status.failed]
    if as_json:
        cores = [asdict(core) | {"median_ms": core.median_ms, "spread": core.spread} for core in report.cores]
        print_json({"fit": not failed, **asdict(report), "cores": cores, "reference_ms": REFERENCE_MS})
    else:
        _print(report)
    if failed:
        raise ArenaError(f"This machine is not fit to grade. Failed: {', '.join(failed)}.")
    say("This machine is fit to grade.")


async def _examine_grading(rig: Rig, home: Home, settings: Settings, report: Report) -> None:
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


def _refuse_a_running_arena(home: Home) -> None:
    """By its lock, since an arena that was killed still has its run folder."""
    if home.lock.is_file():
        with home.lock.open() as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                raise UsageError(
                    f"An arena is running in {home.path}, whose agents this would slow; stop it first."
                ) from None


def _print(report: Report) -> None:
    if report.agents:
        print_table(
            ["Agent", "Verdict", ">Seconds", ""],
            (
                [each.agent, each.verdict, f"{each.seconds:.1f}", "WRONG" if each.problems else "ok"]
                for each in report.agents
            ),
        )
        print()
    if report.cores:
        print_table(
            [">Core", ">ms a move", ">Spread", ">Waiting"],
            (
                [each.core, f"{each.median_ms:.2f}", f"{each.spread:.2f}", f"{each.waiting:.0%}"]
                for each in report.cores
            ),
        )
        print()
    for check in report.checks:
        print(f"{check.status:<8} {check.name:<9} {check.message}", flush=True)
