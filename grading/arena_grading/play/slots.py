"""How many league heats a worker plays at once, and how much memory each of them gets."""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


def heats_at_once(cores: int, entrants: int) -> int:
    """One, so that the class is in memory once, unless its games are too few to fill the cores."""
    return max(1, math.ceil(cores / max(1, entrants // 2)))


def heat_memory_mib(league_memory_mib: float, cores: int, entrants: int) -> float:
    """What one heat's trained agents may hold while they wait for their games."""
    return league_memory_mib / heats_at_once(cores, entrants)


class HeatSlots:
    """Admits heats in order of arrival. Those of different rounds may allow different numbers at once."""

    def __init__(self) -> None:
        self._heats: dict[asyncio.Event, int] = {}

    @property
    def limit(self) -> int:
        return min(self._heats.values(), default=1)

    @asynccontextmanager
    async def take(self, at_once: int) -> AsyncIterator[None]:
        admitted = asyncio.Event()
        self._heats[admitted] = at_once
        try:
            self._admit()
            await admitted.wait()
            yield
        finally:
            del self._heats[admitted]
            self._admit()

    def _admit(self) -> None:
        allowed = math.inf
        for ahead, (admitted, at_once) in enumerate(self._heats.items()):
            allowed = min(allowed, at_once)
            if ahead < allowed:
                admitted.set()
