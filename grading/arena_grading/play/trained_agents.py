"""A heat's trained agents. Each exists only as a live process, so they wait, paused, for their games."""

from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Self

from arena_client.play.trial import Trial, run_trial
from arena_client.screen.bundle import AgentCode
from arena_grading.play.cores import Cores
from arena_grading.play.grader import Grader
from arena_grading.play.ledger import Entrant, Ledger
from arena_grading.play.seat import RemoteSeat, all_of
from arena_grading.play.timing import MAX_REPLAYS

Download = Callable[[int], Awaitable[AgentCode]]


class TrainedAgents:
    """Leaving the `async with` block ends any remaining sandboxes."""

    def __init__(self, ledger: Ledger, grader: Grader, download: Download) -> None:
        self.seats: dict[str, RemoteSeat] = {}  # oldest first
        self._ledger = ledger
        self._grader = grader
        self._download = download
        self._closers: dict[str, AsyncExitStack] = {}
        self._tried: set[str] = set()
        self._left_with: dict[str, int] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        async with AsyncExitStack() as everything:
            for closer in self._closers.values():
                everything.push_async_exit(closer)

    @property
    def memory_bytes(self) -> int:
        return sum(map(self._size, self.seats))

    @property
    def known_sizes(self) -> list[int]:
        """Memory sizes of both the current and the dismissed agents."""
        return [*(self._left_with | {handle: self._size(handle) for handle in self.seats}).values()]

    def _size(self, handle: str) -> int:
        """Assume that an agent grows as much as last time, to avoid evicting it repeatedly."""
        return max(self.seats[handle].sandbox.memory_bytes, self._left_with.get(handle, 0))

    def owes_a_trial(self, entrant: Entrant) -> bool:
        return not entrant.has_trial and entrant.handle not in self._tried

    async def train(
        self, entrant: Entrant, *, keep: bool, replays: int = 0, earlier: RemoteSeat | None = None
    ) -> Trial:
        """An entrant with a stored trial is retrained for its games, but keeps its first SAE.

        Retraining is not the entrant's choice, so any fault in it earns another try, up to MAX_REPLAYS.
        """
        ledger, handle = self._ledger, entrant.handle
        code = await self._download(entrant.submission_id)
        closer = self._closers[handle] = AsyncExitStack()
        # The core is not held while the registry or the database is awaited, however long they take.
        async with self._grader.cores(1, league=ledger.uses_league_cores) as core:
            seat = await closer.enter_async_context(
                self._grader.seat(code, ledger.environment, ledger.limits, core, network=ledger.network)
            )
            seat.play_again_after(earlier)
            trial = await run_trial(seat, ledger.limits.budget, ledger.mover_key, ledger.position)
            timing, record = seat.timing(), None
            may_repeat = bool(trial.fault) and not self.owes_a_trial(entrant) and replays < MAX_REPLAYS
            again = may_repeat or seat.earns_a_new_trial(replays)
            if keep and not trial.fault:
                await seat.sandbox.pause()
                seat.forget_games()
                self.seats[handle] = seat
            else:
                record = await seat.sandbox.stop()
                await self._closers.pop(handle).aclose()
        await ledger.save_timing(handle, None, timing, replayed=again)
        if again:
            return await self.train(entrant, keep=keep, replays=replays + 1, earlier=seat)
        if self.owes_a_trial(entrant):
            trial = replace(trial, play_seconds=trial.play_seconds - core.seconds_given_up)
            await ledger.save_trial(handle, trial, record)
            self._tried.add(handle)
        elif record:
            await ledger.save_exit(handle, trial.fault, record)
        return trial

    async def pause(self, *handles: str) -> None:
        await all_of(*(self.seats[handle].sandbox.pause() for handle in handles if handle in self.seats))

    async def dismiss(self, handle: str, cores: Cores | None = None) -> None:
        """A paused sandbox must wake to exit. It does so on `cores`, since its old core may be in use."""
        self._left_with[handle] = self._size(handle)
        seat = self.seats.pop(handle)
        if cores and not seat.sandbox.ended.done():
            if cores.wanted:
                await cores.give_way()
            await seat.sandbox.run_on(cores.numbers[0])
        await self._ledger.save_exit(handle, seat.fault, await seat.sandbox.stop())
        await self._closers.pop(handle).aclose()
