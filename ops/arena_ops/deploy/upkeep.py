"""Operator commands for a deployment under Compose or Kubernetes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import tomlkit

from arena_common.errors import ArenaError
from arena_common.files import decode_text, write_private
from arena_ops.backup import database
from arena_ops.backup.archive import SECRET, SETTINGS, checked_backup
from arena_ops.backup.clients import ClientFailure
from arena_ops.backup.restore import Restored
from arena_ops.backup.save import Source, ask_for_secret
from arena_ops.deploy.cluster import NAMESPACE, Cluster
from arena_ops.deploy.compose import Deployment
from arena_ops.deploy.folder import Folder
from arena_ops.staff import connect

_MACHINE_SETTINGS = (
    "host",
    "port",
    "admin_address",
    "staff_address",
    "cores",
    "league_memory_mib",
    "worker_name",
    "grader_image",
    "postgres_bin",
)


def deployment_in(path: Path) -> Folder:
    deployment = Deployment(path)
    return Cluster(path) if NAMESPACE in deployment.variables() else deployment


async def add_first_account(deployment: Folder) -> str:
    async with deployment.reach_services() as way_in, connect(way_in) as staff:
        link = await staff.add_first_account()
    if link is None:
        raise ArenaError(
            "The arena has accounts already; `arena admin accounts link HANDLE` makes a new link."
        )
    return link


@asynccontextmanager
async def backup_source(deployment: Folder, actor: str) -> AsyncIterator[Source]:
    async with deployment.reach_services() as way_in, deployment.reach_database() as url:
        export = partial(ask_for_secret, way_in, actor)
        yield Source(url, deployment.postgres_bin(), deployment.settings_file, export)


async def restore_deployment(deployment: Folder, file: Path) -> Restored:
    """Nothing is written unless the database is empty."""
    async with deployment.reach_database() as url, checked_backup(file) as backup:
        settings, left_out = merged_settings(backup.read(SETTINGS), deployment)
        try:
            async with database.owner_connection(url) as connection:
                if await connection.fetchval("SELECT to_regnamespace('registry') IS NOT NULL"):
                    raise ArenaError(
                        f"{deployment.path} has an arena in its database, and a restore replaces nothing; "
                        f"prepare a new folder, and {deployment.start_only_postgres}."
                    )
            newer = deployment.choose_postgres.format(version=backup.manifest.postgres)
            programs = deployment.postgres_bin()
            await database.load(backup, url, programs, if_too_old=f"prepare a new folder, and {newer}")
        except ClientFailure as error:
            raise ArenaError(
                f"Nothing was restored: {error}; see `{deployment.postgres_log_command}`."
            ) from error
        if backup.manifest.commitment:
            deployment.keep_final(backup.read(SECRET))
    write_private(deployment.settings_file, settings)
    deployment.prepare()
    return Restored(backup.manifest, left_out)


def merged_settings(saved: bytes, deployment: Folder) -> tuple[bytes, list[str]]:
    """The backup's arena.toml, with this machine's own settings kept, and the names left out."""
    settings = tomlkit.parse(decode_text(saved))
    here = tomlkit.parse(decode_text(deployment.settings_file.read_bytes()))
    left_out = []
    for name in (*_MACHINE_SETTINGS, *deployment.refused_settings):
        if settings.pop(name, None) is not None and name not in here:
            left_out.append(name)
        if name in here:
            settings[name] = here[name]
    return tomlkit.dumps(settings).encode(), left_out
