"""python -m arena_client.local"""

import json
import os
import pty
import re
import signal
import subprocess
import sys

import pytest

from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.local import choose_environments, parse
from arena_common.net.certificates import issue_certificates
from arena_common.settings import Settings
from arena_ops.children import running
from arena_ops.home import run_folder
from tests.support.agents import TEMPLATE, agent
from tests.support.arena import cli, variables
from tests.support.kit import BARE, bare_agent, local, unzipped_kit
from tests.support.machine.forks import ForkedService, run_forked
from tests.support.machine.sandboxes import best_backend

CLUMSY = agent(
    "if self.turns % 23 == 0: return -5", observe="self.turns += outcome.winner + outcome.games_used"
)

CLOCK_COLUMN = r"(?<=\d\.\d{3}) +\d+%(?= +\d+\n)"  # between a trial's SAE and its illegal moves


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    return unzipped_kit(tmp_path_factory.mktemp("local"), Limits(budget=8))


@pytest.fixture
def first(kit):
    """An agent that is quick to start and to move."""
    (kit / "first.py").write_text(bare_agent())
    return "first"


def forked(*arguments, status=0, **extra):
    """As `local`, with the full package already imported, as are the services that --envd starts."""
    result = run_forked("arena_client.local", list(map(str, arguments)), variables(**extra))
    assert result.returncode == status, result.stderr
    assert status == 0 or "Traceback" not in result.stderr
    return result


def played(kit, *arguments, **options):
    return outcome(local(kit, *arguments, "--json", **options))


def outcome(result):
    """The JSON of a run, without the clock readings, and its table."""

    def timeless(fields):
        return {name: value for name, value in fields.items() if not name.endswith("_seconds")}

    table = re.sub(r"The machine was busy.*\n", "", result.stderr)
    return json.loads(result.stdout, object_hook=timeless), re.sub(CLOCK_COLUMN, "", table)


def rows(printed, prefix):
    return [line.split() for line in printed.splitlines() if line.startswith(prefix)]


def test_the_list_has_all_56_with_k_and_the_ladder_is_this_arenas(kit):
    listed = rows(local(kit, "--list", python=BARE).stdout, "preset-")
    assert (len(listed), listed[24][:3], listed[49][2:4]) == (
        56,
        ["preset-24", "8x8", "0.6"],
        ["-0.01", "10"],
    )
    assert [row[2] for row in rows(local(kit, "--list", "--ladder").stdout, "ladder-")] == ["0.57", "-0.01"]


def test_the_table_has_a_row_for_each_preset_and_opponent_that_agrees_with_the_games(kit):
    results, printed = played(
        kit, "--preset", 5, 47, "--games", 10, "--opponent", "random", "greedy", python=BARE
    )
    table = rows(printed, "preset-")
    assert [(row[0], row[4]) for row in table] == [
        (f"preset-{n}", name) for n in (5, 47) for name in ("random", "greedy")
    ]
    for row, match in zip(table, results["matches"], strict=True):
        outcomes = [game["winner"] * (-1) ** number for number, game in enumerate(match["games"])]
        assert row[5:8] == [f"{outcomes.count(outcome) * 10}%" for outcome in (1, 0, -1)]


def test_a_terminal_sees_progress(kit):
    ours, theirs = pty.openpty()
    command = [*BARE, "-m", "arena_client.local", "--preset", "5", "--games", "3"]
    subprocess.run(command, cwd=kit, stderr=theirs, stdout=subprocess.DEVNULL, check=True)
    os.close(theirs)
    with os.fdopen(ours, "rb", buffering=0) as terminal:
        assert b"preset-5 against random: game 1 of 3" in terminal.read(1000)


@pytest.mark.parametrize("referee", [(), ("--envd",)])
def test_ctrl_c_ends_it_at_once_and_quietly(kit, referee):
    command = [
        *([sys.executable] if referee else BARE),
        "-m",
        "arena_client.local",
        "--games",
        "10",
        "--opponent",
        "random",
        "oracle",
        *referee,
    ]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=kit, start_new_session=True, **pipes) as playing:
        next(line for line in playing.stdout if line.startswith("preset-0"))
        os.killpg(playing.pid, signal.SIGINT)
        printed, complained = playing.communicate()
    assert (playing.returncode, "preset-49" in printed, "Traceback" in complained) == (130, False, False)


def test_score_is_the_servers_protocol():
    results, printed = outcome(forked("--score", "--preset", 26, "--games", 20, "--seed", 4, "--json"))
    arguments = ["--preset", 26, "--budget", 20, "--seed", 4, "--sandbox", best_backend(), "--json"]
    served = json.loads(cli("score", TEMPLATE, *arguments).stdout)
    assert (results["sae"], results["trials"][0]["curve"]) == (
        served["sae"],
        served["environments"][0]["curve"],
    )
    assert rows(printed, "Mean")[0][-1] == f"{served['sae']:.3f}"


