"""Makes a backup, of a home or of a deployment."""

import errno
import hashlib
import os
import zipfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from arena_common.database import audit
from arena_common.errors import ArenaError, reraising
from arena_common.files import private_file
from arena_common.net.roles import INSTRUCTOR
from arena_common.net.rpc import Refusal, require
from arena_common.settings import Settings
from arena_grading.record import sealed
from arena_ops.backup import database
from arena_ops.backup.archive import MANIFEST, SECRET, SETTINGS, Manifest, Writer
from arena_ops.backup.clients import ClientFailure
from arena_ops.backup.rules import settings_in_force
from arena_ops.children import running
from arena_ops.home import Home, HomeInUse
from arena_ops.own_database import refuse_another_database
from arena_ops.postgres import Postgres
from arena_ops.staff import connect
from arena_proto.v1.final_pb2 import FinalRequest
from arena_registry.accounts.lookup import described_account


@dataclass(frozen=True)
class Source:
    """`export_secret` is staff-only and audited. It returns b"" before the final is drawn."""

    url: str
    programs: Path | None
    settings_file: Path
    export_secret: Callable[[], Awaitable[bytes]]


@dataclass(frozen=True)
class Saved:
    path: Path
    manifest: Manifest


async def back_up(path: Path, home_path: Path, actor: str) -> Saved:
    home = Home(home_path)
    if not home.is_made:
        raise ArenaError(f"There is no arena in {home.path}; give its --home.")
    return await save_archive(path, open_source(home, actor))


async def save_archive(path: Path, opened: AbstractAsyncContextManager[Source]) -> Saved:
    path = Path(os.path.expanduser(path)).absolute()
    if os.path.lexists(path):
        raise ArenaError(f"{path} exists, and a backup replaces nothing; choose a new file name.")
    if not path.parent.is_dir():
        raise ArenaError(f"There is no folder {path.parent}; create it, or choose another.")
    try:
        async with opened as source:
            with private_file(path, replace=False) as file:
                manifest = await write_archive(source, file)
    except ClientFailure as error:
        raise ArenaError(
            f"{error}, so no backup was made; check that the arena's database is up, and try again."
        ) from error
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise ArenaError(f"The disk is full, so {path} was not made; free some space.") from error
        raise ArenaError(
            f"{path} was not made ({error}); check the path, its permissions and the disk."
        ) from error
    return Saved(path, manifest)


async def write_archive(source: Source, file: IO[bytes]) -> Manifest:
    secret = await source.export_secret()  # first, so that the dump has this export's audit entry
    async with database.owner_connection(source.url) as connection:
        snapshot = await database.take_snapshot(connection)
        commitment = snapshot["commitment"]
        if commitment:
            secret = secret or await source.export_secret()  # it may have been drawn just now
            if hashlib.sha256(secret).hexdigest() != commitment:
                raise ArenaError(
                    f"envd's {sealed.FILE_NAME} is missing, or is not the one whose hash was published; "
                    "put that one back from a backup."
                )
        server = connection.get_server_version().major
        clients = await database.find_pg_dump(server, source.programs)
        with zipfile.ZipFile(file, "w") as members:
            archive = Writer(members)
            await database.dump(clients, source.url, snapshot, archive, server=server)
            archive.add(SETTINGS, settings_in_force(source.settings_file))
            if commitment:
                archive.add(SECRET, secret)
            manifest = Manifest(
                created_at=snapshot["taken_at"],
                postgres=server,
                pg_dump=clients.version,
                migrations=snapshot["migrations"],
                commitment=commitment,
                sha256=dict(archive.sha256),
            )
            archive.add(MANIFEST, manifest.model_dump_json(indent=1).encode())
    return manifest


@asynccontextmanager
async def open_source(home: Home, actor: str) -> AsyncIterator[Source]:
    """For a stopped arena this starts only the database, so nothing is migrated or played."""
    async with AsyncExitStack() as stack:
        try:
            stack.enter_context(home.occupied())
            stopped = True
        except HomeInUse:
            stopped = False
        settings = home.settings()
        private = Postgres(home.database, settings.run_dir, home.logs, settings.postgres_bin)
        if not private.is_listening:
            refuse_another_database(home, settings.database_url)
        url = private.url if private.is_listening else settings.database_url
        if url is None and stopped and home.database.exists():
            await stack.enter_async_context(running(private, restart=False))
            url = private.url
        if url is None:
            raise ArenaError(
                f"No database was found for {home.path}; wait until `arena up` serves, "
                "or set ARENA_DATABASE_URL as it is set for `arena up`."
            )
        export = partial(_read_secret, home, url) if stopped else partial(ask_for_secret, settings)
        yield Source(url, settings.postgres_bin, home.settings_file, partial(export, actor))


async def ask_for_secret(settings: Settings, actor: str) -> bytes:
    async with connect(settings, actor) as staff:
        return bytes((await staff.final.ExportSealed(FinalRequest(actor=actor))).content)


async def _read_secret(home: Home, url: str, actor: str) -> bytes:
    """What Final.ExportSealed does, where no service is running."""
    async with database.owner_connection(url) as connection:
        await connection.execute("SET search_path TO registry")
        with reraising(Refusal, ArenaError):
            handle = require(await described_account(connection, actor), INSTRUCTOR)
        if secret := sealed.read_file(home.secret):
            await audit(connection, handle, "final.export")
        return secret or b""
