"""A database into an archive, and out of one."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import asyncpg

from arena_cli.backup.access import access_script
from arena_cli.backup.archive import ACCESS, DUMP, Backup, Writer
from arena_cli.backup.clients import ClientFailure, Clients
from arena_common.database import Connection, Row, connect_as_owner, load_queries
from arena_common.errors import ArenaError

_sql = load_queries(Path(__file__).with_suffix(".sql"))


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
    """It lasts until the connection is closed, and holds up nobody."""
    await connection.execute("SET idle_in_transaction_session_timeout = 0")
    await connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
    snapshot: Row = await _sql.snapshot(connection)
    return snapshot


async def dump(clients: Clients, url: str, snapshot: Row, archive: Writer) -> None:
    options = [f"--snapshot={snapshot['id']}", "--encoding=UTF8", "--no-publications", "--no-subscriptions"]
    with archive.member(DUMP) as write:
        async with clients.run("pg_dump", "--format=custom", *options, url=url) as (_, output):
            async for piece in output:
                write(piece)
    async with clients.run("pg_dump", "--schema-only", *options, url=url) as (_, output):
        schema = b"".join([piece async for piece in output]).decode()
    archive.add(ACCESS, access_script(schema, snapshot["owner"], snapshot["roles"]).encode())


async def load(backup: Backup, url: str, programs: Path | None) -> None:
    """Through psql, so that the roles, the dump and the grants are one transaction."""
    async with owner_connection(url) as connection:
        server, needed = connection.get_server_version().major, backup.manifest.postgres
        if not await _sql.is_empty(connection):
            raise ArenaError(
                "The database at ARENA_DATABASE_URL is not empty; create a new one, and give its URL."
            )
    if server < needed:
        raise ArenaError(
            f"This backup needs PostgreSQL {needed} or newer, and here it is {server}; install a newer one."
        )
    clients = await Clients.find(programs, server=server, at_least=backup.manifest.pg_dump)
    options = ["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", "--output=/dev/null", "--file=-"]
    async with clients.run("psql", *options, url=url) as (script, _):
        with suppress(ConnectionError):  # psql stopped reading, and its own failure tells why
            script.write(b"BEGIN;\n")
            await _write_dump_as_sql(clients, backup, script)
            script.write(backup.read(ACCESS) + b"COMMIT;\n")


async def _write_dump_as_sql(clients: Clients, backup: Backup, script: asyncio.StreamWriter) -> None:
    options = ["--no-owner", "--no-privileges", "--no-tablespaces", "--file=-"]
    async with clients.run("pg_restore", *options) as (dump_input, output):
        feeding = asyncio.create_task(_copy(backup.pieces(DUMP), dump_input))
        feeding.add_done_callback(lambda _: dump_input.close())
        try:
            await _copy(output, script)
        finally:
            feeding.cancel()
            await asyncio.gather(feeding, return_exceptions=True)  # pg_restore fails on a part of a dump


async def _copy(pieces: AsyncIterator[bytes], to: asyncio.StreamWriter) -> None:
    async for piece in pieces:
        to.write(piece)
        await to.drain()
