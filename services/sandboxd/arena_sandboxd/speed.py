"""Which machine this is, and how fast it runs Python."""

import asyncio
import math
import socket
import time
from pathlib import Path

BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
REFERENCE_SECONDS = 530e-6  # a sample at its best, on the Intel Xeon of docs/operator/performance.md
SAMPLES = 10


def machine_id() -> str:
    """Not a name: containers on one machine have different ones, and a pod keeps its own when it moves."""
    try:
        return BOOT_ID.read_text().strip()
    except OSError:  # not Linux
        return socket.gethostname()


async def measure() -> float:
    """The best of samples so short that even a busy machine leaves one alone."""
    best = math.inf
    for _ in range(SAMPLES):
        best = min(best, _time_a_sample())
        await asyncio.sleep(0)
    return REFERENCE_SECONDS / best


def _time_a_sample() -> float:
    """By the wall clock. CPU time can come out too short on a virtual machine, and the best is kept."""
    began, bits, seen = time.perf_counter(), 1, {}
    for step in range(2500):
        bits = (bits << 7 ^ bits >> 9 ^ step) & 0xFFFF_FFFF_FFFF_FFFF
        seen[bits & 1023] = step
    return time.perf_counter() - began
