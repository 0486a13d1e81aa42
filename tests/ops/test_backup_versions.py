"""Backups across versions of PostgreSQL, with the real programs."""

import asyncio
import json
import os
import shlex
import shutil
import zipfile
from contextlib import asynccontextmanager

import asyncpg
import pytest

from arena_common.errors import ArenaError
from arena_ops import postgres
from arena_ops.arena import migrate_database
from arena_ops.backup.restore import restore_home
from arena_ops.backup.save import Source, save_archive
from arena_ops.children import running
from arena_ops.deploy.compose import Deployment
from arena_ops.deploy.upkeep import restore_deployment
from arena_ops.home import Home
from tests.support.machine import postgresqls
from tests.support.machine.needs import missing

OLD, NEW = 15, 17
CLIENTS = ("pg_dump", "pg_restore", "psql")
SERVER = ("initdb", "postgres")
# A student's file may hold the very line that an older server refuses.
ROWS = ["-- Name: x", "SET transaction_timeout = 0;"]


def programs_of(version):
    return postgresqls.find(version) or missing(f"PostgreSQL {version} is not installed; .ci/run fetches it")


@pytest.fixture
def install(tmp_path_factory, monkeypatch):
    """Makes a machine that has only the given programs: a folder on the PATH for each {program: version}."""
    monkeypatch.setattr(postgres, "_PACKAGE_FOLDERS", ())
    tools = tmp_path_factory.mktemp("tools")
    if setpriv := shutil.which("setpriv"):
        (tools / "setpriv").symlink_to(setpriv)

    def install(*packages):
        folders = [tmp_path_factory.mktemp("bin") for _ in packages]
        for folder, package in zip(folders, packages, strict=True):
            for name, version in package.items():
                real = shlex.quote(str(programs_of(version) / name))
                (folder / name).write_text(f'#!/bin/sh\nexec {real} "$@"\n')
                (folder / name).chmod(0o755)
        monkeypatch.setenv("PATH", os.pathsep.join(map(str, [*folders, tools])))
        return folders

    return install


def clients(version):
    return dict.fromkeys(CLIENTS, version)


def everything(version):
    return dict.fromkeys(CLIENTS + SERVER, version)


async def sql(url, *statements):
    """Gives the first column of the last one."""
    connection = await asyncpg.connect(url)
    try:
        return [[row[0] for row in await connection.fetch(each)] for each in statements][-1]
    finally:
        await connection.close()


@asynccontextmanager
async def server_in(path, version):
    home = Home(path)
    with home.occupied() as run_dir:
        server = postgres.Postgres(home.database, run_dir, home.logs, programs_of(version))
        async with running(server, restart=False):
            yield server.url


@pytest.fixture(scope="module")
def both_installed():
    """Apart from `servers`, because a skip can't get out of a task group."""
    programs_of(OLD), programs_of(NEW)


@pytest.fixture(scope="module")
async def servers(tmp_path_factory, both_installed):
    """A running server of each version, with an arena's tables."""
    async with (
        server_in(tmp_path_factory.mktemp("old"), OLD) as old,
        server_in(tmp_path_factory.mktemp("new"), NEW) as new,
    ):
        for url in (old, new):
            await migrate_database(url)
            await sql(url, f"CREATE TABLE public.lines AS SELECT unnest(ARRAY{ROWS}) AS line")
        yield {OLD: old, NEW: new}


async def back_up(url, folder):
    @asynccontextmanager
    async def source():
        yield Source(url, None, folder / "arena.toml", lambda: asyncio.sleep(0, b""))

    (folder / "arena.toml").touch()
    await save_archive(folder / "backup.zip", source())
    return folder / "backup.zip"


def as_first_released(file):
    """Release 0.1.0 wrote the custom dump alone, whichever pg_dump it found."""
    with zipfile.ZipFile(file) as old:
        members = {name: old.read(name) for name in old.namelist() if name != "database.sql"}
    manifest = json.loads(members["manifest.json"])
    assert (manifest["format"], manifest["postgres"], manifest["pg_dump"]) == (1, OLD, NEW)
    manifest["sha256"].pop("database.sql", None)
    with zipfile.ZipFile(file, "w") as new:
        for name, data in (members | {"manifest.json": json.dumps(manifest)}).items():
            new.writestr(name, data)
    return file


async def empty_database(server, folder):
    """As a hosted one is: its owner is no superuser."""
    name = f'"{folder.name}"'
    await sql(
        server,
        f"CREATE ROLE {name} LOGIN CREATEROLE",
        f"GRANT arena_registry, arena_scheduler TO {name} WITH ADMIN OPTION",
        f"CREATE DATABASE {name} OWNER {name}",
    )
    return server.replace("arena@/postgres", f"{folder.name}@/{folder.name}")


async def restore_into(url, file, monkeypatch):
    monkeypatch.setenv("ARENA_DATABASE_URL", url)
    await restore_home(file, file.parent / "home", external=True)


async def assert_whole(url):
    assert await sql(url, "SELECT line FROM public.lines") == ROWS
    assert await sql(url, "SET ROLE arena_registry", "SELECT count(*) FROM registry.accounts") == [0]


