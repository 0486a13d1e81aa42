"""Makes a home from a backup."""

import asyncio
import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from arena_common.errors import ArenaError, UsageError
from arena_common.files import decode_text, sync_folder, write_private
from arena_grading.record import sealed
from arena_ops.backup import database
from arena_ops.backup.archive import SECRET, SETTINGS, Backup, Manifest, checked_backup
from arena_ops.backup.clients import ClientFailure
from arena_ops.home import Home, checked_settings
from arena_ops.postgres import Postgres, how_to_get_server

DRAFT = "unfinished-restore"  # not hidden, so that `arena up` refuses a half-restored home
EMPTY_CLUSTER_BYTES = 48 * 2**20


@dataclass(frozen=True)
class Restored:
    manifest: Manifest
    left_out: list[str]  # the settings that did not carry over to this machine


async def restore_home(path: Path, home_path: Path, *, external: bool) -> Restored:
    home, given = Home(home_path), checked_settings()
    if external and not given.database_url:
        raise UsageError("--external-database needs an empty database; set ARENA_DATABASE_URL to it.")
    if given.database_url and not external:
        raise UsageError(
            "ARENA_DATABASE_URL is set, so the restored arena would use that database; "
            "unset it, or add --external-database to restore into it."
        )
    async with checked_backup(Path(os.path.expanduser(path))) as backup:
        settings, left_out = portable_settings(backup.read(SETTINGS), given.database_url)
        if given.postgres_bin:  # `arena up` must find the server that makes the database
            settings["postgres_bin"] = str(given.postgres_bin.absolute())
        programs = Path(str(folder)) if (folder := settings.get("postgres_bin")) else None
        try:
            with drafted(home) as draft, draft.occupied() as run_dir:
                write_private(draft.settings_file, tomlkit.dumps(settings).encode())
                if backup.manifest.commitment:
                    draft.secret.mkdir(mode=0o700)
                    write_private(draft.secret / sealed.FILE_NAME, backup.read(SECRET))
                if given.database_url:
                    newer = "set ARENA_DATABASE_URL to an empty database on a newer server"
                    await database.load(backup, given.database_url, programs, if_too_old=newer)
                else:
                    await _load_privately(backup, draft, run_dir, programs)
        except (ClientFailure, OSError) as error:
            raise _explained(error, home, external=external) from error
    return Restored(backup.manifest, left_out)


def portable_settings(original: bytes, database_url: str | None) -> tuple[tomlkit.TOMLDocument, list[str]]:
    """Returns arena.toml without its database_url or a missing postgres_bin, and the names removed."""
    settings = tomlkit.parse(decode_text(original))
    left_out = [
        name
        for name, value in settings.items()
        if name.lower() == "database_url" or (name.lower() == "postgres_bin" and not os.path.isdir(value))
    ]
    for name in left_out:
        del settings[name]
    if database_url:
        settings["database_url"] = database_url
    return settings, left_out


async def _load_privately(backup: Backup, draft: Home, run_dir: Path, programs: Path | None) -> None:
    # On a full disk, initdb can't even log why it fails.
    if shutil.disk_usage(draft.path).free < EMPTY_CLUSTER_BYTES:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    postgres = Postgres(draft.database, run_dir, draft.logs, programs)
    try:
        try:
            await postgres.start()
        except ArenaError as error:
            # Don't point at the log, which is about to be deleted.
            cause, points_at_log, _ = str(error).partition(f"; see {postgres.log}")
            if points_at_log:
                raise ClientFailure(cause) from error
            raise
        newer = how_to_get_server(backup.manifest.postgres, programs)
        await database.load(backup, postgres.url, programs, if_too_old=newer)
    finally:
        stopping = asyncio.create_task(postgres.stop())
        try:
            await asyncio.shield(stopping)
        finally:
            await stopping  # even after Ctrl-C, or PostgreSQL would write into a folder being removed


@contextmanager
def drafted(home: Home) -> Iterator[Home]:
    """Yields a draft that then becomes `home`. The draft is inside `home`, which may be a mount point."""
    if home.path.exists() and (not home.path.is_dir() or set(os.listdir(home.path)) - {"lost+found"}):
        fix = (
            "delete what an earlier restore left there"
            if (home.path / DRAFT).exists()
            else "give a new --home"
        )
        raise ArenaError(f"{home.path} is not an empty folder, and a restore replaces nothing; {fix}.")
    new_folders = [folder for folder in (home.path, *home.path.parents) if not folder.exists()]
    draft = Home(home.path / DRAFT)
    try:
        home.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft.path.mkdir(mode=0o700)  # of two restores at once, one fails here
        try:
            yield draft
            # Move the lock file last: without it, `arena up` doesn't treat the folder as a home.
            for part in sorted(draft.path.iterdir(), key=lambda part: part == draft.lock):
                part.rename(home.path / part.name)
        finally:
            shutil.rmtree(draft.path, ignore_errors=True)
    except BaseException:
        for folder in new_folders:
            with suppress(OSError):
                folder.rmdir()
        raise
    sync_folder(home.path)


def _explained(error: Exception, home: Home, *, external: bool) -> ArenaError:
    in_their_database = external and isinstance(error, ClientFailure)
    if any(os.strerror(number) in str(error) for number in (errno.ENOSPC, errno.EDQUOT)):
        disk = "the database" if in_their_database else home.path
        return ArenaError(f"The disk of {disk} is full, so nothing was restored; free some space.")
    fix = (
        "the database must be empty, and its user must own it and have CREATEROLE"
        if in_their_database
        else f"check the permissions and the disk of {home.path}"
    )
    return ArenaError(f"Nothing was restored: {error}; {fix}.")
