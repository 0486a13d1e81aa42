"""A smoke test's core. It has priority for a short turn, and then yields to other jobs that need it.

An agent can't be paused in the middle of a call, since its clock would keep running. So an agent in a long
call is stopped, and that board restarts later in a new sandbox. Finished boards keep their results.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from arena_common.logs import log
from arena_grading.play.cores import Cores
from arena_proto.v1 import sandboxd_pb2 as pb

Result = TypeVar("Result")

TURN_SECONDS = 2.0  # agent time over all boards; a typical agent needs a tenth of it
GRACE_SECONDS = 0.25  # time to finish the current call, after which the agent can be paused
BACK_OFF_SECONDS = 2.0  # wait after being stopped, so as not to take every free core under load
PATIENCE_SECONDS = 120.0  # this long after its first stop, a board is played without interruption


class SmokeCore(Cores):
    def __init__(self, sandboxd: Any) -> None:
        super().__init__(sandboxd, 1, urgent=True, league=False)
        self.slow = False
        self._agent_seconds = 0.0
        self._regained: asyncio.Future[None] = asyncio.Future()  # pending while waiting to get a core back
        self._regained.set_result(None)

    @asynccontextmanager
    async def timing_the_agent(self) -> AsyncIterator[None]:
        """Counts the block toward TURN_SECONDS. Sandbox start-up is not the agent's time, so is outside."""
        since, given_up = time.monotonic(), self.seconds_given_up
        turn = asyncio.create_task(self._end_turn_in(TURN_SECONDS - self._agent_seconds))
        try:
            yield
        finally:
            self._agent_seconds += time.monotonic() - since - (self.seconds_given_up - given_up)
            if not self.slow:
                turn.cancel()
            await asyncio.gather(turn, return_exceptions=True)

    async def play_board(self, play: Callable[[], Awaitable[Result]]) -> Result:
        if self.slow:
            await self.give_way()
        patient_until = float("inf")
        while True:
            board = asyncio.ensure_future(play())
            try:
                if time.monotonic() > patient_until or await self._ends_in_time(board):
                    return await board
            finally:
                board.cancel()
                await asyncio.gather(board, return_exceptions=True)
            log.info("smoke_board_will_run_again")
            patient_until = min(patient_until, time.monotonic() + PATIENCE_SECONDS)
            self._call.cancel()
            await asyncio.sleep(BACK_OFF_SECONDS)
            await self.give_way()

    async def give_way(self) -> None:
        if self.slow:
            self._request = pb.CoreRequest(count=1, slow_seconds=self._agent_seconds)
        self._regained = asyncio.Future()
        try:
            await super().give_way()
        finally:
            self._regained.set_result(None)

    async def _end_turn_in(self, seconds: float) -> None:
        if not self.slow:
            await asyncio.sleep(seconds)
            self.slow = True
            await self._sandboxd.MarkSlow(pb.MarkSlowRequest(core=self.numbers[0]))

    async def _ends_in_time(self, board: asyncio.Future[Any]) -> bool:
        """False if the core is wanted and the board neither ends nor pauses within the grace period."""
        while not board.done():
            await self.wait_unless_wanted(board)
            await asyncio.wait([board], timeout=GRACE_SECONDS)
            if not self._regained.done():
                await asyncio.wait([board, self._regained], return_when=asyncio.FIRST_COMPLETED)
            elif self.wanted and not board.done():
                return False
        return True
