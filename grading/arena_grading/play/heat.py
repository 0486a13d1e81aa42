"""Plays one heat: every entrant's trial, and then every pairing. What is stored is not played again.

Where the trained agents don't all fit in the heat's share of memory, or in the run folder, those that came
first are a block. Each of the others is trained, meets the block, and leaves. The next block is made of them,
trained again.
"""

from collections import Counter, deque
from dataclasses import replace

from arena_client.limits import MIB
from arena_client.play.games import Game
from arena_grading.play.cores import Cores
from arena_grading.play.errors import NoRoom
from arena_grading.play.grader import Grader
from arena_grading.play.ledger import Entrant, Ledger
from arena_grading.play.pairings import UnplayedPairings
from arena_grading.play.seat import NEW_GAME
from arena_grading.play.slots import heat_memory_mib
from arena_grading.play.timing import TOO_SLOW, with_time_back
from arena_grading.play.trained_agents import Download, TrainedAgents


class Heat:
    def __init__(self, ledger: Ledger, grader: Grader, download: Download) -> None:
        self._ledger = ledger
        self._grader = grader
        self._trained = TrainedAgents(ledger, grader, download)
        self._seats = self._trained.seats
        self._replays: Counter[tuple[str, str]] = Counter()  # by black and white, as are the next two
        self._cut_short: dict[tuple[str, str], Game] = {}
        self._finished: dict[tuple[str, str], Game] = {}  # until their pairing is stored
        self._largest_block: int | None = None  # known once the run folder has filled

    async def play(self) -> None:
        entrants = await self._ledger.entrants()
        self._pairings = UnplayedPairings(await self._ledger.unplayed_pairs(entrants))
        runtime = await self._grader.runtime()
        self._room = heat_memory_mib(runtime.league_memory_mib, runtime.cores) * MIB
        # The last entrants are retrained most often and so risk most faults. Every other heat is reversed.
        order = reversed(entrants) if self._ledger.position % 2 else entrants
        waiting = sorted(order, key=lambda entrant: entrant.has_trial)
        async with self._trained:
            while waiting := [entrant for entrant in waiting if self._is_needed(entrant)]:
                await self._play_block(waiting)

    def _is_needed(self, entrant: Entrant) -> bool:
        return self._trained.owes_a_trial(entrant) or self._pairings.has_games(entrant.handle)

    def _is_overfull(self) -> bool:
        too_many = self._largest_block is not None and len(self._seats) > self._largest_block
        return too_many or (len(self._seats) > 1 and self._trained.memory_bytes > self._room)

    async def _play_block(self, waiting: list[Entrant]) -> None:
        full, self._largest_block = False, None  # the run folder may have room again
        queue = deque(waiting)
        while queue:
            entrant = queue.popleft()
            handle = entrant.handle
            has_games = (
                self._pairings.has_games_with(handle, self._seats)
                if full
                else self._pairings.has_games(handle)
            )
            if not (has_games or self._trained.owes_a_trial(entrant)):
                continue
            try:
                if (await self._trained.train(entrant, keep=has_games)).fault:
                    self._pairings.withdraw(handle)
            except NoRoom:
                if len(self._seats) < 2:
                    raise
                self._largest_block = len(self._seats) - 1
                queue.appendleft(entrant)  # in a later block the same agents could fill the room again
            if self._is_overfull():
                full = True
                await self._play_pairings()
                await self._evict(everyone=False)
        await self._play_pairings()
        await self._evict(everyone=True)

    async def _play_pairings(self) -> None:
        if not any(self._pairings.among(self._seats)):
            return
        async with self._grader.cores(2, league=True) as cores:
            for first, second in self._pairings.among(self._seats):
                await self._make_room_for(first, second, cores)
                await self._play_pairing(first, second, cores)
            await self._trained.pause_all_but()

    async def _make_room_for(self, first: str, second: str, cores: Cores) -> None:
        """Evict agents if they have grown in their games. The heat may be one agent over its memory."""
        await self._trained.pause_all_but(first, second)
        most = self._room + self._ledger.limits.memory_mib * MIB
        while len(self._seats) > 2 and self._trained.memory_bytes > most:
            newest = next(handle for handle in reversed(self._seats) if handle not in (first, second))
            await self._dismiss(newest, cores)

    async def _play_pairing(self, first: str, second: str, cores: Cores) -> None:
        opening = await self._play_game(first, second, cores)
        reply = await self._play_game(second, first, cores) if opening else None
        if opening and reply:
            await self._ledger.save_pairing(first, second, (opening, reply))
            self._pairings.remove((first, second))
            del self._finished[first, second], self._finished[second, first]
        for handle in (first, second):
            if handle in self._seats and self._seats[handle].fault:
                self._pairings.withdraw(handle)
                await self._trained.dismiss(handle)

    async def _play_game(self, black: str, white: str, cores: Cores) -> Game | None:
        """None means that one of the two has faulted, or has left to be trained again.

        A game that a slow core cut short goes on from where it stood, so a side that is behind gains nothing.
        """
        colours, sides = (black, white), {black: white, white: black}
        while colours not in self._finished:
            seats = {handle: self._seats[handle] for handle in colours}
            for seat in seats.values():
                seat.start_stretch()
            so_far = self._cut_short.pop(colours, NEW_GAME)
            game = await seats[black].play_black_against(seats[white], cores, so_far)
            excused = None
            for handle, seat in seats.items():
                timing = seat.timing()
                again = timing.earns_a_replay(self._replays[colours])
                if timing.loss:
                    await self._ledger.save_timing(handle, sides[handle], timing, replayed=again)
                if again:
                    excused = handle
                    self._cut_short[colours] = with_time_back(game, so_far, timing)
                    if seat.lost_a_turn_on_time:  # that stays in the game, so staff must see it
                        lost_turn = replace(timing, loss=TOO_SLOW, excused_seconds=0)
                        await self._ledger.save_timing(handle, sides[handle], lost_turn, replayed=False)
            if excused:
                self._replays[colours] += 1
            if any(seat.fault for seat in seats.values()):
                if excused:  # its sandbox has ended, and its games wait for the next block
                    seats[excused].fault = None
                    await self._trained.dismiss(excused)
                return None
            if not excused:
                self._finished[colours] = game
        return self._finished[colours]

    async def _evict(self, *, everyone: bool) -> None:
        """Stop the agents that have no games left, and then the newest, until the rest fit in memory."""
        if not self._seats:
            return
        async with self._grader.cores(1, league=True) as core:
            for handle in list(self._seats):
                if everyone or not self._pairings.has_games(handle):
                    await self._dismiss(handle, core)
            while self._is_overfull():
                await self._dismiss(next(reversed(self._seats)), core)

    async def _dismiss(self, handle: str, cores: Cores) -> None:
        """It is moved to one of `cores` first, since another agent may have its old one."""
        await self._trained.pause_all_but()
        if cores.wanted:
            await cores.give_way()
        await self._seats[handle].sandbox.run_on(cores.numbers[0])
        await self._trained.dismiss(handle)
