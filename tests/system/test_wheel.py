"""What is built from the sdist is a whole arena, with no checkout beside it."""

import json
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest

from tests.support.agents import ROOT
from tests.support.arena import variables
from tests.support.sandboxes import best_backend

TOOLKIT_PROGRAM = """
from expanded_othello import BatchEnv, agents, evaluate

assert evaluate(agents.MCTSAgent(seed=0), "random", [0], seed=0)[0]["win_rate"] > 0.5
assert BatchEnv(2).step([20, 29]).players.tolist() == [-1, -1]
"""


def assert_no_reference_agent_is_in(wheel, sdist):
    """Anyone may have a wheel, and a student could hand these agents in. A copy may have any name."""
    with zipfile.ZipFile(wheel) as zipped, tarfile.open(sdist) as tarred:
        shipped = {name: zipped.read(name) for name in zipped.namelist()}
        shipped |= {member.name: tarred.extractfile(member).read() for member in tarred if member.isfile()}
    folders = {"adaptive_minimax", "champion", "ppo"}
    files = [path for folder in folders for path in (ROOT / "agents" / folder).rglob("*") if path.is_file()]
    private = {path.read_bytes() for path in files} - {b""}
    assert [name for name, data in shipped.items() if data in private or folders & set(name.split("/"))] == []


@pytest.mark.long
@pytest.mark.timeout(900)
def test_the_demo_runs_from_a_wheel_built_from_the_sdist(tmp_path):
    source = shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "*.egg-info", "*.so")
    )
    subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, source], check=True)
    shutil.rmtree(source)
    [wheel] = tmp_path.glob("*.whl")
    assert_no_reference_agent_is_in(wheel, *tmp_path.glob("*.tar.gz"))
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    programs = tmp_path / "venv" / "bin"
    subprocess.run([programs / "pip", "install", "--constraint", ROOT / "constraints.txt", wheel], check=True)
    subprocess.run([programs / "python", "-c", TOOLKIT_PROGRAM], cwd=tmp_path, env=variables(), check=True)

    command = [programs / "arena", "demo", "--sandbox", best_backend(), "--json"]
    report = json.loads(subprocess.check_output(command, cwd=tmp_path, env=variables()))
    assert {row["handle"] for row in report["standings"]} == {"random", "greedy", "template", "lookahead"}
