"""Shares the agents' cores between smoke tests, league rounds and scored runs."""

import asyncio
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

TURN_SECONDS = 2.0  # how far league rounds or other work may get ahead, per core
PATIENCE_SECONDS = 1.0  # how long a holder has to give up its cores before another is asked too
REVIEW_SECONDS = 0.1


@dataclass(eq=False)
class Claim:
    count: int
    urgent: bool
    league: bool
    slow_seconds: float | None = None  # time used so far by a smoke test that overran its turn
    cores: list[int] = field(default_factory=list)
    granted: asyncio.Event = field(default_factory=asyncio.Event)
    wanted: asyncio.Event = field(default_factory=asyncio.Event)
    asked_at: float = 0.0
    held_since: float = 0.0

    @property
    def slow(self) -> bool:
        return self.slow_seconds is not None

    @property
    def ordinary(self) -> bool:
        return not self.urgent and not self.slow


class CorePool:
    """Grants claims whole: urgent ones first, then those of the side that has had less of the cores.

    The two sides are league rounds and everything else. Within a side, claims go in order of arrival.

    A smoke test is urgent until it overruns its turn, and is then slow. Slow claims are on neither side, and
    share at most half the cores. They come right after urgent ones, but after one has held a core for some
    time they come last for the same time, so they also get at most half the time.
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
        self._max_slow = max(1, len(self.cores) // 2)
        self._slow_last_until = self._counted_at
        self._next_review: asyncio.TimerHandle | None = None

    @contextmanager
    def claim(
        self, count: int, *, urgent: bool = False, league: bool = False, slow_seconds: float | None = None
    ) -> Iterator[Claim]:
        claim = Claim(min(count, len(self.cores)), urgent, league, slow_seconds)
        self._count_time()
        self.waiting.append(claim)
        self.review()
        try:
            yield claim
        finally:
            self._count_time()
            (self._holding if claim.granted.is_set() else self.waiting).remove(claim)
            self.free = sorted(self.free + claim.cores)
            if claim.slow and claim.cores:
                now = self._clock()
                self._slow_last_until = max(self._slow_last_until, now + (now - claim.held_since))
            self.review()

    def mark_slow(self, core: int) -> None:
        for holder in self._holding:
            if core in holder.cores and holder.urgent:
                holder.urgent, holder.slow_seconds, holder.held_since = False, 0.0, self._clock()
        self.review()

    def review(self) -> None:
        """Grants what it can, and asks holders to release cores. Reschedules itself while any claim waits."""
        self._count_time()
        # Nobody passes the head of the queue, or small claims could starve a large one.
        while (queue := self._queue()) and queue[0].count <= len(self.free):
            claim = queue[0]
            claim.held_since = self._clock()
            claim.cores, self.free = self.free[: claim.count], self.free[claim.count :]
            self.waiting.remove(claim)
            self._holding.append(claim)
            claim.granted.set()
        self._ask_for_room(queue)
        if self._next_review:
            self._next_review.cancel()
        if self.waiting:
            with suppress(RuntimeError):  # with no event loop, the caller must call `review`
                self._next_review = asyncio.get_running_loop().call_later(REVIEW_SECONDS, self.review)

    def _count_time(self) -> None:
        now = self._clock()
        seconds, self._counted_at = now - self._counted_at, now
        for holder in self._holding:
            if holder.ordinary:
                self._league_lead += seconds * holder.count * (1 if holder.league else -1)
        # While only one side wants cores, its lead is capped at one turn, so it is not starved later.
        sides = {claim.league for claim in (*self._holding, *self.waiting) if claim.ordinary}
        if len(sides) < 2:
            self._league_lead = max(-self._turn, min(self._league_lead, self._turn))

    def _lead_of(self, claim: Claim) -> float:
        return self._league_lead if claim.league else -self._league_lead

    def _slow_holders(self) -> list[Claim]:
        return sorted((holder for holder in self._holding if holder.slow), key=lambda each: each.held_since)

    def _queue(self) -> list[Claim]:
        """Waiting claims by priority, without those that can't start until a slow holder leaves."""
        slow_held = min(len(self._slow_holders()), self._max_slow)
        urgent = [waiter for waiter in self.waiting if waiter.urgent]
        slow = sorted((each for each in self.waiting if each.slow), key=lambda each: each.slow_seconds or 0)
        slow = slow[: self._max_slow - slow_held]
        ordinary = [
            waiter
            for waiter in self.waiting
            if waiter.ordinary and waiter.count <= len(self.cores) - slow_held
        ]
        ordinary.sort(key=self._lead_of)
        return urgent + (ordinary + slow if self._slow_come_last() else slow + ordinary)

    def _slow_come_last(self) -> bool:
        return self._clock() < self._slow_last_until

    def _ask_for_room(self, queue: list[Claim]) -> None:
        ordinary = [holder for holder in self._holding if holder.ordinary]
        slow = self._slow_holders()
        if queue:
            self._ask(slow[self._max_slow :], len(self.cores))
        # Ask heats first: they only pause, but a slow smoke test may have to restart its board.
        pressing = sum(waiter.count for waiter in queue if waiter.urgent)
        self._ask(ordinary, pressing)
        self._ask(slow, pressing)
        if not self._slow_come_last():
            pressing += sum(waiter.count for waiter in queue if waiter.slow)
            self._ask(ordinary, pressing)
        overdue = sum(
            waiter.count for waiter in queue if waiter.ordinary and self._lead_of(waiter) <= -self._turn
        )
        if overdue:
            self._ask([holder for holder in ordinary if self._lead_of(holder) > 0], pressing + overdue)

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
