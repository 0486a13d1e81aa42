"""The final: the one league round that gives grades. arena_scheduler.final has its stages."""

from dataclasses import replace

from arena_common.database import Connection, Pool, Row
from arena_proto.v1.registry_pb2 import Entries
from arena_proto.v1.scheduler_pb2 import Round
from arena_scheduler.final import names
from arena_scheduler.kinds import league


async def enter(connection: Connection, entries: Entries) -> dict[str, int]:
    """Gives its entrants, each of whom now has an alias."""
    entrants = league.entrants(entries)
    await names.sql.add_aliases(connection, handles=list(entrants))
    return entrants


def is_frozen(row: Row) -> bool:
    """Whether this round is the published final, whose games have a public hash and so can't change."""
    return row["kind"] == FINAL.name and row["published_at"] is not None


async def _add_standings(pool: Pool, final: Round, for_staff: bool) -> None:
    await league.add_standings(pool, final, for_staff)
    if for_staff:
        aliases = await names.read_aliases(pool)
        for standing in final.standings:
            standing.alias = aliases[standing.handle]


FINAL = replace(
    league.LEAGUE,
    name="final",
    listed_as="final",
    add_results=_add_standings,
    is_graded=True,
    publish_refusal="That is the final; use `arena admin final publish`.",
)
