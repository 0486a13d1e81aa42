"""Hands a heat's pairings to its cores.

Each agent meets its opponents in a fixed order. So an agent that uses seeded random numbers or remembers its
games plays the same games on any number of cores, unless the heat is played in blocks.
"""

import asyncio
from collections import deque
from collections.abc import Collection, Sequence

from arena_grading.play.pairings import Pair, UnplayedPairings


def _opponents(place: int, count: int) -> list[int]:
    """The opponents of `place` in round-robin order, by the circle method."""
    circle = count if count % 2 else count - 1
    if place == circle:  # with an even count, the last entrant plays whoever would have a bye
        return sorted(range(circle), key=lambda other: 2 * other % circle)
    others = ((number - place) % circle for number in range(circle))
    return [circle if other == place else other for other in others if other != place or circle < count]


class Schedule:
    def __init__(self, pairings: UnplayedPairings, entrants: Sequence[str], trained: Collection[str]) -> None:
        """`pairings` and `trained` are live views, and may shrink while the schedule is in use."""
        self._pairings = pairings
        self._trained = trained
        self._to_meet = {
            handle: deque(entrants[other] for other in _opponents(place, len(entrants)))
            for place, handle in enumerate(entrants)
            if handle in trained
        }
        self._idle = dict.fromkeys(self._to_meet)  # the longest idle first
        self._playing: set[str] = set()
        self._changed = asyncio.Event()

    def is_playing(self, handle: str) -> bool:
        return handle in self._playing

    async def has_more(self) -> bool:
        """Waits until a pairing can start, or none is left."""
        while not self._ready() and self._playing:
            self._changed.clear()
            await self._changed.wait()
        return self._ready() is not None

    def take(self) -> Pair | None:
        pair = self._ready()
        for handle in pair or ():
            self._to_meet[handle].popleft()
            del self._idle[handle]
            self._playing.add(handle)
        return pair

    def give_back(self, pair: Pair) -> None:
        self._playing.difference_update(pair)
        self._idle.update(dict.fromkeys(pair))
        self._changed.set()

    def _ready(self) -> Pair | None:
        for handle in self._idle:
            other = self._next_opponent(handle)
            if other in self._idle and self._next_opponent(other) == handle:
                return self._pairings.between(handle, other)
        return None

    def _next_opponent(self, handle: str) -> str | None:
        to_meet = self._to_meet[handle]
        while to_meet and handle in self._trained:
            if to_meet[0] in self._trained and self._pairings.between(handle, to_meet[0]):
                return to_meet[0]
            to_meet.popleft()
        return None
