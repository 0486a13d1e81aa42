"""Reference agents play the final's environments against its entrants, so that staff can set a scale by them.

It is a round of its own, so nothing that happens in it can change an entrant's result.
"""

from collections.abc import Sequence
from dataclasses import replace

from arena_common.database import Connection, Pool
from arena_grading.play.pairings import Pair
from arena_proto.v1.scheduler_pb2 import Round
from arena_scheduler.kinds.base import NOT_PUBLISHABLE, Label, staff_only
from arena_scheduler.kinds.league import LEAGUE
from arena_scheduler.results.store import read_standings

PREFIX = "reference "  # no handle has a space


async def _references_meet_entrants(
    database: Pool | Connection, heat_id: int, handles: Sequence[str]
) -> list[Pair]:
    pairs = await LEAGUE.pairings(database, heat_id, handles)
    return [(one, other) for one, other in pairs if one.startswith(PREFIX) != other.startswith(PREFIX)]


async def _add_the_references(pool: Pool, played: Round, for_staff: bool) -> None:
    standings = [each for each in await read_standings(pool, played.id) if each.handle.startswith(PREFIX)]
    for rank, standing in enumerate(standings, 1):
        standing.rank = rank
    played.standings.extend(standings)


REFERENCES = replace(
    LEAGUE,
    name="references",
    label=Label("references", "references"),
    listed_as="references",
    pairings=_references_meet_entrants,
    add_results=_add_the_references,
    may_see=staff_only,
    has_standings=False,
    publish_refusal=NOT_PUBLISHABLE,
    rerun_refusal="Round {id} is the reference agents'; run `arena admin grades references` again.",
)
