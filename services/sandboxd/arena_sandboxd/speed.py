"""Which machine this is, and how fast it runs Python."""

import asyncio
import math
import socket
import time
from pathlib import Path

BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
REFERENCE_SECONDS = 530e-6  # a sample at its best, on the Xeon of docs/contributor/measurements.md
SAMPLES = 10


def machine_id() -> str:
    """The boot id, since containers on one machine have different hostnames and a pod's moves with it."""
    try:
        return BOOT_ID.read_text().strip()
    except OSError:  # not Linux
        return socket.gethostname()


async def measure() -> float:
    """Takes the best of several samples, each short enough to run uninterrupted on a busy machine."""
    best = math.inf
    for _ in range(SAMPLES):
        best = min(best, _time_a_sample())
        await asyncio.sleep(0)
    return REFERENCE_SECONDS / best


def _time_a_sample() -> float:
    """Uses wall time: CPU time can read too low on a virtual machine, and `measure` keeps the minimum."""
    began, bits, seen = time.perf_counter(), 1, {}
    for step in range(2500):
        bits = (bits << 7 ^ bits >> 9 ^ step) & 0xFFFF_FFFF_FFFF_FFFF
        seen[bits & 1023] = step
    return time.perf_counter() - began
