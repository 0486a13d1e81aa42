"""Who has entered a round, and with which submission."""

from arena_common.database import Connection, Pool, load_queries
from arena_common.net.rpc import not_found

sql = load_queries(__file__)


async def read_entrants(database: Pool | Connection, round_id: int) -> dict[str, int]:
    """Submission ids by handle, in alphabetical order."""
    return {handle: number async for handle, number in sql.entrants(database, round_id=round_id)}


async def entrant_named(connection: Connection, round_id: int, typed: str) -> str:
    for handle in await read_entrants(connection, round_id):
        if handle.lower() == typed.lower():
            return handle
    raise not_found(f"Round {round_id} has no entrant {typed[:40]!r}; check the handle.")
