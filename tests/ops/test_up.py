"""Starting and stopping. Whatever keeps an arena from starting is one line with its remedy."""

import os
import signal
import socket
import tempfile

import pytest

from arena_ops.home import Home
from tests.support.agents import TEMPLATE
from tests.support.arena import arena_up, child_named, cli, eventually, is_alive, one_line_error, variables
from tests.support.machine.forks import run_forked
from tests.support.machine.sandboxes import best_backend, require_backend


def up(home, *arguments, **extra):
    return cli("up", "--home", home, "--port", 0, "--sandbox", best_backend(), *arguments, **extra)


@pytest.mark.parametrize(
    ("text", "words"), [("prot = 1", "did you mean port?"), ("[limits]\nbudget = -1", "whole number")]
)
def test_a_bad_setting_in_the_file(tmp_path, text, words):
    (tmp_path / "arena.toml").write_text(text)
    error = one_line_error(up(tmp_path))
    assert words in error
    assert "arena.toml" in error


def test_a_bad_setting_in_a_variable(tmp_path):
    assert "runs_per_week (in the environment)" in one_line_error(up(tmp_path, ARENA_RUNS_PER_WEEK="many"))


def test_a_port_in_use(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        error = one_line_error(up(tmp_path, "--port", port))
    assert f"Port {port}" in error
    assert "--port" in error


def test_no_postgresql(tmp_path):
    assert "apt-get install postgresql" in one_line_error(up(tmp_path, ARENA_POSTGRES_BIN=str(tmp_path)))


def score_in_bubblewrap(**extra):
    return run_forked("arena_cli", ["score", str(TEMPLATE), "--sandbox", "bubblewrap"], variables(**extra))


def test_no_bubblewrap(tmp_path):
    result = score_in_bubblewrap(PATH=str(tmp_path))
    assert "bubblewrap" in one_line_error(result)


def test_a_temporary_folder_that_sandboxes_cannot_enter_is_told_the_variable_that_moves_it():
    require_backend("bubblewrap")
    if os.geteuid() != 0:
        pytest.skip("only root gives a sandbox a user of its own")
    with tempfile.TemporaryDirectory(dir="/tmp") as private:
        result = score_in_bubblewrap(TMPDIR=private)
    assert f"can't pass through {private}; set TMPDIR" in one_line_error(result)


def test_a_database_that_is_not_there(tmp_path):
    url = f"postgresql://me:hunter2@/arena?host={tmp_path}"
    error = one_line_error(up(tmp_path, ARENA_DATABASE_URL=url))
    assert "Check database_url" in error
    assert "hunter2" not in error


def test_a_home_that_is_a_file(tmp_path):
    (tmp_path / "file").touch()
    assert "Check the path" in one_line_error(up(tmp_path / "file"))


def test_a_folder_with_other_files_is_left_alone(tmp_path):
    (tmp_path / "run").write_text("my script")
    assert "a new folder" in one_line_error(up(tmp_path), status=2)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("run", "my script")]


def test_admin_with_no_arena_running(tmp_path):
    assert "arena up" in one_line_error(cli("admin", "--home", tmp_path, "accounts", "list"))


def test_the_demo_keeps_out_of_a_real_home(tmp_path):
    (tmp_path / "arena.toml").touch()
    assert "empty or new folder" in one_line_error(cli("demo", "--home", tmp_path), status=2)


async def test_a_long_odd_home_is_held_by_one_arena_and_each_service_has_only_its_own_settings(tmp_path):
    home = tmp_path / ("çà et là, " * 12).strip()
    async with arena_up(home, head_start=False) as arena:
        assert arena.started["sign_in_url"].startswith(arena.url)
        assert "already running" in one_line_error(up(home))
        assert (await arena.visitor.get("/healthz")).status == 200
        holders = [
            name
            for name in ("gateway", "registry", "scheduler", "worker", "envd", "sandboxd")
            if "ARENA_DATABASE_URL" in child_named(arena, name).environ()
        ]
        assert holders == ["registry", "scheduler", "worker"]
        run_dir = arena.settings.run_dir
    assert not run_dir.exists()
    assert not Home(home).is_running


@pytest.mark.long
async def test_when_the_supervisor_is_killed_its_children_end_and_the_home_opens_again(tmp_path):
    async with arena_up(tmp_path, exit_status=-signal.SIGKILL) as arena:
        student = await arena.student()
        family, run_dir = arena.process.children(recursive=True), arena.settings.run_dir
        arena.process.kill()

    async def all_gone():
        return not any(map(is_alive, family))

    await eventually(all_gone)
    async with arena_up(tmp_path) as arena:
        student.url = arena.url
        assert (await student.get("quota")).status == 200
    assert not run_dir.exists()
