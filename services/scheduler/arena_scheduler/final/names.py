"""Entrants' public names. The final uses aliases, since grades come from it."""

from collections.abc import Iterable, Mapping

from arena_common.database import Connection, Pool, load_queries
from arena_proto.v1.scheduler_pb2 import Standing

sql = load_queries(__file__)


async def read_aliases(database: Pool | Connection) -> dict[str, str]:
    return {handle: alias async for handle, alias in sql.aliases(database)}


async def public_names(database: Pool | Connection, round_id: int) -> dict[str, str]:
    """Public names by handle, only for entrants who count in the round."""
    return {handle: name async for handle, name in sql.public_names(database, round_id=round_id)}


def renamed(standings: Iterable[Standing], names: Mapping[str, str]) -> list[Standing]:
    """Renames the rows and sorts them again, since ties are listed by name."""
    rows = [row for row in standings if row.handle in names]
    for row in rows:
        row.handle = names[row.handle]
    return sorted(rows, key=lambda row: (row.rank, row.handle.lower()))
