import subprocess
import sys

import pytest

from arena_cli.groups import GROUPS
from tests.support.arena import cli


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "arena_cli", "--help"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.split()[-1].partition(".")[0] for line in lines}
    assert "typer" in imported
    assert imported.isdisjoint({"asyncio", "google", "grpc", "numpy", "pydantic", "rich"})


@pytest.mark.parametrize("name", GROUPS)
def test_a_group_lists_its_commands(name):
    said = cli(name, "--help").stdout
    assert GROUPS[name] in said
    assert "Commands:" in said
