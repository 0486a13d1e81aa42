"""A whole scored run on two cores, beside the work that it can't do without."""

import asyncio
import json
import os
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from arena_client import preset
from arena_client.limits import Limits
from arena_common.errors import ArenaError
from arena_grading.play.grader import Grader, open_grader
from bench.figures import Figure
from bench.peers.floor import AGENT, CODE, Floor, bare_pipes
from tests.support.arena import arena_up

RUNS = 5


def two_cores() -> list[int]:
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        raise ArenaError("it needs two cores.")
    return cores[:2]


async def scored_run(student: Any, submission: Any) -> tuple[float, Any]:
    """The seconds from the request to the result, and the score."""
    started = time.perf_counter()
    path = f"rounds/{await student.start_run(submission)}"
    while (result := await student.get(path))["status"] in ("queued", "running"):
        left = result["progress"]["heats"] - result["progress"]["heats_done"]
        await asyncio.sleep(1 if left > 6 else 0.1)  # looking often would take time from the agents
    assert result["status"] == "finished", result.text
    return time.perf_counter() - started, result["score"]


async def start_seconds(grader: Grader) -> float:
    """Until the agent is ready for its first move."""
    async with grader.cores(1) as core:
        started = time.perf_counter()
        async with grader.seat(CODE, preset(0), Limits(), core) as seat:
            await seat.prepare()
            return time.perf_counter() - started


async def on_each_core(floors: list[Floor]) -> float:
    return statistics.mean(await asyncio.gather(*(asyncio.to_thread(floor, 100_000) for floor in floors)))


def larger_board(core: int) -> Figure:
    """The floor is taken on 8x8, and most of a run's moves are on larger boards."""
    with bare_pipes(core, 4) as large, bare_pipes(core) as small:
        turns = [(1e6 * large(20_000), 1e6 * small(20_000)) for _ in range(15)]
    on_large, on_small = zip(*turns, strict=True)
    return Figure.cost("A move on bare pipes, 12x10; 8x8", "us", on_large, on_small)


async def measure() -> list[Figure]:
    cores, taken, least = two_cores(), [], []
    with tempfile.TemporaryDirectory() as home, ExitStack() as stack:
        floors = [stack.enter_context(bare_pipes(core)) for core in cores]
        async with (
            arena_up(
                Path(home), Limits().budget, ARENA_CORES=json.dumps(cores), ARENA_RUNS_PER_WEEK=str(RUNS)
            ) as arena,
            open_grader(arena.settings) as grader,
        ):
            student = await arena.student()
            submission = await student.submit(AGENT.read_bytes())
            for _ in range(RUNS):
                start = statistics.median([await start_seconds(grader) for _ in range(5)])
                before = await on_each_core(floors)
                seconds, score = await scored_run(student, submission)
                floor = (before + await on_each_core(floors)) / 2
                trials = score["environments"]
                taken.append(seconds)
                least.append(
                    (sum(trial["moves"] for trial in trials) * floor + len(trials) * start) / len(cores)
                )
    return [
        Figure.cost("A scored run; its moves on bare pipes and its starts", "s", taken, least, at_most=1.2),
        larger_board(cores[0]),
    ]