def test_score_defaults_to_the_stamped_ladder_and_budget_and_writes_a_report(kit, first):
    results, _ = played(kit, "--agent", first, "--score", "--report", "report.html", python=BARE)
    trials = [(trial["environment"]["id"], trial["curve"][-1]["games"]) for trial in results["trials"]]
    assert trials == [("ladder-00", 8), ("ladder-01", 8)]
    assert "ladder-01" in (kit / "report.html").read_text(encoding="utf-8")


def test_blind_environments_are_fresh_and_k_comes_only_afterwards(kit, first):
    results, printed = played(kit, "--agent", first, "--blind", 1, "--games", 2, python=BARE)
    during, after = rows(printed, "blind-00")
    [environment] = [trial["environment"] for trial in results["trials"]]
    assert (during[2:4], float(after[2])) == (["?", "?"], environment["k"])
    seed = printed.partition("--seed ")[2].split()[0]
    again, fresh = (
        choose_environments(parse(["--blind", "1", *more])).popitem()[1] for more in (["--seed", seed], [])
    )
    assert again == Environment(**environment) != fresh


@pytest.mark.parametrize("is_match", [True, False], ids=["matches", "a trial"])
def test_envd_plays_the_same_games_for_a_seed(tmp_path, monkeypatch, is_match):
    monkeypatch.chdir(tmp_path)
    (clumsy := tmp_path / "clumsy.py").write_text(CLUMSY)
    where = (
        ("--preset", 26, "--opponent", "random", "oracle", clumsy)
        if is_match
        else ("--preset", 33, "--score")
    )
    arguments = ("--agent", clumsy, *where, "--games", 3, "--seed", 3, "--json")
    results, printed = outcome(forked(*arguments))
    only_the_kits = r"^  In preset(?s:.*?)own process: .*\n|^(Peak memory|Not judged here).*\n"
    assert outcome(forked(*arguments, "--envd")) == (results, re.sub(only_the_kits, "", printed, flags=re.M))


async def test_envd_can_be_one_at_an_address():
    arguments = ("--preset", 5, "--games", 4, "--json")
    with run_folder() as folder:
        issue_certificates(folder / "tls")
        settings, tls = (
            Settings(run_dir=folder, tls_dir=folder / "tls"),
            {"ARENA_TLS_DIR": str(folder / "tls")},
        )
        at_address = (*arguments, "--envd", settings.address("envd"))
        async with running(ForkedService("envd", settings, folder), restart=False):
            assert outcome(forked(*at_address, **tls)) == outcome(forked(*arguments))
        assert "envd could not referee" in forked(*at_address, status=1, **tls).stderr


def test_without_the_full_package_envd_says_how_to_get_it(kit):
    assert "pip install" in local(kit, "--envd", python=BARE, status=1).stderr


@pytest.mark.parametrize("referee", [(), ("--envd",)])
def test_a_fault_is_shown_with_its_line_and_laid_on_the_right_side(tmp_path, referee):
    (brittle := tmp_path / "brittle.py").write_text(
        agent(observe="print('chatter'); assert outcome.games_used < 3, 'snapped'")
    )
    result = forked("--agent", brittle, "--preset", 5, "--games", 4, *referee)
    assert "Stopped after 2 games by crash: agent.py, line" in result.stdout
    assert "chatter" in result.stderr
    assert "in the opponent" in forked("--opponent", brittle, "--preset", 5, "--games", 4, *referee).stdout


def test_illegal_moves_have_their_cause_and_an_agent_that_cannot_load_is_a_failure(kit):
    (kit / "pairs.py").write_text(agent("return (2, 3)"))
    assert (
        "act returned a tuple"
        in local(kit, "--agent", "pairs", "--preset", 5, "--games", 1, python=BARE).stdout
    )
    (kit / "needy.py").write_text(agent(top="import numpy"))
    command = [*BARE, "-m", "arena_client.local", "--agent", "needy"]
    result = subprocess.run(command, cwd=kit, capture_output=True, text=True)
    assert (result.returncode, "pip install numpy" in result.stderr.splitlines()[-1]) == (1, True)


def test_an_agent_that_cannot_load_is_called_by_its_entry_file(kit):
    (kit / "bot").mkdir()
    (kit / "bot" / "main.py").write_text(agent(top="1 / 0"))
    command = [*BARE, "-m", "arena_client.local", "--agent", "bot"]
    result = subprocess.run(command, cwd=kit, capture_output=True, text=True)
    assert "which runs as main.py, can't be loaded. main.py, line" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (("--preset", 56), 2, "0 to 55"),
        (("--ladder", 2), 2, "0 to 1"),
        (("--games", 0), 2, "--games runs from 1"),
        (("--score", "--opponent", "greedy"), 2, "random mover"),
        (("--report", "my_agent.py"), 2, ".html file"),
        (("--agent", "nobody"), 1, "no nobody or nobody.py"),
        (("--opponent", "orcale"), 1, "random, greedy, oracle"),
    ],
)
def test_a_mistake_gets_the_fix(kit, arguments, status, words):
    assert words in local(kit, *arguments, python=BARE, status=status).stderr
