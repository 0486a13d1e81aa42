"""Creates each service's database login, and makes a service wait until the schema is migrated."""

import asyncio
from collections.abc import Callable, Iterable

from arena_common.database import known_migrations, load_queries
from arena_common.errors import ArenaError
from arena_ops.arena import MIGRATIONS
from arena_ops.backup.clients import ClientFailure
from arena_ops.backup.database import owner_connection

POLL_SECONDS = 1

_sql = load_queries(__file__)


async def allow_logins(url: str, passwords: Iterable[tuple[str, str]]) -> None:
    """Each schema's role logs in as itself. It is a member of no other role, so it can't become one."""
    try:
        async with owner_connection(url) as connection:
            for schema, password in passwords:
                statements = await _sql.login_statements(
                    connection, role=f"arena_{schema}", password=password
                )
                await connection.execute(statements)
    except ClientFailure as error:
        raise ArenaError(f"{error}, so the logins were not set; its user must have CREATEROLE.") from error


async def await_migrations(url: str, report: Callable[[str], None]) -> None:
    """Kubernetes starts everything at once, and no service may work on another release's schema."""
    known, said = known_migrations(MIGRATIONS), ""
    while True:
        try:
            async with owner_connection(url) as connection:
                applied = set(await _sql.applied_migrations(connection) or ())
        except ArenaError as error:
            problem = str(error)
        else:
            if applied == known:
                return
            if applied - known:
                raise ArenaError(
                    f"The database is of a newer release (it has {min(applied - known)}); "
                    "use that release's image, or restore a backup of this one."
                )
            problem = f"The database lacks {min(known - applied)}, which `arena migrate` applies."
        if problem != said:
            report(f"Waiting. {problem}")
        said = problem
        await asyncio.sleep(POLL_SECONDS)
