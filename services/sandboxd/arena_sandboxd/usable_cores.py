"""Which of the machine's CPUs agents get."""

import os
from collections.abc import Iterable
from pathlib import Path

from arena_common.errors import ArenaError

CPU_FOLDER = Path("/sys/devices/system/cpu")
LEAGUE_GAME_CORES = 2
SMALL_MACHINE_CORES = 4  # up to here, giving up a core would cost too much of the machine


def usable_cores(configured: list[int] | None) -> list[int]:
    can_pin = hasattr(os, "sched_getaffinity")
    available = sorted(os.sched_getaffinity(0) if can_pin else range(os.cpu_count() or 1))
    for core in configured or ():
        if core not in available:
            raise ArenaError(
                f"The setting cores names core {core}, which sandboxd can't use; choose from {available}."
            )
    return configured or _default_cores(available)


def _default_cores(available: list[int]) -> list[int]:
    """Two threads of one physical core slow each other, and no clock can subtract that."""
    cores = _one_thread_of_each_core(available)
    if len(cores) < LEAGUE_GAME_CORES:
        # On one CPU every league move needs a pause and a resume, which costs far more than sharing a core.
        return available[:LEAGUE_GAME_CORES]
    # The services get the first core, which usually handles the most interrupts too.
    return cores[1:] if len(cores) > SMALL_MACHINE_CORES else cores


def _one_thread_of_each_core(cpus: Iterable[int]) -> list[int]:
    first_threads: dict[str, int] = {}
    for cpu in cpus:
        first_threads.setdefault(_siblings(cpu), cpu)
    return list(first_threads.values())


def _siblings(cpu: int) -> str:
    """The same text for all threads of a core. Where the system doesn't say, each CPU is a core."""
    try:
        listed = (CPU_FOLDER / f"cpu{cpu}" / "topology" / "thread_siblings_list").read_text().strip()
    except OSError:
        listed = ""
    return listed or str(cpu)
