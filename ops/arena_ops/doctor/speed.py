"""How fast and how steady each core is, by the referee's own clock."""

import asyncio
import math
import shlex
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from arena_client.boards.presets import preset
from arena_client.limits import Limits
from arena_client.screen import bundle
from arena_grading.play.grader import Grader
from arena_ops.doctor import workload
from arena_ops.doctor.result import Check, Status

REFERENCE_MS = 2.0  # a move of the workload, on the machine that docs/operator/doctor.md describes
SAMPLES = 40
MAX_TIMINGS = 4

# Students are told to stay under half the pace, so a factor of two is all the margin that they have.
NOTABLE_SLOWDOWN = 1.5
NOTABLE_UNEVENNESS, MAX_UNEVENNESS = 1.3, 2.0
NOTABLE_SPREAD = 2.0
MAX_WAITING = 0.3  # beyond this, an agent at 70% of the pace runs out of time

TIME_LIMITS = ("act_soft_seconds", "call_hard_seconds", "start_seconds", "trial_seconds", "pairing_seconds")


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
    def cpu_ms(self) -> float:
        """The median without waits, which higher limits are not the fix for."""
        return self.median_ms * (1 - self.waiting)

    @property
    def best_ms(self) -> float:
        """The core's speed outside any slow spell."""
        return min(self.samples_ms)

    @property
    def spread(self) -> float:
        deciles = statistics.quantiles(self.samples_ms, n=10, method="inclusive")
        return deciles[-1] / deciles[0]


async def time_cores(grader: Grader) -> list[CoreTiming]:
    """Cores that seem to differ are timed for longer, to let a slow spell pass."""
    timings = await _time_every_core(grader)
    for _ in range(MAX_TIMINGS - 1):
        if _unevenness(timings) <= NOTABLE_UNEVENNESS:
            break
        timings = [
            CoreTiming(old.core, old.samples_ms + new.samples_ms, max(old.waiting, new.waiting))
            for old, new in zip(timings, await _time_every_core(grader), strict=True)
        ]
    return timings


async def _time_every_core(grader: Grader) -> list[CoreTiming]:
    """All at once, as in a round, so that cores that share hardware show it."""
    count = (await grader.runtime()).cores
    ready = asyncio.Barrier(count)
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(_time_a_core(grader, ready)) for _ in range(count)]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return sorted((task.result() for task in tasks), key=lambda timing: timing.core)


def judge_speed(
    timings: Sequence[CoreTiming], limits: Limits, home: Path, reference_ms: float = REFERENCE_MS
) -> Check:
    """Never fails, since a slow machine is slow for everyone. `limits` are the home's."""
    slowest = max(timings, key=lambda timing: timing.cpu_ms)
    slowdown = slowest.cpu_ms / reference_ms
    figures = (
        f"The slowest core, {slowest.core}, takes {slowest.cpu_ms:.2f} ms of CPU time a move, "
        f"{slowdown:.2f} times the reference of {reference_ms:g} ms."
    )
    if slowdown <= NOTABLE_SLOWDOWN:
        return Check("speed", Status.ok, figures)
    factor = math.ceil(round(10 * slowdown, 6)) / 10
    needed = {name: round(factor * Limits().as_dict()[name], 1) for name in TIME_LIMITS}
    raises = [f"{name}={seconds:g}" for name, seconds in needed.items() if limits.as_dict()[name] < seconds]
    if not raises:
        return Check("speed", Status.ok, f"{figures} The time limits already make up for that.")
    command = ["arena", "admin", "--home", str(home), "settings", "set", *raises]
    return Check(
        "speed",
        Status.warning,
        f"{figures} That is the same for everyone. To give agents what the default limits give them at the "
        f"reference speed, start the arena and run: {shlex.join(command)}",
    )


def judge_noise(timings: Sequence[CoreTiming]) -> Check:
    """Fails only for what the clock can't subtract and playing again can't make up for."""
    slowest = max(timings, key=lambda timing: timing.best_ms)
    busiest = max(timings, key=lambda timing: timing.waiting)
    unsteadiest = max(timings, key=lambda timing: timing.spread)
    unevenness = _unevenness(timings)
    uneven = f"At its best, core {slowest.core} takes {unevenness:.2f} times as long as the fastest core."
    waiting = f"On core {busiest.core}, {busiest.waiting:.0%} of an agent's clock was not its own CPU time."
    spread = (
        f"On core {unsteadiest.core}, slow games take {unsteadiest.spread:.2f} times as long as fast ones."
    )
    fastest_ms = min(timing.best_ms for timing in timings)
    fast = [timing.core for timing in timings if timing.best_ms <= NOTABLE_UNEVENNESS * fastest_ms]
    fix = f"put `cores = {fast}` in arena.toml."
    failures, warnings = [], []
    if busiest.waiting > MAX_WAITING:
        failures.append(
            f"{waiting} The most is {MAX_WAITING:.0%}: agents are paying for waits that this machine doesn't "
            "report. Stop other work, lift any CPU quota on the arena, or grade on another machine."
        )
    if unevenness > MAX_UNEVENNESS:
        failures.append(f"{uneven} The most is {MAX_UNEVENNESS:g}. To grade on the fast cores only, {fix}")
    elif unevenness > NOTABLE_UNEVENNESS:
        warnings.append(f"{uneven} That may be a long slow spell. If it shows every time, {fix}")
    if unsteadiest.spread > NOTABLE_SPREAD:
        warnings.append(f"{spread} What is lost on time in a slow spell is played again, which takes longer.")
    if failures or warnings:
        return Check("noise", Status.failed if failures else Status.warning, " ".join(failures + warnings))
    return Check("noise", Status.ok, f"{uneven} {waiting} {spread}")


def _unevenness(timings: Sequence[CoreTiming]) -> float:
    best = [timing.best_ms for timing in timings]
    return max(best) / min(best)


async def _time_a_core(grader: Grader, ready: asyncio.Barrier) -> CoreTiming:
    code = bundle.AgentCode(bundle.pack({"workload.py": Path(workload.__file__).read_bytes()}), "workload.py")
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
