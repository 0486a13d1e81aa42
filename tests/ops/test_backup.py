import asyncio
import dataclasses
import hashlib
import io
import json
import os
import shutil
import signal
import subprocess
import tempfile
import tomllib
import zipfile
from contextlib import asynccontextmanager
from types import SimpleNamespace

import asyncpg
import psutil
import pytest

from arena_common import database
from arena_common.errors import ArenaError, UsageError
from arena_common.files import private_file
from arena_ops.arena import MIGRATIONS
from arena_ops.backup.access import access_script
from arena_ops.backup.archive import checked_backup
from arena_ops.backup.clients import Clients, or_newer
from arena_ops.backup.restore import DRAFT, portable_settings, restore_home
from arena_ops.backup.save import Source, back_up, write_archive
from arena_ops.children import running
from arena_ops.home import Home
from arena_ops.postgres import Postgres
from arena_proto.v1.final_pb2 import DrawFinalRequest, FinalRequest
from tests.support.arena import (
    ARENA,
    Caller,
    arena_without_worker,
    cli,
    eventually,
    one_line_error,
    variables,
)
from tests.support.data.results import finish_run, play_league
from tests.support.machine.forks import start_forked
from tests.support.machine.needs import missing

TABLES = "SELECT format('%I.%I', schemaname, tablename) FROM pg_tables WHERE schemaname !~ '^(pg_|inform)'"
# The services keep offering queued jobs again, which uses up ids, so that one need only be ahead of its rows.
SEQUENCES = """
    SELECT schemaname, sequencename, CASE sequencename
        WHEN 'pgqueuer_id_seq' THEN least(last_value - $1, 0) ELSE last_value END
    FROM pg_sequences WHERE last_value IS NOT NULL
"""
EXPORTS = "SELECT count(*) FROM audit_log WHERE action = 'final.export'"
PASSWORD = "p@ss word"


@pytest.fixture(scope="module")
async def original(tmp_path_factory):
    """A running arena with a run under way, and a backup during which its final was drawn."""
    folder = tmp_path_factory.mktemp("original")
    async with arena_without_worker(folder / "home") as arena:
        (student, submission), _ = await arena.entrant("ada"), await arena.entrant("bob")
        await play_league(arena)
        run_id = await student.start_run(submission)
        await finish_run(arena, run_id, heats=1)

        async def export_and_then_draw():
            file = await arena.staff.final.ExportSealed(FinalRequest(actor="operator"))
            await arena.staff.final.DrawFinal(DrawFinalRequest(actor="operator"))
            return file.content

        # As if the original had a database of its own, which is live.
        (folder / "arena.toml").write_text(f'database_url = "{arena.database_url}"\nuploads_per_hour = 7\n')
        source = Source(arena.database_url, None, folder / "arena.toml", export_and_then_draw)
        with (folder / "backup.zip").open("wb") as file:
            await write_archive(source, file)
        yield SimpleNamespace(
            arena=arena, student=student, run_id=run_id, source=source, file=folder / "backup.zip"
        )


async def contents(url):
    """Every row and sequence, and the schema with its grants, whoever owns it."""
    connection = await asyncpg.connect(url)
    try:
        found = {
            table: await connection.fetchval(f"SELECT array_agg(t::text ORDER BY t::text) FROM {table} t")
            for (table,) in await connection.fetch(TABLES)
        }
        last_job = found and await connection.fetchval("SELECT max(id) FROM pgqueuer")
        sequences = await connection.fetch(SEQUENCES, last_job or 0)
        owner, server = (
            await connection.fetchval("SELECT current_user"),
            connection.get_server_version().major,
        )
    finally:
        await connection.close()
    clients = await Clients.find("pg_dump", None, or_newer(server), "This test")
    async with clients.run("pg_dump", "--schema-only", "--no-owner", url=url) as (_, output):
        lines = b"".join([piece async for piece in output]).decode().splitlines()
    schema = [line.replace(f"ROLE {owner} ", "") for line in lines if not line.startswith(("--", "\\"))]
    return found | {"sequences": sorted(map(tuple, sequences)), "schema": sorted(schema)}


