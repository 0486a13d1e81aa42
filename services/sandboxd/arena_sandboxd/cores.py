"""Who holds which core."""

import asyncio
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from arena_common.errors import ArenaError


@dataclass(eq=False)
class Claim:
    count: int
    urgent: bool
    cores: list[int] = field(default_factory=list)
    granted: asyncio.Event = field(default_factory=asyncio.Event)
    wanted: asyncio.Event = field(default_factory=asyncio.Event)


class CorePool:
    """Grants claims whole: urgent ones first, and otherwise in order of arrival."""

    def __init__(self, cores: Iterable[int]) -> None:
        self.cores = sorted(set(cores))
        self.free = list(self.cores)
        self.waiting: list[Claim] = []
        self._holding: list[Claim] = []

    @contextmanager
    def claim(self, count: int, *, urgent: bool = False) -> Iterator[Claim]:
        claim = Claim(min(count, len(self.cores)), urgent)
        self.waiting.append(claim)
        self.waiting.sort(key=lambda waiter: not waiter.urgent)
        self._deal()
        try:
            yield claim
        finally:
            (self._holding if claim.granted.is_set() else self.waiting).remove(claim)
            self.free = sorted(self.free + claim.cores)
            self._deal()

    def _deal(self) -> None:
        # Nobody passes the head of the queue, or small claims could starve a large one.
        while self.waiting and self.waiting[0].count <= len(self.free):
            claim = self.waiting.pop(0)
            claim.cores, self.free = self.free[: claim.count], self.free[claim.count :]
            self._holding.append(claim)
            claim.granted.set()
        self._ask_for_room()

    def _ask_for_room(self) -> None:
        coming = len(self.free) + sum(holder.count for holder in self._holding if holder.wanted.is_set())
        short = sum(waiter.count for waiter in self.waiting if waiter.urgent) - coming
        unasked = [holder for holder in self._holding if not holder.urgent and not holder.wanted.is_set()]
        unasked.sort(key=lambda holder: holder.count)
        while short > 0 and unasked:
            smallest_enough = next((holder for holder in unasked if holder.count >= short), unasked[-1])
            unasked.remove(smallest_enough)
            smallest_enough.wanted.set()
            short -= smallest_enough.count


def usable_cores(configured: list[int] | None) -> list[int]:
    can_pin = hasattr(os, "sched_getaffinity")
    available = sorted(os.sched_getaffinity(0) if can_pin else range(os.cpu_count() or 1))
    for core in configured or ():
        if core not in available:
            raise ArenaError(
                f"The setting cores names core {core}, which sandboxd can't use; choose from {available}."
            )
    return configured or available
