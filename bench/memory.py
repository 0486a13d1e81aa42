"""What an arena's processes hold, in MB of a million bytes."""

import re
from contextlib import suppress
from pathlib import Path

import psutil

from arena_ops.serve import SERVICES
from bench.figures import Figure


def peak_memory(supervisor: psutil.Process, when: str) -> list[Figure]:
    """The most that each of its services has had resident since it started."""
    figures = []
    for child in supervisor.children():
        if (name := "".join(child.cmdline()[-1:])) in SERVICES:
            [kib] = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{child.pid}/status").read_text())
            most = 200 if name == "envd" else 150
            figures.append(
                Figure(f"Peak memory of {name}, {when}", "MB", int(kib) * 1024 / 1e6, at_most=most)
            )
    return figures


def held_by(supervisor: psutil.Process) -> float:
    """By all its descendants but the database, with shared pages counted once."""
    total = 0
    for process in supervisor.children(recursive=True):
        with suppress(psutil.Error):
            total += 0 if process.name() == "postgres" else process.memory_full_info().pss
    return total / 1e6