@asynccontextmanager
async def database_of(path):
    home = Home(path)
    with home.occupied() as run_dir:
        postgres = Postgres(home.database, run_dir, home.logs)
        async with running(postgres, restart=False):
            yield postgres.url


async def external_database(arena, name, options="CREATEROLE"):
    await arena.sql(f"CREATE ROLE {name} LOGIN {options} PASSWORD '{PASSWORD}'")
    if options:
        await arena.sql(f"GRANT arena_registry, arena_scheduler TO {name} WITH ADMIN OPTION")
    await arena.sql(f"CREATE DATABASE {name} OWNER {name}")
    rules = arena.home.database / "pg_hba.conf"
    rules.write_text(f"local all {name} scram-sha-256\n{rules.read_text()}")
    await arena.sql("SELECT pg_reload_conf()")
    return arena.database_url.replace("arena@/postgres", f"{name}:p%40ss%20word@/{name}")


def rewritten(file, members=None, **fields):
    """The archive with other members, or other fields in its manifest."""
    with zipfile.ZipFile(file) as old:
        content = {name: old.read(name) for name in old.namelist()} | (members or {})
    content["manifest.json"] = json.dumps(json.loads(content["manifest.json"]) | fields)
    with zipfile.ZipFile(result := io.BytesIO(), "w") as new:
        for name, data in content.items():
            new.writestr(name, data)
    return result.getvalue()


def with_member(file, name, change):
    with zipfile.ZipFile(file) as old:
        data, sums = change(old.read(name)), json.loads(old.read("manifest.json"))["sha256"]
    return rewritten(file, {name: data}, sha256=sums | {name: hashlib.sha256(data).hexdigest()})


async def test_a_final_drawn_during_the_backup_has_its_secret_in_it(original):
    secret = (original.arena.home.secret / "final.json").read_bytes()
    async with checked_backup(original.file) as backup:
        assert backup.read("final.json") == secret
        assert backup.manifest.commitment == hashlib.sha256(secret).hexdigest()


async def test_a_secret_that_is_not_the_committed_one_is_not_backed_up(original):
    source = dataclasses.replace(original.source, export_secret=lambda: asyncio.sleep(0, b"another"))
    with pytest.raises(ArenaError, match="not the one whose hash was published"):
        await write_archive(source, io.BytesIO())


async def test_a_running_arena_comes_back_whole_and_goes_on_and_can_be_backed_up_stopped(original, tmp_path):
    arena, file, home = original.arena, tmp_path / "a backup", tmp_path / "new" / "home"
    [(exports,)], lti_keys = await arena.sql(EXPORTS), (await arena.visitor.get("/lti/jwks")).json
    saved = cli("backup", file, "--home", arena.home.path, "--json")
    assert json.loads(saved.stdout)["bytes"] == file.stat().st_size, saved.stderr
    assert "the final's secret" in saved.stderr
    assert (file.stat().st_mode & 0o777, os.listdir(tmp_path)) == (0o600, [file.name])
    assert await arena.sql(EXPORTS) == [(exports + 1,)]

    with zipfile.ZipFile(original.file) as other:
        with_url = other.read("arena.toml")
    file.write_bytes(with_member(file, "arena.toml", lambda _: with_url))
    restored = cli("restore", file, "--home", home, "--json")
    assert json.loads(restored.stdout)["left_out"] == ["database_url"], restored.stderr
    settings = Home(home).settings()
    assert (settings.database_url, settings.uploads_per_hour) == (None, 7)
    assert sorted(os.listdir(home)) == ["arena.toml", "lock", "logs", "postgres", "secret"]
    assert (home / "secret/final.json").read_bytes() == (arena.home.secret / "final.json").read_bytes()
    assert {path.stat().st_mode & 0o077 for path in (home, home / "secret", home / "arena.toml")} == {0}
    async with database_of(home) as url:
        assert await contents(url) == await contents(arena.database_url)

    with pytest.raises(ArenaError, match="ada is not staff"):
        await back_up(tmp_path / "stopped", home, "ada")
    await back_up(tmp_path / "stopped", home, "operator")
    async with checked_backup(tmp_path / "stopped") as backup:
        assert backup.read("final.json") == (home / "secret/final.json").read_bytes()

    async with arena_without_worker(home) as copy:
        assert await copy.sql(EXPORTS) == [(exports + 2,)]
        assert (await copy.visitor.get("/lti/jwks")).json == lti_keys
        student = Caller(copy.url, token=original.student.token)
        for path in ("/leaderboard", "submissions", f"rounds/{original.run_id}"):
            before, after = await original.student.get(path), await student.get(path)
            assert (after.status, after.text.replace(copy.url, arena.url)) == (200, before.text)
        await finish_run(copy, original.run_id)
        assert (await student.result(original.run_id))["status"] == "finished"
        assert (await copy.entrant("cyd"))[1]["id"] == 3


