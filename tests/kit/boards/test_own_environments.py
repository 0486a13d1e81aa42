"""Writing an environment, and playing it in the kit."""

import json
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from arena_client import play_local
from arena_client.boards import authoring
from arena_client.boards.folders import scan
from arena_client.boards.presets import preset
from arena_client.console import ToolError
from arena_client.play.random_mover import RandomMover
from arena_client.play.referee import play
from arena_client.play.trial import Checkpoint, efficiency
from arena_client.report import replays
from tests.support.agents import FIRST, ROOT
from tests.support.kit import BARE, bare_agent, local, unzipped_kit


def ruled(folder, source):
    place = authoring.scaffold(folder, "mine", "4", with_rule=True)
    (place / "rule.py").write_bytes(source if isinstance(source, bytes) else source.encode())
    return place


@pytest.mark.parametrize(
    ("wins", "faulted", "expected"),
    [
        ([14, 0, 0, 0, 0], False, 115),
        ([13, 14, 0, 0, 0], False, 115),
        ([0, 13, 20, 0, 20], False, 100),
        ([0, 0, 0, 14, 20], False, 25),
        ([0, 0, 0, 0, 14], False, 6.25),
        ([13, 13, 13, 13, 13], False, 0),
        ([20, 20], True, 0),
    ],
)
def test_efficiency_on_worked_examples(wins, faulted, expected):
    environment = replace(preset(0), baseline_games=500, target_win_rate=0.7)
    curve = [
        Checkpoint(games, won, 0, 20 - won)
        for games, won in zip((0, 100, 500, 1000, 2000), wins, strict=False)
    ]
    assert efficiency(environment, curve, faulted=faulted) == expected
    assert efficiency(preset(0), curve, faulted=faulted) is None


def test_a_student_scaffolds_one_and_scores_in_it_and_in_the_examples(tmp_path):
    kit = unzipped_kit(tmp_path)

    def envs(*arguments):
        command = [sys.executable, "-m", "arena_client.envs", *arguments]
        return subprocess.run(command, cwd=kit, capture_output=True, text=True, check=True).stdout

    (kit / "first.py").write_text(bare_agent())
    envs("new", "mine", "--size", "4x6")
    assert envs("validate").count("In 200 random games") == 3
    assert "  # # + + + + # #\n  # . . . . . . #\n  + . . B W . . +" in envs("draw", "environments/shore")
    result = local(
        kit,
        "--env-dir=environments",
        "--score",
        "--games=20",
        "--json",
        "--report=report.html",
        "--agent=first",
        python=BARE,
    )
    trials = {trial["environment"]["id"]: trial for trial in json.loads(result.stdout)["trials"]}
    assert [(name, trial["fault"]) for name, trial in trials.items()] == [
        (name, None) for name in ("chain-0001", "mine-0001", "shore-0001")
    ]
    assert [trial["efficiency"] is None for trial in trials.values()] == [True, True, False]
    assert f"Efficiency {trials['shore-0001']['efficiency']:.1f}: 100 is for winning 70%" in result.stderr
    # More discs and the longest line don't always go together.
    games = trials["chain-0001"]["games"]
    assert any(game["winner"] * (game["black_discs"] - game["white_discs"]) < 0 for game in games)
    page = (kit / "report.html").read_text()
    assert all(words in page for words in ("longest unbroken line", "more edge discs", "Efficiency"))
    for options, words in ((["--envd"], "runs no outside code"), (["--opponent=oracle"], "another opponent")):
        assert words in local(kit, "--env-dir=environments", *options, status=1).stderr


def test_a_rule_is_shown_the_last_board_and_decides_what_the_agent_is_told(tmp_path):
    seen = tmp_path / "seen.txt"
    rule = f"def winner(board):\n    open({str(seen)!r}, 'w').write('/'.join(board))\n    return -1\n"
    [environment] = scan(
        ruled(tmp_path, b"\xef\xbb\xbf" + rule.replace("\n", "\r\n").encode()), with_rules=True
    )
    names, told = {}, []
    exec(FIRST, names)
    agent = names["Agent"]()
    agent.observe_outcome = told.append
    play_local(agent, replace(environment, turn_limit=1), n_games=1)
    assert seen.read_text() == "..B./.BB./.WB./...."
    assert [(each.winner, each.black_discs, each.white_discs) for each in told] == [(-1, 4, 1)]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def winner(board)\n", "rule.py, line 1: SyntaxError"),
        ("def wins(board): return 1", "has no winner"),
        ("def winner(board):\n    return board[99]", "rule.py, line 2: IndexError"),
        ("def winner(board): pass", "returned None"),
        ("def winner(board): return True", "returned True"),
        ("def winner(board): return 2", "returned 2"),
        ("def winner(): return 1", "`def winner(board):`"),
        ("import no_such_module", "line 1: ModuleNotFoundError"),
        ("def winner(board): return 1".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_mistake_in_a_rule_names_the_file_and_the_fix(tmp_path, source, words):
    with pytest.raises(ToolError, match=r"rule\.py") as error:
        list(authoring.validate(ruled(tmp_path, source)))
    assert words in str(error.value)


def test_a_rule_file_is_refused_without_being_run(tmp_path):
    ruled(tmp_path, f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(ValueError, match="runs no outside code"):
        scan(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_scaffolding_again_makes_the_next_version_and_bad_arguments_make_nothing(tmp_path):
    for name, size in (("../up", "8"), ("", "8"), ("ring", "3"), ("ring", "8 by 8"), ("ring", "4x17")):
        with pytest.raises(ToolError):
            authoring.scaffold(tmp_path, name, size, with_rule=False)
    assert not list(tmp_path.iterdir())
    for size in ("8", "4X6"):
        authoring.scaffold(tmp_path, "ring", size, with_rule=False)
    assert [(each.id, each.rows, each.cols) for each in scan(tmp_path)] == [
        ("ring-0001", 8, 8),
        ("ring-0002", 4, 6),
    ]


def test_validate_finds_games_that_are_no_games(tmp_path):
    file = tmp_path / "metadata.json"
    file.write_text(json.dumps({"id": "a", "board": ["...."] * 4, "k": 0.5}))
    assert "  Warning: black and white never won. Check that it can be done." in authoring.validate(file)
    file.write_text(json.dumps({"id": "a", "board": ["####", "#..#", "#..#", "####"], "k": 0.6}))
    with pytest.raises(ToolError, match="nobody has a first move"):
        list(authoring.validate(file))


def test_the_picture_marks_the_cells_that_count(tmp_path):
    list(authoring.draw(ROOT / "kit/environments/shore", tmp_path / "shore.svg"))
    paths = {each.get("class"): each.get("d") for each in ElementTree.parse(tmp_path / "shore.svg").iter()}
    assert (paths["judged"].count("M"), paths["obstacles"].count("M")) == (12, 12)


def test_a_draw_on_the_corners_is_not_blamed_on_an_illegal_move():
    environment = replace(preset(0), share_of="corners", turn_limit=1)
    game = play(environment, RandomMover(b"1"), RandomMover(b"2"))
    assert (game.black_discs, game.white_discs, game.winner) == (4, 1, 0)
    assert replays.verdict(environment, game, 1).startswith("A draw: each side has ")
