"""Plays pairings between a heat's trained agents, and stores them."""

import asyncio
from collections import Counter
from contextlib import suppress
from dataclasses import replace

from arena_client.play.games import Game
from arena_grading.play.cores import Cores
from arena_grading.play.ledger import Ledger
from arena_grading.play.pairings import Pair, UnplayedPairings
from arena_grading.play.seat import NEW_GAME
from arena_grading.play.timing import TOO_SLOW, with_time_back
from arena_grading.play.trained_agents import TrainedAgents

SAVE_EVERY_SECONDS = 0.25


class LeagueGames:
    def __init__(self, ledger: Ledger, trained: TrainedAgents, pairings: UnplayedPairings) -> None:
        self._ledger = ledger
        self._trained = trained
        self._seats = trained.seats
        self._pairings = pairings
        self._replays: Counter[Pair] = Counter()  # this and the next two are keyed by (black, white)
        self._cut_short: dict[Pair, Game] = {}
        self._finished: dict[Pair, Game] = {}  # kept until both games of the pairing are over
        self._unsaved: dict[Pair, tuple[Game, Game]] = {}

    async def save_until(self, over: asyncio.Event) -> None:
        """Saves in batches, so that no core waits for the database and the round is seldom locked."""
        while self._unsaved or not over.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(over.wait(), SAVE_EVERY_SECONDS)
            batch, self._unsaved = self._unsaved, {}
            if batch:
                await self._ledger.save_pairings(batch)

    async def play_pairing(self, first: str, second: str, cores: Cores) -> None:
        """Afterwards both agents are paused or dismissed."""
        opening = await self._play_game(first, second, cores)
        reply = await self._play_game(second, first, cores) if opening else None
        await self._trained.pause(first, second)
        if opening and reply:
            self._unsaved[first, second] = opening, reply
            self._pairings.remove((first, second))
            del self._finished[first, second], self._finished[second, first]
        for handle in (first, second):
            if handle in self._seats and self._seats[handle].fault:
                self._pairings.withdraw(handle)
                await self._trained.dismiss(handle, cores)

    async def _play_game(self, black: str, white: str, cores: Cores) -> Game | None:
        """Returns None if either agent faulted or was dismissed for retraining.

        A game that a slow core cut short resumes from its position, so the side that is behind gains nothing.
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
                    if seat.lost_a_turn_on_time:  # the lost turn stands, so record it for staff
                        lost_turn = replace(timing, loss=TOO_SLOW, excused_seconds=0)
                        await self._ledger.save_timing(handle, sides[handle], lost_turn, replayed=False)
            if excused:
                self._replays[colours] += 1
            if any(seat.fault for seat in seats.values()):
                if excused:  # its sandbox has ended, so it is retrained in the next block
                    seats[excused].fault = None
                    await self._trained.dismiss(excused, cores)
                return None
            if not excused:
                self._finished[colours] = game
        return self._finished[colours]
