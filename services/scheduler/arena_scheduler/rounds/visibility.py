"""Reading a round on someone's behalf."""

from arena_common.database import Pool, Row
from arena_common.net.rpc import not_found
from arena_proto.v1.registry_pb2 import Account
from arena_scheduler.kinds import kind_of
from arena_scheduler.rounds.lifecycle import sql


async def visible_round(pool: Pool, account: Account | None, round_id: int) -> Row:
    """None is a visitor. A round that someone may not see looks the same as one that does not exist."""
    row: Row | None = await sql.round(pool, id=round_id)
    return _found(row if row and kind_of(row).may_see(account, row) else None, round_id)


async def existing_round(pool: Pool, round_id: int) -> Row:
    return _found(await sql.round(pool, id=round_id), round_id)


def _found(row: Row | None, round_id: int) -> Row:
    if row is None:
        raise not_found(f"There is no run or round {round_id} that you can see; check its id.")
    return row
