"""Are the clocks fair? Run `python -m bench.fairness` on an idle Linux machine with two cores or more.

It uses the agents and loads of the tests, and the back end that they use.
"""

import asyncio
import statistics
import tempfile
import time
from pathlib import Path

import typer

from arena_cli.options import JsonOption
from arena_cli.output import print_json, print_table, say
from arena_ops.runner import quiet_grpc, run

SMOKE_TESTS = 3


async def on_a_busy_arena() -> dict[str, float]:
    from tests.support.play import fairness

    with tempfile.TemporaryDirectory() as home:
        async with fairness.short_arena(Path(home)) as arena:
            await fairness.entrant(arena, fairness.ENDLESS)
            idle = await fairness.half_pace_verdict(arena, trials=1)
            async with fairness.league_round(arena):
                waits = [await fairness.smoke_test_wait(arena) for _ in range(SMOKE_TESTS)]
                async with fairness.busy_site(arena):
                    busy = await fairness.half_pace_verdict(arena, trials=1)
    return {
        "Upload to its agent's first line in a league round, longest, s": max(waits),
        "Half-pace agent, share of its pace used, idle": idle.load,
        "Half-pace agent, share of its pace used, busy": busy.load,
        "Its clock, busy over idle": busy.load / idle.load,
    }


async def on_few_cores(count: int) -> dict[str, float]:
    from arena_common.settings import load_settings
    from arena_ops.temporary_grader import temporary_grader
    from arena_sandboxd.usable_cores import usable_cores
    from tests.support.agents import FIRST, agent
    from tests.support.machine.sandboxes import best_backend
    from tests.support.play import fairness

    async with temporary_grader(
        load_settings(sandbox=best_backend(), cores=usable_cores(None)[:count])
    ) as grader:
        heat = fairness.HeatInMemory(thinker=fairness.THINKER, quiet=FIRST, spinner=fairness.SPINNER)
        await heat.play(grader)
        async with fairness.cores_filled(grader, agent("time.sleep(0.2)")):
            await asyncio.sleep(0.5)  # into a game of about 7 s
            asked = time.perf_counter()
            async with grader.cores(1, urgent=True):
                wait = time.perf_counter() - asked

    def thinking(opponent: str) -> float:
        as_black, as_white = heat.pairings["thinker", opponent]
        return statistics.fmean([as_black.black_seconds, as_white.white_seconds])

    cores = f"{count} core{'s' * (count > 1)}"
    return {
        f"Clock against a spinner over clock against a quiet agent, {cores}": thinking("spinner")
        / thinking("quiet"),
        f"Wait for a core amid 7 s games, {cores}, s": wait,
    }


async def measure() -> dict[str, float]:
    say("Measuring; this takes about three minutes ...")
    return await on_a_busy_arena() | await on_few_cores(2) | await on_few_cores(1)


def main(as_json: JsonOption = False) -> None:
    figures = run(measure())
    if as_json:
        print_json(figures)
    else:
        print_table(["Figure", ">Value"], [[name, f"{value:.2f}"] for name, value in figures.items()])


if __name__ == "__main__":
    quiet_grpc()
    typer.run(main)
