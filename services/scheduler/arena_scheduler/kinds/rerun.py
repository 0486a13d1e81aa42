"""A re-run: one entrant plays some heats of a league round again, or plays the final with a new entry.

It is a round of its own, so the original is unchanged until it finishes. Then its results are marked as the
ones that count, and the old ones as replaced. Nothing is overwritten or deleted.
"""

from collections.abc import Sequence
from dataclasses import replace

from arena_client.play.faults import FAULT_KINDS
from arena_common.database import Connection, Pool, Row, load_queries
from arena_grading.play.pairings import Pair
from arena_scheduler.kinds.base import NOT_PUBLISHABLE, Ending, Label, staff_only
from arena_scheduler.kinds.final import is_frozen
from arena_scheduler.kinds.league import LEAGUE
from arena_scheduler.results.store import Pairings, store_standings

sql = load_queries(__file__)


async def _the_entrants_pairings(
    database: Pool | Connection, heat_id: int, handles: Sequence[str]
) -> list[Pair]:
    entrant, opponents = await sql.who_plays(database, heat_id=heat_id)
    playing = [each for each in handles if opponents is None or each in (entrant, *opponents)]
    return [pair for pair in await LEAGUE.pairings(database, heat_id, playing) if entrant in pair]


async def _take_effect(connection: Connection, rerun_id: int, pairings: Pairings) -> Ending:
    original = await sql.lock_original(connection, rerun_id=rerun_id)
    if is_frozen(original):
        return "cancelled"
    await sql.keep_standings(connection, round_id=original["id"], rerun_id=rerun_id)
    is_new_entry = await sql.enter_new_entry(connection, round_id=original["id"], rerun_id=rerun_id)
    for heat in [row async for row in sql.played_heats(connection, rerun_id=rerun_id)]:
        if is_new_entry or _replaces_the_old_result(heat):
            place = {"handle": heat["handle"], "old": heat["heat_id"], "new": heat["twin_id"]}
            await sql.retire_old_results(
                connection, **place, opponents=heat["opponents"], new_trial=heat["new_trial"]
            )
            await sql.count_new_results(connection, **place, unmet=heat["unmet"], fault=heat["new_fault"])
    await store_standings(connection, original["id"], LEAGUE.pairings)
    return "finished"


def _replaces_the_old_result(heat: Row) -> bool:
    """The old result stands if an opponent faulted this time, or if a loss on time turned into a fault."""
    return not heat["unmet"] and (heat["new_fault"] is None or heat["old_fault"] in FAULT_KINDS)


RERUN = replace(
    LEAGUE,
    name="rerun",
    label=Label("rerun", "rerun", is_rerun=True),
    listed_as="rerun",
    pairings=_the_entrants_pairings,
    finish=_take_effect,
    may_see=staff_only,
    has_standings=False,  # its rows of standings are the original's, from before the re-run
    publish_refusal=NOT_PUBLISHABLE,
    rerun_refusal="Round {id} is itself a re-run; name round {rerun_of}.",
)
