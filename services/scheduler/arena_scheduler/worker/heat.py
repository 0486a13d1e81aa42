"""Plays one heat: every entrant's trial, and then every pairing. What is stored is not played again."""

from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import replace

from arena_client.bundle import Code
from arena_client.trial import run_trial
from arena_scheduler.worker.cores import Cores
from arena_scheduler.worker.grader import Grader
from arena_scheduler.worker.ledger import Entrant, Ledger
from arena_scheduler.worker.seat import RemoteSeat


class Heat:
    def __init__(self, ledger: Ledger, grader: Grader, download: Callable[[int], Awaitable[Code]]) -> None:
        self._ledger = ledger
        self._grader = grader
        self._download = download
        # A trained agent exists only as a live process, so these wait, paused, for their games.
        self._trained: dict[str, RemoteSeat] = {}

    async def play(self) -> None:
        entrants = await self._ledger.entrants()
        pairings = await self._ledger.unplayed_pairs(entrants)
        with_games = {handle for pair in pairings for handle in pair}
        async with AsyncExitStack() as seats:
            for entrant in sorted(entrants, key=lambda entrant: entrant.has_trial):
                if entrant.handle in with_games or not entrant.has_trial:
                    await self._train(entrant, seats, keep=entrant.handle in with_games)
                if entrant.handle == self._ledger.rerun_for and entrant.handle not in self._trained:
                    break  # it has no games to play, so nobody need be trained for them
            if len(self._trained) > 1:
                async with self._cores(2) as cores:
                    for first, second in pairings:
                        if first in self._trained and second in self._trained:
                            await self._play_pairing(first, second, cores)
                    await self._pause_all_but()
            if self._trained:
                await self._dismiss_the_rest()

    def _cores(self, count: int) -> Cores:
        return self._grader.cores(count, league=self._ledger.kind != "scored")

    async def _train(self, entrant: Entrant, seats: AsyncExitStack, *, keep: bool) -> None:
        """An entrant whose trial is stored is trained again for its games, but its SAE stays the first."""
        ledger, handle = self._ledger, entrant.handle
        code = await self._download(entrant.submission_id)
        # The core is not held while the registry or the database is awaited, however long they take.
        async with self._cores(1) as core:
            seat = await seats.enter_async_context(
                self._grader.seat(code, ledger.environment, ledger.limits, core, network=ledger.network)
            )
            trial = await run_trial(seat, ledger.limits.budget, ledger.mover_key, ledger.position)
            record = None
            if keep and not trial.fault:
                await seat.sandbox.pause()
                self._trained[handle] = seat
            else:
                record = await seat.sandbox.stop()
        if not entrant.has_trial:
            trial = replace(trial, play_seconds=trial.play_seconds - core.seconds_given_up)
            await ledger.save_trial(handle, trial, record)
        elif record:
            await ledger.save_exit(handle, trial.fault, record)

    async def _play_pairing(self, first: str, second: str, cores: Cores) -> None:
        await self._pause_all_but(first, second)
        one, other = self._trained[first], self._trained[second]
        opening = await one.play_black_against(other, cores)
        reply = await other.play_black_against(one, cores) if opening else None
        if opening and reply:
            await self._ledger.save_pairing(first, second, (opening, reply))
        for handle in (first, second):
            if self._trained[handle].fault:
                await self._dismiss(handle)

    async def _pause_all_but(self, *playing: str) -> None:
        for handle, seat in self._trained.items():
            if handle not in playing:
                await seat.sandbox.pause()

    async def _dismiss_the_rest(self) -> None:
        """A sandbox has to wake in order to end, and the core that it last had may now be another agent's."""
        async with self._cores(1) as core:
            for handle, seat in list(self._trained.items()):
                if core.wanted:
                    await core.give_way()
                await seat.sandbox.run_on(core.numbers[0])
                await self._dismiss(handle)

    async def _dismiss(self, handle: str) -> None:
        seat = self._trained.pop(handle)
        await self._ledger.save_exit(handle, seat.fault, await seat.sandbox.stop())
