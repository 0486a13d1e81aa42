"""How many league heats a worker plays at once, and how much memory each of them gets."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field

# Heats that use less than this share of the cores for this long are waiting for a few slow agents.
BUSY_SHARE, WATCH_SECONDS = 0.75, 10
GROWTH = 1.25  # headroom for agents whose memory grows during their games


def heats_at_once(cores: int, entrants: int) -> int:
    """One, so that the class is in memory only once, unless a heat has too few games to fill the cores."""
    return max(1, math.ceil(cores / max(1, entrants // 2)))


def heats_that_fit(memory: float, heat_memory: float) -> float:
    return memory // (GROWTH * heat_memory) if heat_memory and math.isfinite(memory) else math.inf


@dataclass(eq=False)
class Slot:
    cores: int
    memory_bytes: float  # the worker's total for league heats
    entrants: int
    agent_limit_bytes: float
    # The heat's estimated memory. Infinite (unknown) until its last entrant has begun its trial.
    needs_bytes: Callable[[], float] = lambda: math.inf
    sharers: int = 1  # the most heats that have played at once during this one
    admitted: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def room_bytes(self) -> float:
        return self.memory_bytes / self.sharers


class HeatSlots:
    """Admits heats in order: as many as `heats_at_once`, and more while cores and memory are spare."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._slots: list[Slot] = []
        self._clock = clock
        self._cores_in_use = 0
        self._watch_again()

    def limit(self) -> int:
        """How many heats the worker should hold now."""
        playing = [slot for slot in self._slots if slot.admitted.is_set()]
        usual = min(map(self._usual, self._slots), default=1)
        return max(usual, len(playing) + 1) if self._has_spare(playing) else usual

    @asynccontextmanager
    async def take(self, slot: Slot) -> AsyncIterator[None]:
        self._slots.append(slot)
        try:
            while not self._admit(slot):
                with suppress(TimeoutError):
                    await asyncio.wait_for(slot.admitted.wait(), WATCH_SECONDS / 10)
            yield
        finally:
            self._slots.remove(slot)
            for waiting in self._slots:
                self._admit(waiting)

    @contextmanager
    def using_cores(self, count: int = 1) -> Iterator[None]:
        """Counts cores as used even while a heat waits for them, since they are not spare then."""
        self._count_use(count)
        try:
            yield
        finally:
            self._count_use(-count)

    def _usual(self, slot: Slot) -> int:
        """How many heats fill the cores and fit in memory. Unmeasured agents count at their memory limit."""
        measured = min(each.needs_bytes() for each in self._slots if each.entrants == slot.entrants)
        fitting = heats_that_fit(slot.memory_bytes, min(measured, slot.entrants * slot.agent_limit_bytes))
        return int(max(1, min(heats_at_once(slot.cores, slot.entrants), fitting)))

    def _admit(self, slot: Slot) -> bool:
        ahead = self._slots[: self._slots.index(slot)]
        if slot.admitted.is_set() or not all(each.admitted.is_set() for each in ahead):
            return slot.admitted.is_set()
        is_usual = all(len(ahead) < self._usual(each) for each in (*ahead, slot))
        if is_usual or (self._has_spare(ahead) and slot.entrants <= max(each.entrants for each in ahead)):
            for each in (*ahead, slot):
                each.sharers = max(each.sharers, len(ahead) + 1)
            slot.admitted.set()
            self._watch_again()
        return slot.admitted.is_set()

    def _has_spare(self, playing: list[Slot]) -> bool:
        """Whether there are idle cores, and enough memory for one more heat like those playing."""
        if not playing:
            return False
        self._count_use(0)
        if (seconds := self._counted_at - self._watched_since) >= WATCH_SECONDS:
            self._watch_again(were_idle=self._core_seconds < BUSY_SHARE * playing[0].cores * seconds)
        return self._were_idle and all(
            len(playing) < min(slot.cores, heats_that_fit(slot.memory_bytes, slot.needs_bytes()))
            for slot in playing
        )

    def _watch_again(self, were_idle: bool = False) -> None:
        self._watched_since = self._counted_at = self._clock()
        self._core_seconds, self._were_idle = 0.0, were_idle

    def _count_use(self, change: int) -> None:
        now = self._clock()
        self._core_seconds += self._cores_in_use * (now - self._counted_at)
        self._counted_at = now
        self._cores_in_use += change
