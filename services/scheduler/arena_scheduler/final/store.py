"""Queries on the final that this package's modules share."""

from arena_common.database import Connection, Pool, Row, load_queries
from arena_common.net.rpc import not_now
from arena_scheduler.rounds import lifecycle

sql = load_queries(__file__, "final.sql")


async def standing_entries(database: Pool | Connection, round_id: int) -> dict[str, int]:
    """Submission ids by handle, without whoever is disqualified or withdrawn."""
    return {handle: number async for handle, number in sql.standing_entrants(database, round_id=round_id)}


async def lock_finished_round(connection: Connection, then: str) -> Row:
    """`then` names the action that staff attempted, for the refusal's message."""
    final = await sql.final(connection)
    if final is None or final["round_id"] is None:
        raise not_now("The final has not started; see `arena admin final show`.")
    row: Row = await lifecycle.sql.lock_round(connection, id=final["round_id"])
    if row["status"] != "finished":
        raise not_now(f"The final is {row['status']}; {then} once it has finished.")
    return row
