"""What an operator does to a deployment from its host, through the ports that it publishes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import tomlkit

from arena_common.errors import ArenaError
from arena_common.files import decode_text, write_private
from arena_common.settings import Settings
from arena_ops.backup import database
from arena_ops.backup.archive import SECRET, SETTINGS, checked_backup
from arena_ops.backup.clients import ClientFailure
from arena_ops.backup.restore import Restored
from arena_ops.backup.save import Source, ask_for_secret
from arena_ops.deploy.folder import NOT_IN_CONTAINERS, Deployment
from arena_ops.remote import remote_settings
from arena_ops.staff import connect

_MACHINE_SETTINGS = (
    "host",
    "port",
    "admin_address",
    "staff_address",
    "cores",
    "league_memory_mib",
    "grader_image",
    "postgres_bin",
)


async def add_first_account(deployment: Deployment) -> str:
    async with connect(_as_staff(deployment)) as staff:
        link = await staff.add_first_account()
    if link is None:
        raise ArenaError(
            "The arena has accounts already; `arena admin accounts link HANDLE` makes a new link."
        )
    return link


@asynccontextmanager
async def backup_source(deployment: Deployment, actor: str) -> AsyncIterator[Source]:
    export = partial(ask_for_secret, _as_staff(deployment), actor)
    yield Source(deployment.owner_url(), deployment.postgres_bin(), deployment.settings_file, export)


async def restore_deployment(deployment: Deployment, file: Path) -> Restored:
    """Nothing is written unless the database is empty."""
    url = deployment.owner_url()
    async with checked_backup(file) as backup:
        settings, left_out = _merged_settings(backup.read(SETTINGS), deployment.settings_file.read_bytes())
        try:
            async with database.owner_connection(url) as connection:
                if await connection.fetchval("SELECT to_regnamespace('registry') IS NOT NULL"):
                    raise ArenaError(
                        f"{deployment.path} has an arena in its database, and a restore replaces nothing; "
                        "prepare a new folder, and start only its postgres."
                    )
            newer = (
                f"prepare a new folder, and add POSTGRES_IMAGE=postgres:{backup.manifest.postgres} "
                "to its .env before starting its postgres"
            )
            await database.load(backup, url, deployment.postgres_bin(), if_too_old=newer)
        except ClientFailure as error:
            raise ArenaError(f"Nothing was restored: {error}; see `docker compose logs postgres`.") from error
        if backup.manifest.commitment:
            deployment.keep_final(backup.read(SECRET))
    write_private(deployment.settings_file, settings)
    deployment.prepare()
    return Restored(backup.manifest, left_out)


def _merged_settings(saved: bytes, present: bytes) -> tuple[bytes, list[str]]:
    """The backup's arena.toml, with this machine's addresses and cores, and the names left out."""
    settings, here = tomlkit.parse(decode_text(saved)), tomlkit.parse(decode_text(present))
    left_out = []
    for name in (*_MACHINE_SETTINGS, *NOT_IN_CONTAINERS):
        if settings.pop(name, None) is not None and name not in here:
            left_out.append(name)
        if name in here:
            settings[name] = here[name]
    return tomlkit.dumps(settings).encode(), left_out


def _as_staff(deployment: Deployment) -> Settings:
    return remote_settings(deployment.admin_address(), deployment.tls / "admin")
