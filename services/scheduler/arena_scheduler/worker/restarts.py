"""Tells a job that keeps restarting from one that waits out an outage.

No agent can start during an outage. So before a repeatedly interrupted job runs again, an empty agent is
started as a probe. A restart counts only if the probe succeeded and the job has stored no new result.
"""

import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import timedelta

from arena_client.boards.presets import preset
from arena_client.limits import Limits
from arena_client.screen.bundle import AgentCode, pack
from arena_common.errors import ArenaError
from arena_common.jobs import MAX_RESTARTS
from arena_grading.play.errors import NoRoom, describe
from arena_grading.play.grader import Grader
from arena_scheduler.worker.outages import Stopping, is_interruption, is_storage_outage

FIRST_DELAY, LONGEST_DELAY = timedelta(seconds=1), timedelta(seconds=30)


async def can_start_an_agent(grader: Grader) -> bool:
    code = AgentCode(pack({"agent.py": b""}), "agent.py")
    try:
        async with grader.cores(1, urgent=True) as core, grader.seat(code, preset(0), Limits(), core) as seat:
            await seat.sandbox.stop()
    except Exception:
        return False
    return True


@dataclass
class _Streak:
    results: int
    counted: int = 0


class Restarts:
    """Restart counts are kept in memory, so they are per worker and reset when it restarts."""

    def __init__(self, arena_works: Callable[[], Awaitable[bool]]) -> None:
        self._arena_works = arena_works
        self._streaks: dict[str, _Streak] = {}
        self._began_at: dict[str, float] = {}

    def delay(self, job: str) -> timedelta:
        """Exponential backoff, so that a problem must last for minutes before it halts a job."""
        counted = self._streaks[job].counted if job in self._streaks else 0
        return min(FIRST_DELAY * (1 << counted), LONGEST_DELAY)

    def forget(self, job: str) -> None:
        self._streaks.pop(job, None)

    @asynccontextmanager
    async def attempt(self, job: str, results: int = 0) -> AsyncIterator[None]:
        """Raises ArenaError after MAX_RESTARTS counted restarts. `results` is how many the job has stored."""
        streak = self._streaks.get(job)
        if streak and streak.results == results:
            counts = await self._arena_works()
        else:
            counts, streak = False, _Streak(results)
        self._streaks[job], self._began_at[job] = streak, time.monotonic()
        try:
            yield
        except Exception as error:
            if counts and is_interruption(error) and not self._is_excused(job, error):
                streak.counted += 1
                if streak.counted >= MAX_RESTARTS:
                    raise ArenaError(
                        f"It restarted {streak.counted} times with no progress: {describe(error)}"
                    ) from error
            raise
        finally:
            self._began_at.pop(job, None)

    def _is_excused(self, job: str, error: Exception) -> bool:
        if isinstance(error, NoRoom):  # an earlier job that is still running may free the space
            return min(self._began_at.values()) < self._began_at[job]
        return isinstance(error, Stopping) or is_storage_outage(error)
