"""Deadline night on two cores: how long honest uploads wait, and what the gateway and the registry hold."""

import asyncio
import os
import random
import statistics
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

from arena_cli.output import say
from arena_client.limits import MIB, Limits
from arena_common.errors import ArenaError
from arena_gateway.web.stalls import STALL_SECONDS
from bench.figures import Figure
from bench.memory import peak_memory
from tests.support import night
from tests.support.agents import FIRST, agent
from tests.support.arena import arena_up
from tests.support.data.uploads import zipped
from tests.support.play import fairness

TURNS = 5
STUDENTS, UPLOADS, ZIPS, SECONDS = 60, 70, 10, 60
STALLED, LARGE_BYTES = 20, 19 * MIB
HANGING_OR_SLOW = (
    night.SLEEPS_ON_IMPORT,
    night.SLEEPS_ON_IMPORT,
    night.SPINS_ON_IMPORT,
    night.SLEEPS_IN_ACT,
    agent(prepare="time.sleep(20)"),
)


@asynccontextmanager
async def two_core_arena() -> AsyncIterator[Any]:
    """Its services keep to the two cores too."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:2])
    try:
        with tempfile.TemporaryDirectory() as home:
            async with arena_up(Path(home), Limits().budget) as arena:
                yield arena
    finally:
        os.sched_setaffinity(0, cores)


async def wait_of(student: Any, content: str | bytes = FIRST, filename: str = "agent.py") -> float:
    """From an honest upload's first byte to its verdict."""
    sent = time.perf_counter()
    reply = await student.upload(content, filename)
    while reply.status in (200, 201) and reply["status"] == "testing":
        await asyncio.sleep(max(0.05, (time.perf_counter() - sent) / 20))  # a crowd must not add much load
        reply = await student.get(f"submissions/{reply['id']}")
    if reply["status"] != "passed":
        raise ArenaError(f"an honest upload did not pass: {reply.text[:1000]}")
    return time.perf_counter() - sent


async def waits_in_turn(student: Any) -> list[float]:
    return [await wait_of(student) for _ in range(TURNS)]


async def beside_one_student() -> Figure:
    async with two_core_arena() as arena:
        honest, other = await arena.student(), await arena.student()
        await wait_of(honest)  # warms up
        alone = statistics.median(await waits_in_turn(honest))
        for _ in range(4):
            await other.upload(night.SLEEPS_ON_IMPORT)
        longest = max(await waits_in_turn(honest))
    what = "An upload beside one student's four that hang, at worst; alone"
    return Figure.cost(what, "s", [longest], [alone], at_most=5)


async def the_rush(arena: Any) -> list[float]:
    """The honest uploads' waits. All come at even gaps, in an order that is the same in every run."""
    students = [await arena.student() for _ in range(STUDENTS)]
    hanging, honest = students[: len(HANGING_OR_SLOW)], students[len(HANGING_OR_SLOW) :]
    large = zipped({"agent.py": FIRST, "weights.bin": os.urandom(LARGE_BYTES)})
    files = [(large, "agent.zip")] * ZIPS + [(FIRST, "agent.py")] * (UPLOADS - ZIPS - len(hanging))
    uploads = [student.upload(source) for student, source in zip(hanging, HANGING_OR_SLOW, strict=True)]
    uploads += [wait_of(honest[number % len(honest)], *file) for number, file in enumerate(files)]
    random.Random(0).shuffle(uploads)

    async def in_its_place(number: int) -> Any:
        await asyncio.sleep(number * SECONDS / UPLOADS)
        return await uploads[number]

    results = await asyncio.gather(*map(in_its_place, range(UPLOADS)))
    return [result for result in results if isinstance(result, float)]


async def the_night() -> list[Figure]:
    async with two_core_arena() as arena, AsyncExitStack() as stack:
        first = await arena.student()
        await wait_of(first)
        alone = statistics.median(await waits_in_turn(first))
        await fairness.entrant(arena, fairness.ENDLESS)
        await stack.enter_async_context(fairness.league_round(arena))
        stalled = []
        for _ in range(STALLED):
            token = (await arena.student()).token
            reader, writer = await stack.enter_async_context(night.open_upload(arena.url, token, 20 * MIB))
            writer.write(bytes(LARGE_BYTES))
            await writer.drain()
            stalled.append(asyncio.create_task(reader.read()))
        waits = await the_rush(arena)
        say(f"Honest waits: median {statistics.median(waits):.1f} s, longest {max(waits):.1f} s.")
        _, still_open = await asyncio.wait(stalled, timeout=STALL_SECONDS)
        p95 = statistics.quantiles(waits, n=20, method="inclusive")[-1]
        memory = peak_memory(arena.process, "on deadline night")
        return [
            Figure.cost(
                "Honest waits on deadline night, p95; one upload alone", "s", [p95], [alone], at_most=30
            ),
            Figure("Stalled uploads that were left open", "", len(still_open), at_most=0),
            *(figure for figure in memory if "gateway" in figure.what or "registry" in figure.what),
        ]


async def measure() -> list[Figure]:
    return [await beside_one_student(), *await the_night()]
