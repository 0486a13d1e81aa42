"""Dumps a database into an archive, and loads it back."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext, suppress
from pathlib import Path

import asyncpg

from arena_common.database import Connection, Row, connect_as_owner, load_queries
from arena_common.errors import ArenaError
from arena_ops.backup.access import access_script
from arena_ops.backup.archive import ACCESS, DUMP, PLAIN_DUMP, Backup, Writer
from arena_ops.backup.clients import ClientFailure, Clients, or_newer
from arena_ops.backup.script import NEWEST_KNOWN_PG_DUMP, without_unknown_settings

_sql = load_queries(__file__)

# The arena's tables have no comments, and only a superuser may restore comments on a host's extensions.
_FOR_ANY_OWNER = ("--no-owner", "--no-privileges", "--no-tablespaces", "--no-comments")


@asynccontextmanager
async def owner_connection(url: str) -> AsyncIterator[Connection]:
    connection = await connect_as_owner(url, "and that its server is running")
    try:
        yield connection
    except (asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        cause = (str(error) or type(error).__name__).splitlines()[0]
        raise ClientFailure(f"The database can't be used ({cause})") from error
    finally:
        connection.terminate()


async def take_snapshot(connection: Connection) -> Row:
    """The snapshot lasts until the connection is closed, and blocks no writer."""
    await connection.execute("SET idle_in_transaction_session_timeout = 0")
    await connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
    snapshot: Row = await _sql.snapshot(connection)
    return snapshot


async def find_pg_dump(server: int, programs: Path | None) -> Clients:
    """Prefers the server's own version. Raises unless this machine could also restore the dump."""
    purpose = f"A backup of PostgreSQL {server} that can be restored"
    known = range(server, max(server, NEWEST_KNOWN_PG_DUMP) + 1)
    clients = await Clients.find("pg_dump", programs, known, purpose)
    await Clients.find("pg_restore", programs, or_newer(server), purpose)
    return clients


async def dump(clients: Clients, url: str, snapshot: Row, archive: Writer, *, server: int) -> None:
    options = [f"--snapshot={snapshot['id']}", "--encoding=UTF8", "--no-publications", "--no-subscriptions"]
    members = {DUMP: ["--format=custom"]}
    if clients.version > server:
        members[PLAIN_DUMP] = ["--format=plain", *_FOR_ANY_OWNER]
    for name, form in members.items():
        with archive.member(name, compress=name == PLAIN_DUMP) as write:
            async with clients.run("pg_dump", *form, *options, url=url) as (_, output):
                async for piece in output:
                    write(piece)
    async with clients.run("pg_dump", "--schema-only", *options, url=url) as (_, output):
        schema = b"".join([piece async for piece in output]).decode()
    archive.add(ACCESS, access_script(schema, snapshot["owner"], snapshot["roles"]).encode())


async def load(backup: Backup, url: str, programs: Path | None, *, if_too_old: str) -> None:
    """Through psql, so that the roles, the dump and the grants are one transaction.

    `if_too_old` says how to get a newer server, which depends on who runs it.
    """
    async with owner_connection(url) as connection:
        server, needed = connection.get_server_version().major, backup.manifest.postgres
        settings = await _sql.setting_names(connection)
        if not await _sql.is_empty(connection):
            raise ArenaError(
                "The database at ARENA_DATABASE_URL is not empty; create a new one, and give its URL."
            )
    if server < needed:
        raise ArenaError(
            f"This backup needs PostgreSQL {needed} or newer, and the server is {server}; {if_too_old}."
        )
    if PLAIN_DUMP in backup.manifest.sha256:
        clients = await Clients.find("psql", programs, or_newer(needed), "This backup")
        source: AbstractAsyncContextManager[AsyncIterator[bytes]] = nullcontext(backup.pieces(PLAIN_DUMP))
    else:
        clients = await Clients.find("pg_restore", programs, or_newer(backup.manifest.pg_dump), "This backup")
        source = _dump_as_sql(clients, backup)
    options = ["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", "--output=/dev/null", "--file=-"]
    async with clients.run("psql", *options, url=url) as (script, _):
        with suppress(ConnectionError):  # psql stopped reading, and its own failure tells why
            script.write(b"BEGIN;\n")
            async with source as sql:
                await _copy(without_unknown_settings(sql, settings), script)
            script.write(backup.read(ACCESS) + b"COMMIT;\n")


@asynccontextmanager
async def _dump_as_sql(clients: Clients, backup: Backup) -> AsyncIterator[AsyncIterator[bytes]]:
    async with clients.run("pg_restore", *_FOR_ANY_OWNER, "--file=-") as (dump_input, output):
        feeding = asyncio.create_task(_copy(backup.pieces(DUMP), dump_input))
        feeding.add_done_callback(lambda _: dump_input.close())
        try:
            yield output
        finally:
            feeding.cancel()
            # Errors in feeding are ignored, since pg_restore itself fails on a truncated dump.
            await asyncio.gather(feeding, return_exceptions=True)


async def _copy(pieces: AsyncIterator[bytes], to: asyncio.StreamWriter) -> None:
    async for piece in pieces:
        to.write(piece)
        await to.drain()
