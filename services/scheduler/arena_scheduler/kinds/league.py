"""A league round: every active submission meets every other, and staff then publish the standings."""

import itertools
from collections.abc import Sequence

from arena_common import jobs
from arena_common.database import Connection, Pool, Row
from arena_common.net.rpc import not_now
from arena_grading.play.pairings import Pair
from arena_proto.v1.registry_pb2 import Account, Entries
from arena_proto.v1.scheduler_pb2 import Round
from arena_scheduler.final import names
from arena_scheduler.kinds.base import Ending, Kind, Label, Play, staff_only
from arena_scheduler.results.store import Pairings, read_standings, store_standings


def entrants(entries: Entries) -> dict[str, int]:
    if not entries.entrants:
        raise not_now("Nobody has a submission that can enter; wait for one to pass.")
    return {entrant.handle: entrant.submission_id for entrant in entries.entrants}


async def add_standings(pool: Pool, league: Round, for_staff: bool) -> None:
    standings = await read_standings(pool, league.id)
    if not for_staff:
        standings = names.renamed(standings, await names.public_names(pool, league.id))
    league.standings.extend(standings)


async def _all_play_all(database: Pool | Connection, heat_id: int, handles: Sequence[str]) -> list[Pair]:
    return list(itertools.combinations(handles, 2))


async def _finish(connection: Connection, round_id: int, pairings: Pairings) -> Ending:
    await store_standings(connection, round_id, pairings)
    return "finished"


def _everyone_once_published(account: Account | None, row: Row) -> bool:
    return row["published_at"] is not None or staff_only(account, row)


LEAGUE = Kind(
    name="league",
    label=Label("league"),
    listed_as="league",
    queue=jobs.LEAGUE_HEAT,
    play=Play.TRIALS_AND_PAIRINGS,
    pairings=_all_play_all,
    finish=_finish,
    add_results=add_standings,
    may_see=_everyone_once_published,
    is_run=False,
    has_standings=True,
    is_graded=False,
    publish_refusal=None,
    rerun_refusal=None,
)
