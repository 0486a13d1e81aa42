"""A smoke test's core. It is urgent for a short turn, and after that it is lent to others when they need it.

An agent can't be paused in the middle of a call, since its clock would run on. So one that is in a long call
is stopped, and that board starts again later in a new sandbox. The boards that it has finished stand.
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

TURN_SECONDS = 2.0  # of the agent's own, over all boards; a usual one needs a tenth of that
GRACE_SECONDS = 0.25  # to reach the end of a call, where it can be paused
BACK_OFF_SECONDS = 2.0  # after being stopped, so that it doesn't take every gap in a rush
PATIENCE_SECONDS = 120.0  # a board that was first stopped so long ago is played to its end


class SmokeCore(Cores):
    def __init__(self, sandboxd: Any) -> None:
        super().__init__(sandboxd, 1, urgent=True, league=False)
        self.slow = False
        self._agent_seconds = 0.0
        self._regained: asyncio.Future[None] = asyncio.Future()  # pending while it gives way
        self._regained.set_result(None)

    @asynccontextmanager
    async def timing_the_agent(self) -> AsyncIterator[None]:
        """Starting a sandbox is outside this block, so a large upload or a slow back end uses up no turn."""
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
        """False once the core is wanted and the board has neither ended nor paused."""
        while not board.done():
            await self.wait_unless_wanted(board)
            await asyncio.wait([board], timeout=GRACE_SECONDS)
            if not self._regained.done():
                await asyncio.wait([board, self._regained], return_when=asyncio.FIRST_COMPLETED)
            elif self.wanted and not board.done():
                return False
        return True
