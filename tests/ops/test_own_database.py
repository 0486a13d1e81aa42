"""A home keeps its database and its rules, whatever the variables of the shell that a command runs in."""

import subprocess
import tempfile

import asyncpg
import pytest

from arena_client.limits import Limits
from arena_common.errors import ArenaError
from arena_ops.home import Home
from arena_ops.own_database import refuse_another_database, remember_database
from tests.support.arena import ARENA, arena_up, cli, one_line_error, variables
from tests.support.machine.forks import start_forked
from tests.support.machine.sandboxes import best_backend


async def refusal_of_up(home, **extra):
    """An arena that does start is stopped again, so that the test fails and does not hang."""
    command = [*ARENA, "up", "--home", str(home), "--port", "0", "--sandbox", best_backend(), "--json"]
    with tempfile.TemporaryFile("w+") as stderr:
        process = start_forked(command, variables(**extra), stderr)
        if started := await process.stdout.readline():
            process.terminate()
        await process.wait()
        stderr.seek(0)
        said = stderr.read()
    return one_line_error(subprocess.CompletedProcess(command, process.returncode, started.decode(), said))


async def new_database(arena, name, owner="arena"):
    await arena.sql(f"CREATE DATABASE {name} OWNER {owner}")
    return arena.database_url.replace("arena@/postgres", f"{owner}:hunter2@/{name}")


@pytest.fixture(scope="module")
async def stopped(still_arena, tmp_path_factory):
    """A home that ran with its database and two rules in variables, and a backup made without the rules."""
    await still_arena.sql("CREATE ROLE course LOGIN CREATEROLE")
    # The neighbouring arena made these two.
    await still_arena.sql("GRANT arena_registry, arena_scheduler TO course WITH ADMIN OPTION")
    folder, url = tmp_path_factory.mktemp("stopped"), await new_database(still_arena, "original", "course")
    home, file = folder / "home", folder / "backup.zip"
    given = {"ARENA_DATABASE_URL": url, "ARENA_RUNS_PER_WEEK": "5"}
    async with arena_up(home, budget=7, head_start=False, forked=True, **given) as arena:
        assert (await (await arena.student("outside")).submit())["active"]
    saved = cli("backup", file, "--home", home, ARENA_DATABASE_URL=url.replace("hunter2", "changed"))
    assert saved.returncode == 0, saved.stderr
    return home, url, file


@pytest.fixture(scope="module")
def restored(stopped, tmp_path_factory):
    home = tmp_path_factory.mktemp("restored")
    result = cli("restore", stopped[2], "--home", home)
    assert (result.returncode, "Next: arena up" in result.stdout) == (0, True), result.stderr
    return home


async def test_an_operators_own_database_needs_only_an_owner_with_createrole(stopped):
    home, url, _ = stopped
    assert not (home / "postgres").exists()
    connection = await asyncpg.connect(url)
    [submission] = await connection.fetch("SELECT handle, status FROM registry.submissions")
    await connection.close()
    assert tuple(submission) == ("outside", "passed")


def test_rules_that_were_variables_come_back(restored):
    settings = Home(restored).settings()
    assert (settings.runs_per_week, Limits().changed(settings.limits).budget) == (5, 7)


async def test_a_restored_arena_keeps_out_of_the_originals_database(stopped, restored, tmp_path):
    _, url, _ = stopped
    error = await refusal_of_up(restored, ARENA_DATABASE_URL=url)
    assert "has a private database" in error
    assert "hunter2" not in error
    backup = cli("backup", tmp_path / "file", "--home", restored, ARENA_DATABASE_URL=url)
    assert "has a private database" in one_line_error(backup)


async def test_so_does_one_that_was_restored_into_an_external_database(still_arena, stopped, tmp_path):
    _, url, file = stopped
    new = await new_database(still_arena, "copied")
    assert not cli(
        "restore", file, "--home", tmp_path, "--external-database", ARENA_DATABASE_URL=new
    ).returncode
    assert "unset the variable" in await refusal_of_up(tmp_path, ARENA_DATABASE_URL=url)


async def test_a_forgotten_or_wrong_variable_starts_no_other_arena(still_arena, stopped):
    home, _, _ = stopped
    for extra in ({}, {"ARENA_DATABASE_URL": await new_database(still_arena, "another")}):
        error = await refusal_of_up(home, **extra)
        assert ":5432/original, but database_url" in error
        assert error.endswith(f"delete {home / 'external-database'}.")
    assert not (home / "postgres").exists()
    assert "hunter2" not in (home / "external-database").read_text()


@pytest.mark.parametrize(
    ("url", "same"),
    [
        ("postgres://other:hunter2@db:5432/term?sslmode=require", True),
        ("postgresql://db/term?password=x@hunter2", True),
        ("postgresql:///?host=db&dbname=term", True),
        ("postgresql://term@db", True),
        ("postgresql://me:hunter2@db:5433/term", False),
        ("postgresql://me:hunter2@[::1]/term", False),
        ("postgresql://me:hunter2/x@db/term", False),
        ("postgresql://me:hunter2?x@db/term", False),
    ],
)
def test_a_database_is_known_by_its_host_port_and_name(tmp_path, url, same):
    home = Home(tmp_path)
    remember_database(home, "postgresql://me:secret@db/term")
    if same:
        refuse_another_database(home, url)
    else:
        with pytest.raises(ArenaError, match="keeps its data in db:5432/term") as refusal:
            refuse_another_database(home, url)
        assert "hunter2" not in str(refusal.value)
