"""The open suite, seeds, checkpoints and the record of games in `arena benchmark`."""

import json
import random
import sys
import sysconfig
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy
import pytest

from arena_cli.benchmark import options
from arena_cli.benchmark.agent_code import choose_packages
from arena_cli.offline.trials import choose_environments
from arena_client.boards.draw import open_objectives
from arena_client.boards.objectives import Objective
from arena_client.boards.open_set import public_set
from arena_client.environment import Environment
from arena_client.play.games import ILLEGAL_MOVES, Game
from arena_client.play.random_mover import RandomMover
from arena_client.play.referee import play_out
from arena_common.errors import ArenaError, UsageError
from arena_engine.environments import native_rules
from arena_grading.benchmark.references import certainty
from tests.support.arena import cli

AGENT = """
import random, sys, numpy, torch
assert sys.executable.endswith("/conda/bin/python")
from . import helper
class Agent:
    def prepare(self, env_info):
        print("drew", random.random(), numpy.random.random(), torch.seeded_with, env_info.interaction_budget)
    def tell(self, objective):
        print("told", sorted(objective.items()))
    def act(self, obs, mask):
        return random.choice(mask.nonzero()[0])
"""
TORCH = "def manual_seed(seed):\n    global seeded_with\n    seeded_with = seed\n"
GAMES = ["--checkpoints=0,2,3", "--checkpoint-games=2", "--games=4", "--checkpoint-opponent=mcts-5"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("open")
    packages = folder / "conda" / sysconfig.get_path("purelib", "venv", {"base": "."})
    for path, text in {
        folder / "agent/agent.py": AGENT,
        folder / "agent/helper.py": "",
        folder / "conda/conda-meta/history": "",
        packages / "torch/__init__.py": TORCH,
    }.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    (folder / "conda/bin").mkdir()
    (folder / "conda/bin/python").symlink_to(Path(sys.executable).resolve())
    arguments = ["--suite=open", "--fresh=1", "--seed=7", "--seeds=2", "--tell", "--sandbox=process", *GAMES]
    result = cli(
        "benchmark", folder / "agent", "--out", folder / "out", "--packages", folder / "conda", *arguments
    )
    assert result.returncode == 0, result.stderr
    summary = json.loads((folder / "out/results.json").read_text())
    assert [each["fault"] for each in summary["environments"]] == [None, None], result.stderr
    return folder / "out", result, summary


def environment_of(fields):
    return Environment(**{name: fields[name] for name in ("id", "board", "turn_limit", *Objective._fields)})


def test_each_seed_reaches_the_agent_and_only_the_reference_is_told(run):
    out, _, summary = run
    for seed in (7, 8):
        drew = f"drew {random.Random(seed).random()} {numpy.random.RandomState(seed).random()} {seed} 3\n"
        assert (out / f"output/000-seed{seed}.txt").read_text() == drew
    objective = {name: summary["environments"][0][name] for name in ("turn_limit", *Objective._fields)}
    assert (out / "output/000-seed8-told.txt").read_text() == f"{drew}told {sorted(objective.items())}\n"


def test_every_game_is_kept_once_in_order_and_adds_up_to_the_results(run):
    out, _, summary = run
    job = summary["environments"][1]
    games = [json.loads(line) for line in (out / f"games/{job['files']}.jsonl").read_text().splitlines()]

    def exam(phase, trained, numbers):
        return [(phase, trained, name, number) for name in ("random", "mcts-5") for number in numbers]

    def self_play(*trained):
        return [("self_play", each, None, None) for each in trained]

    assert [(each["phase"], each["trained"], each.get("opponent"), each.get("number")) for each in games] == [
        *(*exam("checkpoint", 0, (0, 1)), *self_play(0, 1), *exam("checkpoint", 2, (0, 1))),
        *(*self_play(2), *exam("checkpoint", 3, (0, 1)), *exam("final", 3, (2, 3))),
    ]
    for game in games:
        position = native_rules(environment_of(job)).start()
        for action in game["actions"]:
            position = position.play(action)
        assert (position.is_over, position.winner(), *position.counts()) == (
            *(True, game["winner"], game["black_discs"], game["white_discs"]),
        )
    results = [
        each["winner"] * each["agent_color"]
        for each in games
        if each["trained"] == 3 and each["opponent"] == "mcts-5"
    ]
    assert [job["final"]["mcts-5"][name] for name in ("wins", "draws", "losses")] == [
        *map(results.count, (1, 0, -1))
    ]


def test_the_reports_have_the_seeds_and_both_references(run):
    out, result, summary = run
    everything, references = summary["rows"][-1], summary["references"]
    assert (summary["suite"], everything["environments"], everything["sae"]) == ("open-1", 1, None)
    assert [(each["trained"], each["games"]) for each in everything["curves"]["mcts-5"]] == [
        (0, 4),
        (2, 4),
        (3, 4),
    ]
    assert everything["final"]["random"]["wins"] == sum(
        each["final"]["random"]["wins"] for each in summary["seeds"]
    )
    assert [references[name]["random"]["games"] for name in ("mcts-1000", "told")] == [4, 4]
    assert references["certainty"][0]["mean"] < references["certainty"][-1]["mean"]
    for words in ("Observer's certainty", "Told the objective", "mcts-1000, told", "by seed"):
        assert (words in result.stdout, words in (out / "results.md").read_text()) == (True, True)
    titles = ElementTree.parse(out / "curves.svg").iterfind(".//*[@class='title']")
    assert [each.text for each in titles] == ["Against random", "Against mcts-5"]


def test_the_observer_starts_at_the_chance_of_the_draw_and_ends_certain():
    environment = public_set()[2]
    choices = open_objectives(environment)
    games = [play_out(environment, mover, mover) for mover in map(RandomMover, map(bytes, range(100)))]
    forfeit = replace(games[0], ending=ILLEGAL_MOVES, winner=-games[0].winner or 1)
    curve = certainty(environment, [forfeit, *games], (0, 1, 2, 101))
    assert curve[0] == curve[1] == pytest.approx(1 / len(choices) / len(choices[environment.share_of]))
    assert curve[1] < curve[2] < curve[3] == 1
    assert certainty(environment, [Game((), 0, 0, 0, ILLEGAL_MOVES)], (64,)) == curve[:1]


@pytest.mark.parametrize(
    ("typed", "budget", "suite", "points"),
    [
        (None, None, "paper", (0, 100, 500, 1000, 2000)),
        (None, None, "open", (0, 1, 2, 4, 8, 16, 32, 64)),
        (None, 10, "open", (0, 1, 2, 4, 8, 10)),
        (" 0, 10 100;", None, "paper", (0, 10, 100)),
    ],
)
def test_the_last_checkpoint_is_the_budget(typed, budget, suite, points):
    chosen, limits = options.choose_checkpoints(typed, budget, [], suite, curve=True)
    assert (chosen, limits.budget) == (points, points[-1])


@pytest.mark.parametrize("typed", ["", "10,5", "5,5", "0,1,000", "-1", "1.5", "ten"])
def test_wrong_checkpoints_are_told_the_form(typed):
    with pytest.raises(UsageError, match="such as 0,10,100,1000"):
        options.choose_checkpoints(typed, None, [], "paper", curve=True)


def test_options_that_contradict_each_other_are_refused():
    with pytest.raises(UsageError, match="is the budget"):
        options.choose_checkpoints("0,10", None, ["budget=20"], "paper", curve=True)
    with pytest.raises(UsageError, match="--suite open takes the place"):
        options.choose_tier([1], [], None, 0, "open")


def test_packages_that_could_not_be_imported_are_refused(tmp_path):
    with pytest.raises(UsageError, match="no Python packages"):
        choose_packages(tmp_path, "process")
    (tmp_path / "conda-meta").mkdir()
    (tmp_path / "lib/python3.8/site-packages").mkdir(parents=True)
    with pytest.raises(UsageError, match=f"no packages for Python {sysconfig.get_python_version()}"):
        choose_packages(tmp_path, "process")


def test_every_env_dir_is_played_and_an_id_may_be_in_only_one(tmp_path):
    for folder, name in (("a", "one"), ("b", "two"), ("c", "one")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "metadata.json").write_text(
            json.dumps({"id": name, "board": ["...."] * 4, "k": 1})
        )
    a, b, c = (tmp_path / each for each in "abc")
    assert [each.id for each in choose_environments([], [b, a, a]).values()] == ["one", "two"]
    with pytest.raises(ArenaError, match="has the same id as"):
        choose_environments([], [a, c])
    result = cli("score", "agent.py", "--env-dir", tmp_path / "missing", "--env-dir", a)
    assert "missing is not a folder" in result.stderr