@pytest.mark.parametrize(
    "line", ['"database_url" = """\npostgresql://live"""', "DATABASE_URL='postgresql://live'"]
)
def test_it_is_left_behind_however_it_was_written(line):
    text = f"# ours\n{line}\npostgres_bin = '/not/here'\n[limits]\nbudget = 5\n".encode("utf-16")
    assert portable_settings(text, None)[0].as_string() == "# ours\n[limits]\nbudget = 5\n"
    settings = tomllib.loads(portable_settings(text, "postgresql://new")[0].as_string())
    assert settings == {"database_url": "postgresql://new", "limits": {"budget": 5}}


async def test_the_live_database_is_refused_with_the_flag_and_without(original, tmp_path, monkeypatch):
    with pytest.raises(UsageError, match="set ARENA_DATABASE_URL"):
        await restore_home(original.file, tmp_path / "home", external=True)
    monkeypatch.setenv("ARENA_DATABASE_URL", original.arena.database_url)
    for external, words in ((False, "unset it"), (True, "is not empty")):
        with pytest.raises(ArenaError, match=words):
            await restore_home(original.file, tmp_path / "home", external=external)
    assert not os.listdir(tmp_path)


async def test_an_external_database_with_another_owner_and_later_migrations(original, tmp_path, monkeypatch):
    arena, url = original.arena, await external_database(original.arena, "other")
    await back_up(tmp_path / "first", arena.home.path, "operator")
    commands, spawn = [], asyncio.create_subprocess_exec
    monkeypatch.setattr(
        asyncio, "create_subprocess_exec", lambda *a, **k: commands.append(a) or spawn(*a, **k)
    )
    with monkeypatch.context() as patch:
        patch.setenv("ARENA_DATABASE_URL", url)
        await restore_home(tmp_path / "first", tmp_path / "home", external=True)
    assert await contents(url) == await contents(arena.database_url)
    assert Home(tmp_path / "home").settings().database_url == url
    assert not (tmp_path / "home/postgres").exists()

    await back_up(tmp_path / "second", tmp_path / "home", "operator")
    with zipfile.ZipFile(tmp_path / "first") as first, zipfile.ZipFile(tmp_path / "second") as second:
        assert first.read("access.sql") == second.read("access.sql")
    assert "--dbname=postgresql://other@/other" in str(commands)
    assert not [command for command in commands if "p%40ss" in str(command) or PASSWORD in str(command)]

    later = shutil.copytree(MIGRATIONS["registry"], tmp_path / "later")
    (later / "9999_later.sql").write_text(
        "-- Later\n-- depends:\n\n-- migrate: apply\nCREATE TABLE later (id int);\n\n-- migrate: rollback\n"
    )
    await database.migrate(url, MIGRATIONS | {"registry": later})
    async with database.open_pool(
        arena.settings.model_copy(update={"database_url": url}), "registry"
    ) as pool:
        assert await pool.fetchval("INSERT INTO later VALUES (1) RETURNING id") == 1
        with pytest.raises(asyncpg.InsufficientPrivilegeError):
            await pool.execute("DELETE FROM public.audit_log")


