"""Connections, migrations and named queries."""

import json
import logging
import socket
import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import aiosql
import asyncpg
from pogo_core.error import BadMigrationError
from pogo_core.util import migrate as pogo
from pogo_core.util.sql import ensure_pogo_sync, get_applied_migrations

from arena_common.errors import ArenaError
from arena_common.settings import Settings

if TYPE_CHECKING:
    Pool: TypeAlias = asyncpg.Pool[asyncpg.Record]
    Connection: TypeAlias = (
        asyncpg.Connection[asyncpg.Record] | asyncpg.pool.PoolConnectionProxy[asyncpg.Record]
    )
else:
    Pool, Connection = asyncpg.Pool, asyncpg.Connection
Row = asyncpg.Record

OUTAGES = (
    OSError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,  # from a connection that the server has said goodbye on, but not yet closed
    asyncpg.InsufficientResourcesError,  # a full disk, or no connection to spare
    asyncpg.IdleInTransactionSessionTimeoutError,
)

_KEEPALIVE_SECONDS = 5
_MIGRATION_LOCK = 0x6172656E61  # any number that no other program locks
_MIGRATIONS = Path(__file__).parent / "migrations"


def load_queries(module_file: str, name: str = "") -> Any:
    """The .sql file beside a module. By default it has the module's name."""
    path = Path(module_file).with_name(name) if name else Path(module_file).with_suffix(".sql")
    return aiosql.from_path(path, "asyncpg")


_sql = load_queries(__file__, "queries.sql")


@asynccontextmanager
async def open_pool(
    settings: Settings, schema: str, *, longest_silence: timedelta | None = None
) -> AsyncIterator[Pool]:
    """Connections that act as the role that is confined to `schema`.

    The database ends a transaction that says nothing for `longest_silence`, and so frees its locks.
    A session is not reset between its users, so a setting or a lock must end with its transaction.
    """
    session = {"role": f"arena_{schema}", "search_path": schema}
    if longest_silence:
        session["idle_in_transaction_session_timeout"] = f"{longest_silence.total_seconds():.0f}s"
    if settings.database_url is None:
        raise ArenaError("This service needs a database; set ARENA_DATABASE_URL, or use `arena up`.")
    try:
        pool = await asyncpg.create_pool(
            settings.database_url,
            min_size=1,
            max_size=10,
            timeout=10,
            init=_set_up,
            reset=_leave_as_it_is,
            server_settings=session,
        )
    except (*OUTAGES, asyncpg.PostgresError, ValueError) as error:
        raise _unreachable(error, "and that `arena migrate` has been run") from error
    try:
        if not await pool.fetchval("SELECT to_regnamespace($1) IS NOT NULL", schema):
            raise ArenaError("The database has no arena in it yet; run `arena migrate` first.")
        yield pool
    finally:
        pool.terminate()


@asynccontextmanager
async def transaction(pool: Pool) -> AsyncIterator[Connection]:
    async with pool.acquire() as connection, connection.transaction():
        yield connection


async def audit(connection: Connection, actor: str, action: str, **details: object) -> None:
    """Call this in the transaction that makes the change."""
    await _sql.audit(connection, actor=actor, action=action, details=json.dumps(details))


async def connect_as_owner(url: str, hint: str) -> "asyncpg.Connection[Row]":
    """`hint` says what else to try, if the URL is right."""
    try:
        return await asyncpg.connect(url, timeout=10)
    except (*OUTAGES, asyncpg.PostgresError, ValueError) as error:
        raise _unreachable(error, hint) from error


def known_migrations(folders: Mapping[str, Path]) -> set[str]:
    """What `migrate` would apply to an empty database, each as schema/name."""
    return {
        f"{schema}/{file.stem}"
        for schema, folder in {"public": _MIGRATIONS, **folders}.items()
        for file in folder.iterdir()
    }


async def migrate(url: str, folders: Mapping[str, Path]) -> None:
    """Bring the queue, the shared tables and each schema in `folders` up to date, as the owner."""
    from arena_common.queue import queue_on

    connection = await connect_as_owner(url, "or unset it to use a private database")
    try:
        await connection.execute("SELECT pg_advisory_lock($1)", _MIGRATION_LOCK)
        await connection.execute("SET search_path TO public")
        queue = queue_on(connection)
        await (queue.upgrade() if await queue.schema_is_installed() else queue.install(create_schema=False))
        await ensure_pogo_sync(connection)
        for schema, folder in {"public": _MIGRATIONS, **folders}.items():
            applied = await get_applied_migrations(connection, schema_name=schema)
            if applied >= {file.stem for file in folder.iterdir()}:
                continue  # pogo would parse them all again, which is slow
            await connection.execute(f"SET search_path TO {schema}")
            await pogo.apply(connection, folder, schema_name=schema, logger=_quiet_logger())
    except (BadMigrationError, asyncpg.PostgresError) as error:
        cause = str(error.__cause__ or error).splitlines()[0]
        raise ArenaError(
            f"The database can't be set up: {cause}. Its user must own it and have CREATEROLE."
        ) from error
    finally:
        await connection.close()


async def _set_up(connection: Connection) -> None:
    # A query whose answer is lost with the network would otherwise wait for ever. asyncpg has no option.
    link = cast(Any, connection)._transport.get_extra_info("socket")
    if link.family != socket.AF_UNIX and sys.platform == "linux":
        link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, _KEEPALIVE_SECONDS)
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, _KEEPALIVE_SECONDS)
    # `json` is ours. pgqueuer's columns are `jsonb`, and it encodes those itself.
    await connection.set_type_codec("json", encoder=json.dumps, decoder=json.loads, schema="pg_catalog")


async def _leave_as_it_is(_: Connection) -> None:
    """asyncpg still rolls back an open transaction. Its own reset would add a round trip to every query."""


def _unreachable(error: Exception, hint: str) -> ArenaError:
    if isinstance(error, ValueError):  # its words could quote a part of the password
        return ArenaError(
            "database_url can't be read; it must look like postgresql://user:password@host:5432/name."
        )
    cause = (str(error) or type(error).__name__).splitlines()[0]
    return ArenaError(f"The database can't be reached: {cause}. Check database_url, {hint}.")


def _quiet_logger() -> logging.Logger:
    # pogo announces each migration as a warning, which a command would print.
    logger = logging.getLogger("migrations")
    logger.setLevel(logging.ERROR)
    return logger