@pytest.mark.parametrize(
    ("at_backup", "at_restore", "target"),
    [
        (clients(NEW), clients(NEW), OLD),
        (clients(NEW), clients(OLD), OLD),
        (clients(NEW), clients(NEW), NEW),
        (clients(OLD), clients(NEW), OLD),
        (clients(OLD) | {"pg_dump": NEW}, clients(OLD) | {"pg_dump": NEW}, OLD),
    ],
    ids=["newer", "newer-then-own", "newer-into-newer", "own-then-newer", "mixed-folder"],
)
async def test_a_backup_restores_whichever_clients_made_it(
    servers, install, tmp_path, monkeypatch, at_backup, at_restore, target
):
    install(at_backup)
    file, url = await back_up(servers[OLD], tmp_path), await empty_database(servers[target], tmp_path)
    install(at_restore)
    await restore_into(url, file, monkeypatch)
    await assert_whole(url)


async def test_the_servers_own_pg_dump_is_used_though_a_newer_is_first_on_the_path(
    servers, install, tmp_path
):
    install(clients(NEW), clients(OLD))
    with zipfile.ZipFile(await back_up(servers[OLD], tmp_path)) as members:
        assert json.loads(members.read("manifest.json"))["pg_dump"] == OLD
        assert "database.sql" not in members.namelist()


@pytest.mark.parametrize(
    ("package", "lacks"),
    [
        (clients(OLD), "pg_dump"),
        (clients(NEW) | {"pg_restore": OLD}, "pg_restore"),
        ({"pg_dump": NEW, "psql": NEW}, "pg_restore"),
        ({"pg_dump": NEW, "pg_restore": NEW}, "pg_dump"),
    ],
)
async def test_no_backup_is_made_that_could_not_be_restored_here(servers, install, tmp_path, package, lacks):
    install(package)
    with pytest.raises(ArenaError, match=f"needs {lacks} {NEW} with its psql.*postgresql-client-{NEW}"):
        await back_up(servers[NEW], tmp_path)
    assert os.listdir(tmp_path) == ["arena.toml"]


async def test_a_pg_dump_from_the_future_is_not_trusted_with_an_older_server(servers, install, tmp_path):
    [folder] = install(clients(NEW))
    script = (folder / "pg_dump").read_text()
    future = '[ "$1" = --version ] && echo "pg_dump (PostgreSQL) 99.0" && exit\nexec'
    (folder / "pg_dump").write_text(script.replace("exec", future, 1))
    with pytest.raises(ArenaError, match=f"has only version 99; .*postgresql-client-{OLD}"):
        await back_up(servers[OLD], tmp_path)
    assert os.listdir(tmp_path) == ["arena.toml"]


async def test_a_newer_dump_of_the_first_release_restores_once_the_remedy_is_followed(
    servers, install, tmp_path, monkeypatch
):
    install(clients(NEW))
    file, home = as_first_released(await back_up(servers[OLD], tmp_path)), tmp_path / "home"
    [folder] = install(everything(OLD))
    monkeypatch.setenv("ARENA_POSTGRES_BIN", str(folder))
    with pytest.raises(ArenaError, match=f"needs pg_restore {NEW}.*postgresql-client-{NEW}.*on the PATH"):
        await restore_home(file, home, external=False)
    install(everything(OLD), clients(NEW))
    await restore_home(file, home, external=False)
    monkeypatch.delenv("ARENA_POSTGRES_BIN")
    assert Home(home).settings().postgres_bin == folder
    async with server_in(home, OLD) as url:
        await assert_whole(url)


async def test_a_server_that_is_too_old_is_told_the_remedy_of_its_own_kind(
    servers, install, tmp_path, monkeypatch
):
    [folder, _] = install(everything(OLD), clients(NEW))
    file, url = await back_up(servers[NEW], tmp_path), await empty_database(servers[OLD], tmp_path)
    with pytest.raises(ArenaError, match=f"needs PostgreSQL {NEW}.*apt-get install postgresql-{NEW}"):
        await restore_home(file, tmp_path / "home", external=False)
    assert f"in place of {folder}" in postgres.how_to_get_server(NEW, folder)

    deployment = Deployment(tmp_path)
    monkeypatch.setattr(deployment, "owner_url", lambda: url)
    with pytest.raises(ArenaError, match=f"POSTGRES_IMAGE=postgres:{NEW}"):
        await restore_deployment(deployment, file)
    with pytest.raises(ArenaError, match="set ARENA_DATABASE_URL to an empty database on a newer server"):
        await restore_into(url, file, monkeypatch)


async def test_a_hosted_databases_extension_does_not_stop_its_restore(
    servers, install, tmp_path, monkeypatch
):
    install(clients(OLD))
    url, extension = await empty_database(servers[OLD], tmp_path), "CREATE EXTENSION pg_buffercache"
    await sql(url.replace(f"{tmp_path.name}@", "arena@"), extension)
    await sql(servers[OLD], extension)
    try:
        file = await back_up(servers[OLD], tmp_path)
    finally:
        await sql(servers[OLD], "DROP EXTENSION pg_buffercache")
    await restore_into(url, file, monkeypatch)
    await assert_whole(url)