async def test_a_restore_that_fails_midway_leaves_the_external_database_empty(
    original, tmp_path, monkeypatch
):
    url, file = await external_database(original.arena, "midway"), tmp_path / "file"
    monkeypatch.setenv("ARENA_DATABASE_URL", url)
    for name, change, words in (
        ("database.dump", lambda dump: dump[:-200], "pg_restore failed"),
        ("access.sql", lambda script: script + b"SELECT 1 / 0;\n", "division by zero"),
    ):
        file.write_bytes(with_member(original.file, name, change))
        with pytest.raises(ArenaError, match=f"^Nothing was restored: .*{words}.*$"):
            await restore_home(file, tmp_path / "home", external=True)
        assert (await contents(url)).keys() == {"sequences", "schema"}
        assert os.listdir(tmp_path) == ["file"]
    no_space = b"DO $$ BEGIN RAISE 'No space left on device'; END $$;\n"
    file.write_bytes(with_member(original.file, "access.sql", lambda script: script + no_space))
    with pytest.raises(ArenaError, match="The disk of the database is full, so nothing was restored"):
        await restore_home(file, tmp_path / "home", external=True)
    file.write_bytes(rewritten(original.file, postgres=99))
    with pytest.raises(ArenaError, match="needs PostgreSQL 99 or newer"):
        await restore_home(file, tmp_path / "home", external=True)


def test_grants_follow_the_owner_and_leave_the_sites_own_roles_behind():
    dump = (
        "-- Name: f(); Type: FUNCTION; Schema: s; Owner: x\nGRANT ALL ON TABLE s.t TO arena_s;\n"
        "-- Name: TABLE t; Type: ACL; Schema: s; Owner: x\n"
        'REVOKE ALL ON TABLE s.t FROM "Course TO go";\nGRANT SELECT ON TABLE s.t TO monitoring;\n'
    )
    assert access_script(dump, '"Course TO go"', ["arena_s"]).splitlines()[1:] == [
        "GRANT arena_s TO CURRENT_USER;",
        "REVOKE ALL ON TABLE s.t FROM CURRENT_USER;",
    ]


def flipped(data):
    return data[:5000] + bytes([data[5000] ^ 1]) + data[5001:]


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda file: file.read_bytes()[:-1], "cut off or damaged"),
        (lambda file: file.read_bytes()[:5000], "cut off or damaged"),
        (lambda file: flipped(file.read_bytes()), "cut off or damaged"),
        (lambda file: rewritten(file, {"arena.toml": b"port = 1"}), "cut off or damaged"),
        (lambda file: with_member(file, "final.json", bytes.upper), "cut off or damaged"),
        (lambda file: b"", "no arena backup"),
        (lambda file: b"name,grade\n", "no arena backup"),
        (lambda file: b"PK\5\6" + bytes(18), "no arena backup"),
        (lambda file: rewritten(file, format=2, sha256=None), "from a newer arena"),
        (lambda file: rewritten(file, release="99.0.0"), r"newer arena \(release 99.0.0\)"),
        (lambda file: rewritten(file, migrations=["registry/9999_later"]), "from a newer arena"),
    ],
)
async def test_a_bad_file_is_refused_before_anything_is_written(original, tmp_path, make, words):
    (tmp_path / "file").write_bytes(make(original.file))
    with pytest.raises(ArenaError, match=f"^.*{words}.*$"):
        await restore_home(tmp_path / "file", tmp_path / "home", external=False)
    assert os.listdir(tmp_path) == ["file"]


async def test_a_backup_from_an_older_release_is_accepted(original, tmp_path):
    (tmp_path / "file").write_bytes(
        rewritten(original.file, release="0.0.9", migrations=["public/0001_shared"])
    )
    async with checked_backup(tmp_path / "file") as backup:
        assert backup.manifest.release == "0.0.9"


