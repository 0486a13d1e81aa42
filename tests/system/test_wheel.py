"""What is built from the sdist is a whole arena, with no checkout beside it."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.support.agents import ROOT
from tests.support.arena import variables
from tests.support.sandboxes import best_backend


@pytest.mark.long
@pytest.mark.timeout(900)
def test_the_demo_runs_from_a_wheel_built_from_the_sdist(tmp_path):
    source = shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "*.egg-info", "*.so")
    )
    subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, source], check=True)
    shutil.rmtree(source)
    [wheel] = tmp_path.glob("*.whl")
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    programs = tmp_path / "venv" / "bin"
    subprocess.run([programs / "pip", "install", "--constraint", ROOT / "constraints.txt", wheel], check=True)

    command = [programs / "arena", "demo", "--sandbox", best_backend(), "--json"]
    report = json.loads(subprocess.check_output(command, cwd=tmp_path, env=variables()))
    assert {row["handle"] for row in report["standings"]} == {"random", "greedy", "template", "lookahead"}
