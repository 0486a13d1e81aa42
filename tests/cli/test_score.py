import json

import pytest

from arena_client import preset
from tests.agents.trials import first_movers_trial
from tests.support.agents import FIRST, TEMPLATE, agent
from tests.support.arena import cli, one_line_error
from tests.support.machine.sandboxes import best_backend

SEED = 1


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    own, entry = tmp_path_factory.mktemp("own"), tmp_path_factory.mktemp("agent") / "agent.py"
    (own / "metadata.json").write_text('{"id": "tiny", "board": ["....", "....", "....", "...#"], "k": 0.6}')
    entry.write_text(FIRST)
    options = ["--preset", 5, "--env-dir", own, "--budget", 20, "--seed", SEED]
    result = cli("score", entry, *options, "--sandbox", best_backend(), "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_the_json_has_the_curve_of_each_preset_and_own_environment(report):
    first, second = report["environments"]
    assert (first["id"], second["id"], first["fault"], first["illegal_moves"]) == (
        "preset-5",
        "tiny",
        None,
        0,
    )
    assert [point["games"] for point in first["curve"]] == [0, 1, 5, 10, 20]
    assert {point["wins"] + point["draws"] + point["losses"] for point in first["curve"]} == {20}
    weighted = sum(
        weight * point["wins"] / 20
        for weight, point in zip((0.1, 0.3, 0.3, 0.2, 0.1), first["curve"], strict=True)
    )
    assert first["sae"] == pytest.approx(weighted)
    assert report["sae"] == pytest.approx((first["sae"] + second["sae"]) / 2)
    assert first["moves"] > second["moves"] > 0
    assert first["play_seconds"] > 0


async def test_the_seed_decides_the_games(report):
    found = report["environments"][0]["moves"]
    same, other = [await first_movers_trial(preset(5), 5, 20, seed) for seed in (SEED, 0)]
    assert found == same.usage.moves != other.usage.moves
    assert report["environments"][0]["curve"] == [vars(point) for point in same.curve]


def test_a_fault_is_a_result_and_its_line_is_shown(tmp_path):
    (tmp_path / "agent.py").write_text(agent("time.sleep(60)", prepare="assert info.rows == 6, 'too big'"))
    arguments = [
        "--preset",
        0,
        "--preset",
        5,
        "--limit",
        "call_hard_seconds=0.2",
        "--sandbox",
        best_backend(),
    ]
    result = cli("score", tmp_path, *arguments)
    assert result.returncode == 0
    assert "AssertionError: too big" in result.stderr
    assert [line.split()[-1] for line in result.stdout.splitlines() if "preset-" in line] == [
        "crash",
        "call_timeout",
    ]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["missing.py"], "does not exist"),
        ([TEMPLATE, "--preset", 56], "0 to 55"),
        ([TEMPLATE, "--budget", 0], "whole number"),
        ([TEMPLATE, "--limit", "trial_second=9"], "did you mean trial_seconds?"),
        ([TEMPLATE, "--limit", "trial_seconds"], "NAME=VALUE"),
        ([TEMPLATE, "--env-dir", "missing"], "not a folder"),
    ],
)
def test_a_wrong_call_exits_with_2(arguments, words):
    assert words in one_line_error(cli("score", *arguments), status=2)


def test_an_agent_that_the_screen_rejects_is_not_played(tmp_path):
    (tmp_path / "bad.py").write_text(agent("exec('1')"))
    assert "bad.py, line" in one_line_error(cli("score", tmp_path / "bad.py"))
