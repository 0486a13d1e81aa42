"""Plays one heat on all the cores: every trial, and then every pairing. Stored results are not played again.

If the trained agents don't all fit in the heat's share of memory or in the run folder, the heat plays in
blocks. The agents that fit stay loaded as a block. Each remaining agent is trained, plays the block, and is
evicted. The evicted agents are then retrained to form the next block.
"""

import asyncio
import math
import statistics
from collections import deque
from collections.abc import Callable, Coroutine, Sequence
from functools import partial
from typing import Any

from arena_client.limits import MIB
from arena_grading.play.cores import Cores
from arena_grading.play.errors import NoRoom
from arena_grading.play.grader import Grader
from arena_grading.play.league_games import LeagueGames
from arena_grading.play.ledger import Entrant, Ledger
from arena_grading.play.pairings import UnplayedPairings
from arena_grading.play.schedule import Schedule
from arena_grading.play.slots import HeatSlots, Slot
from arena_grading.play.trained_agents import Download, TrainedAgents


class Heat:
    def __init__(self, ledger: Ledger, grader: Grader, download: Download) -> None:
        self._ledger = ledger
        self._grader = grader
        self._trained = TrainedAgents(ledger, grader, download)
        self._seats = self._trained.seats
        # A scored run's heats don't wait for each other.
        self._slots = grader.heat_slots if ledger.uses_league_cores else HeatSlots()
        self._untrained: deque[Entrant] = deque()
        self._in_training = 0
        self._block_is_full = False
        self._largest_block: int | None = None  # known once the run folder has filled

    async def play(self) -> None:
        entrants = await self._ledger.entrants()
        self._handles = [entrant.handle for entrant in entrants]  # not sorted, which would reveal aliases
        self._pairings = UnplayedPairings(await self._ledger.unplayed_pairs(entrants))
        self._games = LeagueGames(self._ledger, self._trained, self._pairings)
        runtime = await self._grader.runtime()
        self._cores = min(runtime.cores, len(entrants))
        self._slot = Slot(
            runtime.cores,
            runtime.league_memory_mib * MIB,
            len(entrants),
            self._ledger.limits.memory_mib * MIB,
            self._needs_bytes,
        )
        # The last entrants are retrained most often and so risk most faults. Alternate the order to be fair.
        order = reversed(entrants) if self._ledger.position % 2 else entrants
        waiting = sorted(order, key=lambda entrant: entrant.has_trial)
        async with self._slots.take(self._slot), self._trained:
            while waiting := [entrant for entrant in waiting if self._is_needed(entrant)]:
                self._untrained = deque(waiting)
                await self._play_block(self._untrained)

    def _is_needed(self, entrant: Entrant) -> bool:
        return self._trained.owes_a_trial(entrant) or self._pairings.has_games(entrant.handle)

    def _needs_bytes(self) -> float:
        """Estimated memory for all entrants, even if the heat resumed with only some or has evicted some."""
        sizes = self._trained.known_sizes + self._in_training * [self._ledger.limits.memory_mib * MIB]
        if self._untrained or self._block_is_full or not sizes:
            return math.inf
        return statistics.fmean(sizes) * len(self._handles)

    def _is_overfull(self) -> bool:
        too_many = self._largest_block is not None and len(self._seats) > self._largest_block
        return too_many or (len(self._seats) > 1 and self._trained.memory_bytes > self._slot.room_bytes)

    async def _play_block(self, queue: deque[Entrant]) -> None:
        self._block_is_full, self._largest_block = False, None  # the run folder may have room again
        self._trials_at_once = self._cores
        while queue:
            await _run_concurrently(
                self._trials_at_once * [partial(self._train, queue, self._trials_at_once == 1)]
            )
            if self._is_overfull():
                self._block_is_full = True
                await self._play_pairings()
                await self._evict(lambda handle: not self._pairings.has_games(handle))
        await self._play_pairings()
        await self._evict(lambda _: True)

    async def _train(self, queue: deque[Entrant], is_alone: bool) -> None:
        while queue and not self._is_overfull():
            entrant = queue.popleft()
            handle = entrant.handle
            has_games = (
                self._pairings.has_games_with(handle, self._seats)
                if self._block_is_full
                else self._pairings.has_games(handle)
            )
            if not (has_games or self._trained.owes_a_trial(entrant)):
                continue
            self._in_training += 1
            try:
                with self._slots.using_cores():
                    trial = await self._trained.train(entrant, keep=has_games)
                if trial.fault:
                    self._pairings.withdraw(handle)
            except NoRoom:
                # Retry in this block, since a later block could run out of room in the same way.
                queue.appendleft(entrant)
                if not is_alone:  # concurrent trials may have used the space
                    self._trials_at_once = 1
                    return
                if len(self._seats) < 2:
                    raise
                self._largest_block = len(self._seats) - 1
            finally:
                self._in_training -= 1

    async def _play_pairings(self) -> None:
        schedule = Schedule(self._pairings, self._handles, self._seats)
        cores_each = 1 if all(seat.sandbox.can_share_a_core for seat in self._seats.values()) else 2

        async def play() -> None:
            while await schedule.has_more():
                with self._slots.using_cores(cores_each):
                    async with self._grader.cores(cores_each, league=True) as cores:
                        while pair := schedule.take():
                            await self._make_room(schedule, cores)
                            await self._games.play_pairing(*pair, cores)
                            schedule.give_back(pair)

        async def play_all() -> None:
            await _run_concurrently(max(1, self._cores // cores_each) * [play])
            over.set()

        over = asyncio.Event()
        await _run_concurrently([play_all, partial(self._games.save_until, over)])

    async def _make_room(self, schedule: Schedule, cores: Cores) -> None:
        """Evicts agents that grew during their games. A heat may exceed its memory by one agent per core."""
        max_bytes = self._slot.room_bytes + self._cores * self._ledger.limits.memory_mib * MIB
        while self._trained.memory_bytes > max_bytes:
            newest = next((each for each in reversed(self._seats) if not schedule.is_playing(each)), None)
            if newest is None:
                return
            await self._trained.dismiss(newest, cores)

    async def _evict(self, is_done: Callable[[str], bool]) -> None:
        """Stop the agents that are done, and then the newest, until the rest fit in memory."""

        def next_to_go() -> str | None:
            newest = next(reversed(self._seats)) if self._is_overfull() else None
            return next(filter(is_done, self._seats), newest)

        async def evict() -> None:
            if next_to_go():
                async with self._grader.cores(1, league=True) as core:
                    while handle := next_to_go():
                        await self._trained.dismiss(handle, core)

        await _run_concurrently(self._cores * [evict])


async def _run_concurrently(works: Sequence[Callable[[], Coroutine[Any, Any, None]]]) -> None:
    """Like a TaskGroup, but raises the first exception unwrapped, since its type says whose fault it was."""
    tasks = [asyncio.create_task(work()) for work in works]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
