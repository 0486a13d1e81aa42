"""Times an agent's calls on this machine by the same rule as the grader.

A call is charged its wall time, less the time that the agent and the referee waited for a core and the time
that a hypervisor took. It is never charged less than the CPU time of all the agent's threads and children.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from arena_client.offline.counters import Counters, Counts

SHORT_CALL_SECONDS = 0.00025  # nothing is taken off a shorter call, as on the grader
MAX_UNREAD_SECONDS = 0.01  # short calls share a reading of the counters, which costs more than they do
MAX_CPU_LAG_SECONDS = 0.02  # how late the system may count CPU time


@dataclass
class Load:
    """Totals over the calls whose waits could be measured. `excused` is wall time that was not charged.

    `peak_memory` is the most bytes that any one agent's process held, or 0 where that can't be measured.
    """

    wall: float = 0.0
    excused: float = 0.0
    peak_memory: int = 0


class CallClock:
    """Times one agent's calls, one at a time, from one thread. With no `counters` it charges wall time."""

    def __init__(self, counters: Counters | None, load: Load) -> None:
        self._counters = counters
        self._load = load
        self._before = self._counts = Counts()
        self._referee_before = self._referee = 0.0
        self._started = self._wall = self._read_at = 0.0
        self._answered_at = time.perf_counter()
        # Time that was charged before the system counted it as CPU time, and must not be charged again.
        self._prepaid = 0.0

    def start(self) -> None:
        if self._counters:
            if self._counts.runnable or time.perf_counter() - self._read_at > MAX_UNREAD_SECONDS:
                self._read_counts(self._counters)
                # Waits that happened between calls are not taken off this call.
                waited = self._counts.waited
                if self._counts.runnable:  # it has waited since its reply, which is counted once it runs
                    waited += time.perf_counter() - self._answered_at
                self._before = self._before._replace(waited=waited, stolen=self._counts.stolen)
            self._referee_before = self._counters.referee_waited()
        self._started = time.perf_counter()

    def sent(self, has_reply: Callable[[], bool]) -> None:
        """Sending often costs the referee its core. That wait is excused only if it delayed the reply."""
        if self._counters:
            waited = self._counters.referee_waited()
            if not has_reply():
                self._referee_before = waited

    def read(self) -> float:
        """The charge for this call so far."""
        self._wall = time.perf_counter() - self._started
        is_long = self._wall > SHORT_CALL_SECONDS
        if self._counters and is_long:
            self._referee = self._counters.referee_waited()
            self._read_counts(self._counters)
        cpu, others_cpu, waited, stolen, _ = (new - old for new, old in zip(self._counts, self._before))
        excused = 0.0
        if is_long:
            # Waiting behind the agent's own threads and children stays on its clock.
            excused = max(0.0, waited - max(0.0, others_cpu)) + stolen
            excused += max(0.0, self._referee - self._referee_before)
        return max(self._wall - excused, cpu - self._prepaid, 0.0)

    def stop(self) -> float:
        """The charge for the whole call."""
        charge = self.read()
        cpu = self._counts.cpu - self._before.cpu
        self._prepaid = min(self._prepaid + charge - cpu, MAX_CPU_LAG_SECONDS)
        self._before = self._counts
        self._answered_at = self._started + self._wall
        if self._counters:
            self._load.wall += self._wall
            self._load.excused += self._wall - charge
        return charge

    def _read_counts(self, counters: Counters) -> None:
        self._read_at = time.perf_counter()
        with suppress(OSError):  # the agent's process has gone, which the wire will show
            counts = counters.agent()
            # The count dips when a child's time passes to its parent, in whole ticks.
            self._counts = counts._replace(cpu=max(counts.cpu, self._counts.cpu))
