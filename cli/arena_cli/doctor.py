"""Prints the doctor's report."""

from dataclasses import asdict
from pathlib import Path

from arena_cli.output import print_json, print_table, say
from arena_common.errors import ArenaError
from arena_ops.doctor.examination import Report, examine
from arena_ops.doctor.speed import REFERENCE_MS
from arena_ops.home import Home


async def run_doctor(path: Path, *, sandbox: str | None, as_json: bool) -> None:
    report = await examine(Home(path), sandbox, say)
    if as_json:
        cores = [asdict(core) | {"median_ms": core.median_ms, "spread": core.spread} for core in report.cores]
        print_json({"fit": not report.failed, **asdict(report), "cores": cores, "reference_ms": REFERENCE_MS})
    else:
        _print(report)
    if report.failed:
        raise ArenaError(f"This machine is not fit to grade. Failed: {', '.join(report.failed)}.")
    say("This machine is fit to grade.")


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
