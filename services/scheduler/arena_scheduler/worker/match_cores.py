"""How much of a worker's cores its matches may take."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext

from arena_grading.play.grader import Grader


class MatchCores:
    def __init__(self, grader: Grader, idle_seconds: float) -> None:
        # How long a trained agent is kept alive for a person whose clock is not running.
        self.idle_seconds = idle_seconds
        self._grader = grader
        self._public_turns, self._friendly_turns, self._friendly_trials = (asyncio.Lock() for _ in range(3))
        self._rested_at = 0.0

    def trial(self, *, friendly: bool) -> AbstractAsyncContextManager[None]:
        return self._friendly_trials if friendly else nullcontext()

    @asynccontextmanager
    async def turn(self, *, friendly: bool) -> AsyncIterator[int]:
        """Takes an urgent core, since someone is watching. One turn at a time, so grading keeps cores."""
        async with self._friendly_turns if friendly else self._public_turns:
            if friendly:
                await asyncio.sleep(self._rested_at - time.monotonic())
            async with self._grader.cores(1, urgent=True) as cores:
                since = time.monotonic()
                try:
                    yield cores.numbers[0]
                finally:
                    # Anyone can start a friendly, so rest as long as the turn took: at most half a core.
                    if friendly:
                        self._rested_at = 2 * time.monotonic() - since
