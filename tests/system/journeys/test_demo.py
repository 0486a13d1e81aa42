import json
import secrets
import signal
import subprocess
from contextlib import closing

import psutil
import pytest
import requests

from arena_ops.home import Home
from arena_sandboxd.backends.container import connect
from tests.support.agents import FIRST
from tests.support.arena import ARENA, cli, variables
from tests.support.machine.sandboxes import require_backend

pytestmark = pytest.mark.long


def processes_with(tag):
    """Whatever the demo starts inherits the variable, apart from sandboxes, which have its folder."""
    found = psutil.process_iter(["environ", "cmdline"], ad_value=None)
    return [process for process in found if tag in str(process.info)]


@pytest.mark.extra
@pytest.mark.parametrize("backend", ["docker", "bubblewrap"])
def test_the_demo_prints_standings_and_leaves_nothing(tmp_path, backend):
    require_backend(backend)
    tag = secrets.token_hex(8)
    result = cli("demo", "--home", tmp_path, "--sandbox", backend, "--json", DEMO_TAG=tag)
    assert result.returncode == 0, result.stderr
    assert "100 games" in result.stderr
    assert "Trials: " in result.stderr
    report = json.loads(result.stdout)
    assert (report["sandbox"], report["round"]["progress"]["heats_done"]) == (backend, 28)
    assert [(row["handle"], row["faults"]) for row in report["standings"][:2]] == [
        ("lookahead", {}),
        ("template", {}),
    ]
    assert processes_with(tag) == []
    if backend == "docker":
        with closing(connect()) as docker:
            assert Home(tmp_path).settings().arena_id not in str(docker.containers(all=True))


@pytest.mark.extra
def test_with_no_sandbox_the_demo_says_so_and_serves_but_takes_no_uploads(tmp_path):
    no_sandbox = tmp_path / "bin"
    no_sandbox.mkdir()
    (no_sandbox / "bwrap").write_text("#!/bin/sh\necho 'no namespaces here' >&2; exit 1\n")
    (no_sandbox / "bwrap").chmod(0o755)
    environment = variables(ARENA_GRADER_IMAGE="othello-arena-grader:absent")
    environment["PATH"] = f"{no_sandbox}:{environment['PATH']}"
    command = [*ARENA, "demo", "--home", tmp_path / "home", "--serve", "--json"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=environment
    ) as demo:
        try:
            report = json.loads(demo.stdout.readline())
            assert "lookahead" in requests.get(f"{report['url']}/leaderboard").text
            added = cli(
                "admin", "--home", tmp_path / "home", "accounts", "add", "guest", "--approved", "--json"
            )
            headers = {"Authorization": f"Bearer {json.loads(added.stdout)['token']}"}
            refused = requests.post(
                f"{report['url']}/api/v1/submissions", files={"file": ("a.py", FIRST)}, headers=headers
            )
        finally:
            demo.send_signal(signal.SIGINT)
        notes = demo.stderr.read()
    assert (report["sandbox"], refused.status_code, demo.returncode) == ("process", 403, 0)
    assert "NO ISOLATION" in notes