async def test_wrong_paths_and_people_lose_nothing(original, tmp_path):
    home, kept = original.arena.home.path, tmp_path / "kept"
    kept.write_text("mine")
    for file, source, actor, words in (
        (kept, home, "operator", "choose a new file name"),
        (tmp_path / "absent/file", home, "operator", "There is no folder"),
        (tmp_path / "file", tmp_path / "absent", "operator", "There is no arena"),
        (tmp_path / "file", home, "ada", "ada is not staff"),
    ):
        with pytest.raises(ArenaError, match=words):
            await back_up(file, source, actor)
    for file, target, words in (
        (tmp_path / "absent", tmp_path / "home", "There is no file"),
        *((original.file, target, "not an empty folder") for target in (tmp_path, kept, home)),
    ):
        with pytest.raises(ArenaError, match=words):
            await restore_home(file, target, external=False)
    assert (os.listdir(tmp_path), kept.read_text()) == (["kept"], "mine")


def test_a_file_that_appears_meanwhile_is_not_replaced(tmp_path):
    with pytest.raises(FileExistsError), private_file(tmp_path / "file", replace=False):
        (tmp_path / "file").write_text("first")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["first"]


async def test_ctrl_c_leaves_no_home_and_no_process(original, tmp_path):
    home = tmp_path / "new" / "home"
    with tempfile.TemporaryFile() as stderr:
        command = [*ARENA, "restore", str(original.file), "--home", str(home)]
        process = start_forked(command, variables(), stderr, first=())  # with a real initdb to interrupt
        await eventually(lambda: asyncio.sleep(0, (home / DRAFT / "postgres.new/PG_VERSION").exists()), 0.02)
        children = psutil.Process(process.pid).children()
        process.send_signal(signal.SIGINT)
        assert (await process.wait(), stderr.tell()) == (130, 0)
    assert not os.listdir(tmp_path)
    assert not [child for child in children if child.is_running()]


def on_a_small_disk(folder, size, *command):
    """The disk is at `folder` for this command alone. What is left on it is listed on stdout."""
    unshare, again = ["unshare", "--mount"], []
    if os.geteuid():
        unshare.append("--map-root-user")
        again = ["unshare", f"--map-user={os.geteuid()}", f"--map-group={os.getegid()}"]
    script = f'mount -t tmpfs -o size={size} small "$0" || exit 77; "$@"; status=$?; ls -A "$0"; exit $status'
    if (
        not shutil.which("unshare")
        or subprocess.run([*unshare, "sh", "-c", script, folder, "true"]).returncode
    ):
        missing("No file system can be mounted here")
    command = [*unshare, "sh", "-c", script, folder, *again, *command]
    return subprocess.run(command, capture_output=True, text=True, env=variables())


def test_a_full_disk_leaves_nothing_behind(original, tmp_path):
    backup = ["backup", tmp_path / "file", "--home", original.arena.home.path]
    restore = ["restore", original.file, "--home", tmp_path / "home"]
    for size, arguments in (("16k", backup), ("1m", restore)):
        error = one_line_error(on_a_small_disk(tmp_path, size, *ARENA, *arguments))
        assert "is full" in error
        assert "free some space" in error


@pytest.mark.long
async def test_a_disk_that_fills_up_while_rows_are_loaded_is_named_as_the_cause(original, tmp_path):
    arena, disk = original.arena, tmp_path / "disk"
    await arena.sql("CREATE TABLE ballast AS SELECT repeat('x', 1000) FROM generate_series(1, 30000)")
    try:
        await back_up(tmp_path / "file", arena.home.path, "operator")
    finally:
        await arena.sql("DROP TABLE ballast")
    disk.mkdir()
    result = on_a_small_disk(disk, "50m", *ARENA, "restore", tmp_path / "file", "--home", disk)
    assert "is full, so nothing was restored" in one_line_error(result)
