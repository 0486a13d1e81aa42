"""`arena benchmark`: plays what the folder lacks, and reports on all of it."""

import asyncio
import json
from dataclasses import replace
from pathlib import Path

from arena_cli.benchmark import tables
from arena_cli.benchmark.agent_code import code_for, python_for
from arena_cli.benchmark.folder import FIGURE, JSON, TABLES, Folder
from arena_cli.benchmark.troubles import warnings
from arena_cli.offline.trials import Setup, play_each
from arena_cli.output import print_json, say
from arena_client.limits import MAX_STDERR_KIB
from arena_client.play.faults import one_line
from arena_client.screen.bundle import AgentCode
from arena_grading.benchmark import results_file
from arena_grading.benchmark.figure import learning_curves
from arena_grading.benchmark.plan import Plan
from arena_grading.benchmark.protocol import play_job
from arena_grading.benchmark.summary import Summary
from arena_grading.play.seat import RemoteSeat
from arena_proto.v1.sandboxd_pb2 import Runtime


async def run_benchmark(
    agent: Path, code: AgentCode, plan: Plan, out: Path, *, sandbox: str | None, as_json: bool
) -> None:
    folder = Folder(out, plan)
    with folder.occupied():
        results = folder.results()

        missing = [job for job in plan.jobs if job not in results]

        async def play(seat: RemoteSeat, number: int, runtime: Runtime) -> None:
            job = missing[number]
            result, played = await play_job(seat, plan, job, runtime)
            folder.save(job, result, played)
            results[job] = result

        def saved() -> str:
            unit = "environments" if len(plan.jobs) == len(plan.environments) else "trials"
            return f"{out} has the results of {len(results)} of {len(plan.jobs)} {unit}"

        if results:
            say(f"{saved()}.")
        if missing:
            environments = {number: plan.environments[job.heat] for number, job in enumerate(missing)}
            limits = replace(plan.limits, stderr_kib=MAX_STDERR_KIB)
            setup = Setup(environments, limits, plan.seeds[0], sandbox, python_for(plan.packages))
            try:
                await play_each(
                    lambda number: code_for(missing[number], plan, code),
                    setup,
                    play,
                    done_before=len(results),
                )
            except asyncio.CancelledError:
                say(f"Stopped. {saved()}; the same command continues.")
                raise
        summary = Summary(one_line(agent.resolve().name), plan, results)
        data = results_file.as_json(summary)
        reports = {TABLES: tables.markdown(summary), JSON: json.dumps(data, indent=1)}
        if len(plan.checkpoints) > 1:
            reports[FIGURE] = learning_curves(summary)
        for name, text in reports.items():
            folder.write(name, text)
    if as_json:
        print_json(data)
    else:
        tables.print_tables(summary)
    say(f"Wrote {', '.join(reports)} in {out}.")
    for warning in warnings(summary):
        say(warning)
