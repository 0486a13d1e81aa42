"""Putting jobs on the queue. The queue only delivers: each job's state is in its owner's rows."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from arena_common.database import OUTAGES, Connection, Pool, transaction
from arena_common.logs import log

SMOKE_TEST, HEAT, LEAGUE_HEAT = "smoke_test", "heat", "league_heat"  # a HEAT is a scored run's
MATCH_HEAT, FRIENDLY_HEAT = "match_heat", "friendly_heat"  # a MATCH_HEAT is a playoff's or a challenge's
MAX_ERRORS = 3  # of the arena's own, before it gives up on a job
MAX_RESTARTS = 10  # in a row with no progress and no outage, before each further one is an error
REQUEUE_SECONDS = 15


async def enqueue(connection: Connection, kind: str, ids: Sequence[int], priority: int = 0) -> None:
    """Call this in the transaction that causes the jobs. One that is already queued is skipped."""
    if ids:
        from arena_common.queue import queue_on

        await queue_on(connection).enqueue(
            [kind] * len(ids),
            [str(number).encode() for number in ids],
            [priority] * len(ids),
            dedupe_key=[f"{kind}:{number}" for number in ids],
            on_conflict="skip",
        )


async def keep_queued(pool: Pool, enqueue_unfinished: Callable[[Connection], Awaitable[None]]) -> None:
    """The rows say what is unfinished, so put back any such job that the queue has dropped."""
    while True:
        try:
            async with transaction(pool) as connection:
                await enqueue_unfinished(connection)
        except OUTAGES as error:
            log.warning("outage", error=repr(error))
        await asyncio.sleep(REQUEUE_SECONDS)
