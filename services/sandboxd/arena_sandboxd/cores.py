"""Who holds which core."""

import asyncio
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

TURN_SECONDS = 2.0  # how far league rounds may get ahead of runs, or runs of them, on each core
PATIENCE_SECONDS = 1.0  # with a holder that was asked for its cores, before another is asked too
REVIEW_SECONDS = 0.1


@dataclass(eq=False)
class Claim:
    count: int
    urgent: bool
    league: bool
    cores: list[int] = field(default_factory=list)
    granted: asyncio.Event = field(default_factory=asyncio.Event)
    wanted: asyncio.Event = field(default_factory=asyncio.Event)
    asked_at: float = 0.0


class CorePool:
    """Grants claims whole: urgent ones first, then those of the side that has had less of the cores.

    The two sides are league rounds and everything else. Within a side, claims go in order of arrival.
    """

    def __init__(self, cores: Iterable[int], clock: Callable[[], float] = time.monotonic) -> None:
        self.cores = sorted(set(cores))
        self.free = list(self.cores)
        self.waiting: list[Claim] = []
        self._holding: list[Claim] = []
        self._clock = clock
        self._counted_at = clock()
        self._turn = TURN_SECONDS * len(self.cores)
        self._league_lead = 0.0  # in core-seconds
        self._next_review: asyncio.TimerHandle | None = None

    @contextmanager
    def claim(self, count: int, *, urgent: bool = False, league: bool = False) -> Iterator[Claim]:
        claim = Claim(min(count, len(self.cores)), urgent, league)
        self._count_time()
        self.waiting.append(claim)
        self.review()
        try:
            yield claim
        finally:
            self._count_time()
            (self._holding if claim.granted.is_set() else self.waiting).remove(claim)
            self.free = sorted(self.free + claim.cores)
            self.review()

    def review(self) -> None:
        """Grants what can be granted, and asks holders to make room. It repeats while anyone waits."""
        self._count_time()
        queue = sorted(self.waiting, key=self._precedence)
        # Nobody passes the head of the queue, or small claims could starve a large one.
        while queue and queue[0].count <= len(self.free):
            claim = queue.pop(0)
            claim.cores, self.free = self.free[: claim.count], self.free[claim.count :]
            self.waiting.remove(claim)
            self._holding.append(claim)
            claim.granted.set()
        self._ask_for_room()
        if self._next_review:
            self._next_review.cancel()
        if self.waiting:
            with suppress(RuntimeError):  # with no event loop, the caller reviews
                self._next_review = asyncio.get_running_loop().call_later(REVIEW_SECONDS, self.review)

    def _count_time(self) -> None:
        now = self._clock()
        seconds, self._counted_at = now - self._counted_at, now
        for holder in self._holding:
            if not holder.urgent:
                self._league_lead += seconds * holder.count * (1 if holder.league else -1)
        # A side owes only one turn for cores that the other had no use for.
        sides = {claim.league for claim in (*self._holding, *self.waiting) if not claim.urgent}
        if len(sides) < 2:
            self._league_lead = max(-self._turn, min(self._league_lead, self._turn))

    def _lead_of(self, claim: Claim) -> float:
        return self._league_lead if claim.league else -self._league_lead

    def _precedence(self, claim: Claim) -> float:
        return float("-inf") if claim.urgent else self._lead_of(claim)

    def _ask_for_room(self) -> None:
        ordinary = [holder for holder in self._holding if not holder.urgent]
        urgent = sum(waiter.count for waiter in self.waiting if waiter.urgent)
        self._ask(ordinary, urgent)
        overdue = sum(
            waiter.count
            for waiter in self.waiting
            if not waiter.urgent and self._lead_of(waiter) <= -self._turn
        )
        if overdue:
            self._ask([holder for holder in ordinary if self._lead_of(holder) > 0], urgent + overdue)

    def _ask(self, holders: list[Claim], needed: int) -> None:
        now = self._clock()
        leaving = [
            holder
            for holder in self._holding
            if holder.wanted.is_set() and now - holder.asked_at < PATIENCE_SECONDS
        ]
        short = needed - len(self.free) - sum(holder.count for holder in leaving)
        unasked = [holder for holder in holders if not holder.wanted.is_set()]
        unasked.sort(key=lambda holder: holder.count)
        while short > 0 and unasked:
            smallest_enough = next((holder for holder in unasked if holder.count >= short), unasked[-1])
            unasked.remove(smallest_enough)
            smallest_enough.asked_at = now
            smallest_enough.wanted.set()
            short -= smallest_enough.count
