"""How fast and how steady each core is, by the referee's own clock."""

import asyncio
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from arena_cli.doctor import workload
from arena_cli.doctor.checks import Check, Status
from arena_client import bundle
from arena_client.limits import Limits
from arena_client.presets import preset
from arena_scheduler.worker.grader import Grader

REFERENCE_MS = 2.0  # a move of the workload, on the machine that docs/doctor.md describes
SAMPLES = 40

# Students are told to stay under half the pace. The first two together stay within that margin.
MOST_SLOWDOWN = 1.5
MOST_SPREAD = 1.3
MOST_WAITING = 0.15


@dataclass(frozen=True)
class CoreTiming:
    """A sample is one game's mean time a move. `waiting` is the share of its clock that was not CPU time."""

    core: int
    samples_ms: list[float]
    waiting: float

    @property
    def median_ms(self) -> float:
        return statistics.median(self.samples_ms)

    @property
    def spread(self) -> float:
        deciles = statistics.quantiles(self.samples_ms, n=10, method="inclusive")
        return deciles[-1] / deciles[0]


async def time_cores(grader: Grader) -> list[CoreTiming]:
    """All at once, as in a round, so that cores that share hardware show it."""
    count = (await grader.runtime()).cores
    ready = asyncio.Barrier(count)
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(_time_a_core(grader, ready)) for _ in range(count)]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return sorted((task.result() for task in tasks), key=lambda timing: timing.core)


def judge_speed(timings: Sequence[CoreTiming], reference_ms: float = REFERENCE_MS) -> Check:
    slowest = max(timings, key=lambda timing: timing.median_ms)
    slowdown = slowest.median_ms / reference_ms
    figures = (
        f"The slowest core, {slowest.core}, takes {slowest.median_ms:.2f} ms a move, "
        f"{slowdown:.2f} times the reference of {reference_ms:g} ms."
    )
    if slowdown <= MOST_SLOWDOWN:
        return Check("speed", Status.ok, figures)
    return Check(
        "speed",
        Status.failed,
        f"This machine is too slow for the clocks. {figures} The most is {MOST_SLOWDOWN:g}. "
        "Stop other work, or grade on a faster machine.",
    )


def judge_noise(timings: Sequence[CoreTiming]) -> Check:
    unsteadiest = max(timings, key=lambda timing: timing.spread)
    busiest = max(timings, key=lambda timing: timing.waiting)
    medians = [timing.median_ms for timing in timings]
    unevenness = max(medians) / min(medians)
    measures = {
        f"slow games take {unsteadiest.spread:.2f} times as long as fast ones on core {unsteadiest.core} "
        f"(at most {MOST_SPREAD:g})": unsteadiest.spread > MOST_SPREAD,
        f"an agent waits for core {busiest.core} during {busiest.waiting:.0%} of its clock "
        f"(at most {MOST_WAITING:.0%})": busiest.waiting > MOST_WAITING,
        f"the slowest core takes {unevenness:.2f} times as long as the fastest "
        f"(at most {MOST_SPREAD:g})": unevenness > MOST_SPREAD,
    }
    if too_much := [words for words, exceeded in measures.items() if exceeded]:
        return Check(
            "noise",
            Status.failed,
            f"This machine is too noisy for the clocks: {'; '.join(too_much)}. "
            "Stop other work, or name only quiet cores of one kind in the setting cores.",
        )
    return Check("noise", Status.ok, f"Steady: {'; '.join(measures)}.")


async def _time_a_core(grader: Grader, ready: asyncio.Barrier) -> CoreTiming:
    code = bundle.Code(bundle.pack({"workload.py": Path(workload.__file__).read_bytes()}), "workload.py")
    async with grader.cores(1) as core, grader.seat(code, preset(5), Limits(), core) as seat:
        await seat.prepare()
        await ready.wait()
        samples = []
        for _ in range(SAMPLES):
            before = seat.usage
            await seat.self_play(1)
            seconds, moves = seat.usage.seconds - before.seconds, seat.usage.moves - before.moves
            samples.append(round(1000 * seconds / moves, 4))
        await seat.freeze()
        await ready.wait()  # removing a sandbox would disturb the cores that are still being timed
        cpu_seconds = float((await seat.sandbox.stop()).stderr.head.split()[-1])
        return CoreTiming(core.numbers[0], samples, round(max(0, 1 - cpu_seconds / seat.usage.seconds), 4))
