"""Finds the account that a handle names, and refuses one that may not act."""

import re
from functools import partial

from arena_common.database import Connection, Pool, Row, load_queries
from arena_common.net.roles import Directory
from arena_common.net.rpc import forbidden, not_found
from arena_proto.v1.registry_pb2 import Account
from arena_registry.accounts import credentials
from arena_registry.accounts.statuses import BLOCKERS, account_message

HANDLE = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,38}")

sql = load_queries(__file__)


async def find_account(database: Pool | Connection, handle: str) -> Row:
    account: Row | None = await sql.account(database, handle=handle) if HANDLE.fullmatch(handle) else None
    if account is None:
        raise not_found(f"No account has the handle {handle[:60]!r}; see `arena admin accounts list`.")
    return account


async def approved_account(database: Pool | Connection, handle: str) -> Row:
    account = await find_account(database, handle)
    if blocker := BLOCKERS.get(account["status"]):
        raise forbidden(blocker)
    return account


def directory(pool: Pool) -> Directory:
    async def by_token(token: str) -> Account:
        return account_message(await credentials.holder(pool, "token", token))

    return Directory(partial(described_account, pool), by_token)


async def described_account(database: Pool | Connection, handle: str) -> Account:
    return account_message(await find_account(database, handle))
