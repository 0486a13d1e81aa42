"""A database login for each service."""

from collections.abc import Iterable

from arena_common.errors import ArenaError
from arena_ops.backup.clients import ClientFailure
from arena_ops.backup.database import owner_connection


async def allow_logins(url: str, passwords: Iterable[tuple[str, str]]) -> None:
    """Each schema's role logs in as itself. It is a member of no other role, so it can't become one."""
    statement = "SELECT format('ALTER ROLE %I LOGIN PASSWORD %L', $1::text, $2::text)"
    try:
        async with owner_connection(url) as connection:
            for schema, password in passwords:
                await connection.execute(await connection.fetchval(statement, f"arena_{schema}", password))
    except ClientFailure as error:
        raise ArenaError(f"{error}, so the logins were not set; its user must have CREATEROLE.") from error
