"""Tells the student when other programs were using the machine."""

from __future__ import annotations

import time

from arena_client.offline.clock import Load

BUSY_SHARE = 0.25
PROBE_SECONDS = 0.2  # Windows counts CPU time in steps of 16 ms


def show_if_busy(load: Load) -> None:
    if load.wall:
        share = load.excused / load.wall
        if share > BUSY_SHARE:
            print(
                f"The machine was busy: {share:.0%} of the time in the agent's calls went to other programs. "
                "As on the grader, that time was not charged."
            )
    elif share_lost_by_a_probe() > BUSY_SHARE:
        print(
            "The machine is busy, and this system doesn't say how long the agent waited for a core, so its "
            "times may be too high. The grader doesn't charge such waits. Close other programs and try again."
        )


def share_lost_by_a_probe() -> float:
    """Keeps a core busy for a moment, and returns the share of that time that other programs took."""
    started, cpu = time.perf_counter(), time.process_time()
    while (wall := time.perf_counter() - started) < PROBE_SECONDS:
        pass
    return 1 - (time.process_time() - cpu) / wall
