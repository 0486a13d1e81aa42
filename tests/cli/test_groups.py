import subprocess
import sys

import pytest

from arena_cli.groups import GROUPS
from arena_client.stamp import RELEASE
from tests.support.arena import cli, one_line_error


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


def test_version_gives_the_release():
    assert cli("--version").stdout == f"arena {RELEASE}\n"


@pytest.mark.parametrize(
    ("words", "remedy"),
    [
        ("accounts list", "`arena admin accounts`"),
        ("admin accounts list --home elsewhere", "`arena admin --home DIR accounts ...`"),
        ("admin rounds --as=ada list", "`arena admin --as HANDLE rounds ...`"),
        ("admin grades export grades.XLSX", "name the file grades.csv"),
    ],
)
def test_a_common_slip_is_told_its_remedy(words, remedy, tmp_path):
    assert remedy in one_line_error(cli(*words.split(), ARENA_HOME=str(tmp_path)), 2)


def test_an_unknown_flag_is_still_unknown(tmp_path):
    result = cli("admin", "--home", tmp_path, "accounts", "list", "--house")
    assert (result.returncode, "No such option: --house" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    "words",
    ["accounts link \udcff", "rounds list --kind \udcff", "playoff start --env \udcff"],
    ids=lambda words: words.split()[0],
)
def test_bytes_that_are_not_text_are_refused_and_not_sent_changed(words, still_arena):
    assert "not valid text" in one_line_error(still_arena.admin(*words.split()), 2)
