"""`arena benchmark`: plays what the folder lacks, and reports on all of it."""

import asyncio
import json
from pathlib import Path

from arena_cli.benchmark import tables
from arena_cli.benchmark.agent_code import with_packages
from arena_cli.benchmark.folder import FIGURE, JSON, TABLES, Folder
from arena_cli.offline.trials import Setup, play_each
from arena_cli.output import print_json, say
from arena_client.play.faults import one_line
from arena_client.screen.bundle import AgentCode
from arena_grading.benchmark.figure import learning_curves
from arena_grading.benchmark.plan import Plan
from arena_grading.benchmark.protocol import play_environment
from arena_grading.benchmark.summary import Summary
from arena_grading.play.seat import RemoteSeat
from arena_proto.v1.sandboxd_pb2 import Runtime


async def run_benchmark(
    agent: Path, code: AgentCode, plan: Plan, out: Path, *, sandbox: str | None, as_json: bool
) -> None:
    folder = Folder(out, plan)
    with folder.occupied():
        results = folder.results()

        async def play(seat: RemoteSeat, heat: int, runtime: Runtime) -> None:
            result = await play_environment(seat, plan, heat, runtime)
            folder.save(heat, result)
            results[heat] = result

        def saved() -> str:
            return f"{out} has the results of {len(results)} of {len(plan.environments)} environments"

        if results:
            say(f"{saved()}.")
        if missing := {heat: each for heat, each in plan.environments.items() if heat not in results}:
            code = with_packages(code, plan.packages)
            setup = Setup(missing, plan.limits, plan.seed, sandbox)
            try:
                await play_each(code, setup, play, done_before=len(results))
            except asyncio.CancelledError:
                say(f"Stopped. {saved()}; the same command continues.")
                raise
        summary = Summary(one_line(agent.resolve().name), plan, results)
        reports = {TABLES: tables.markdown(summary), JSON: json.dumps(summary.as_json(), indent=1)}
        if plan.curve:
            reports[FIGURE] = learning_curves(summary)
        for name, text in reports.items():
            folder.write(name, text)
    if as_json:
        print_json(summary.as_json())
    else:
        tables.print_tables(summary)
    say(f"Wrote {', '.join(reports)} in {out}.")
    for warning in tables.warnings(summary):
        say(warning)
