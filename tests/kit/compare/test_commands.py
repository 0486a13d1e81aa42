"""`compare.py` and `arena_client.league` as a student runs them, with no package installed."""

import json
import os
import signal
import subprocess
import time

import psutil
import pytest

from tests.support.kit import BARE, bare_agent, unzipped_kit

HELPED = bare_agent(top="import helper", prepare="helper.check(open('version.txt').read())")


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    """Its two versions have the same names for their files, and a student's modules hide Python's own."""
    folder = unzipped_kit(tmp_path_factory.mktemp("compare"))
    for version, check in (
        ("v1", "print('chatter'); raise KeyError(version)"),
        ("v2", "assert version == 'v2'"),
    ):
        files = {"my_agent.py": HELPED, "helper.py": f"def check(version): {check}", "version.txt": version}
        (folder / "scratch" / version).mkdir(parents=True)
        for name, text in files.items():
            (folder / "scratch" / version / name).write_text(text)
    for name in ("queue", "signal", "pickle"):
        (folder / f"{name}.py").write_text("raise SystemExit('the student has a module of this name')")
    return folder


def run(kit, *arguments, status=0):
    done = subprocess.run([*BARE, *arguments], cwd=kit, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr
    return done


@pytest.mark.long
def test_it_stops_once_it_can_tell_and_names_the_agent_that_faults(kit):
    done = run(kit, "compare.py", "scratch/v1", "scratch/v2", "--games=1", "--seed=1", "--cores=2", "--json")
    result = json.loads(done.stdout)
    assert (result["verdict"], result["stopped"]) == ("better", "decided")
    assert 0 < result["interval"][0] < result["difference"] < result["interval"][1]
    played = [f"blind-{number:02}" for number in range(result["environments"])]
    assert [each["environment"] for each in result["samples"]] == played
    assert sum(each["environments"] for each in result["conditions"]) == len(played)
    assert [(each["agent"], each["kind"]) for each in result["problems"]] == [("scratch/v1", "crash")] * len(
        played
    )
    assert "scratch/v1: crash in blind-00" in done.stderr
    assert "KeyError: 'v1'" in done.stderr
    assert "chatter" not in done.stderr
    assert done.stderr.splitlines()[-1].startswith("better: scratch/v2 would score")


def test_the_same_code_is_unclear_without_a_game(kit):
    result = json.loads(run(kit, "compare.py", "scratch/v2", "scratch/v2/my_agent.py", "--json").stdout)
    assert (result["verdict"], result["stopped"], result["interval"]) == ("unclear", "same_code", [0, 0])


@pytest.fixture
def ctrl_c_works():
    """Tests that run in the background ignore it, and so would their children."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("ctrl_c_works")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_ctrl_c_gives_the_result_so_far_and_nothing_outlives_the_tool(kit, tmp_path, ending):
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    # The first environment has 6 rows and ends in a fault. In the second the agent waits.
    waits = "assert info.rows != 6\nos.mkdir(os.path.expanduser('~/waiting'))\ntime.sleep(25)"
    (tmp_path / "waits.py").write_text(bare_agent(prepare=waits))
    command = [*BARE, "compare.py", "scratch/v1", tmp_path / "waits.py", "--seed=1", "--cores=1", "--json"]
    with subprocess.Popen(
        command,
        cwd=kit,
        env=os.environ | {"TMPDIR": str(temporary)},
        stdout=subprocess.PIPE,
    ) as tool:
        while not any("waiting" in folders for _, folders, _ in os.walk(temporary)):
            assert tool.poll() is None
            time.sleep(0.1)
        family = psutil.Process(tool.pid).children(recursive=True)
        tool.send_signal(ending)
        said = tool.stdout.read()
    while any(map(is_alive, family)):
        time.sleep(0.02)
    assert list(temporary.iterdir()) == []
    if ending == signal.SIGINT:
        result = json.loads(said)
        assert (tool.returncode, result["verdict"], result["stopped"]) == (130, "unclear", "interrupted")
        assert result["environments"] == 1


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_league_is_rehearsed_on_the_ladder_with_built_in_opponents(kit):
    agents = ["scratch/v1", "scratch/v2", "greedy", "random"]
    done = run(kit, "-m", "arena_client.league", *agents, "--games=2", "--seed=0", "--json")
    result = json.loads(done.stdout)
    rows = {row["handle"]: row for row in result["standings"]}
    assert result["environments"] == ["ladder-00", "ladder-01"]
    assert sum(row["points"] for row in rows.values()) == 2 * 4 * 3
    assert [rows["scratch/v1"][field] for field in ("rank", "losses", "faults")] == [4, 12, {"crash": 2}]
    assert rows["greedy"]["head_to_head"]["scratch/v1"] == {"wins": 4, "draws": 0, "losses": 0}
    assert "2 crash" in done.stderr


def test_a_league_can_be_played_where_a_rule_file_decides(kit):
    agents = ["scratch/v2", "random"]
    done = run(
        kit, "-m", "arena_client.league", *agents, "--env-dir=environments/chain", "--games=1", "--json"
    )
    assert sum(row["points"] for row in json.loads(done.stdout)["standings"]) == 2


def test_a_league_needs_two_agents(kit):
    assert "two agents or more" in run(kit, "-m", "arena_client.league", "my_agent", status=2).stderr
