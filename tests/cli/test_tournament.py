import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from arena_client.boards.presets import PRESETS
from arena_client.limits import Limits
from arena_client.play.trial import mean
from arena_client.screen.bundle import pack
from arena_grading.tournament.teams import find_teams, screen_teams
from tests.agents.trials import first_movers_trial
from tests.support.agents import FIRST, LAST, ROOT, agent
from tests.support.arena import cli, one_line_error, variables
from tests.support.machine.sandboxes import best_backend

HEATS = (5, 12)
OPTIONS = [*(f"--preset={heat}" for heat in HEATS), "--budget=2"]
SAID = "what-the-agent-said"
TEAMS = {
    "README.md": "How to enter",
    ".github/workflow.yml": "",
    "first/agent.py": FIRST,
    "Équipe <b>/submission.zip": pack({"agent.py": LAST.encode()}),
    "Équipe <b>/README.md": "Ours",
    "crashes/agent.py": agent(observe=f"raise ValueError({SAID!r})"),
    "uses-eval/agent.py": FIRST + "private_name = eval('1')\n",
    "stray.py": FIRST,
}


def write_teams(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def tournament(folder, *options):
    return cli(
        "tournament", folder / "teams", "--out", folder / "site", "--sandbox", best_backend(), *options
    )


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tournament")
    write_teams(folder / "teams", TEAMS)
    result = tournament(folder, *OPTIONS, "--json")
    assert result.returncode == 0, result.stderr
    return folder / "site", result, json.loads(result.stdout)


def winner(heat, black, white):
    """Each side is the index of the legal move that it always takes."""
    position = PRESETS[heat].rules.start()
    while not position.is_over:
        position = position.play(position.moves()[black if position.player == 1 else white])
    return position.winner(PRESETS[heat].k)


def test_the_standings_are_those_of_the_same_games_played_directly(played):
    rows = {row["handle"]: row for row in played[2]["standings"]}
    firsts = [result for heat in HEATS for result in (winner(heat, 0, -1), -winner(heat, -1, 0))]
    wins, draws, losses = (firsts.count(result) for result in (1, 0, -1))
    assert rows["first"]["head_to_head"] == {
        "Équipe <b>": {"wins": wins, "draws": draws, "losses": losses},
        "crashes": {"wins": 4, "draws": 0, "losses": 0},
    }
    assert rows["Équipe <b>"]["points"] == 4 + losses + draws / 2
    assert [rows["crashes"][name] for name in ("rank", "points", "sae", "faults")] == [3, 0, 0, {"crash": 2}]


async def test_a_team_gets_the_sae_of_the_trials_that_arena_score_plays(played):
    saes = [(await first_movers_trial(PRESETS[heat], heat, budget=2)).sae for heat in HEATS]
    [row] = [row for row in played[2]["standings"] if row["handle"] == "first"]
    assert row["sae"] == mean(saes) > 0


def test_the_site_has_the_standings_and_each_refusal_with_its_reason(played):
    site, _, results = played
    page = (site / "index.html").read_text()
    assert json.loads((site / "results.json").read_text()) == results
    with (site / "leaderboard.csv").open(encoding="utf-8-sig") as file:
        assert [row["handle"] for row in csv.DictReader(file)] == [
            row["handle"] for row in results["standings"]
        ]
    assert [each["team"] for each in results["refused"]] == ["stray.py", "uses-eval"]
    assert "Move it into a folder named stray." in page
    assert f"agent.py, line {FIRST.count(chr(10)) + 1}:" in page
    assert "Équipe &lt;b&gt;" in page
    assert "<b>" not in page
    assert 'href="/' not in page


def test_what_an_agent_said_and_its_code_stay_off_the_site(played):
    site, result, _ = played
    assert SAID in result.stderr
    published = b"".join(path.read_bytes() for path in site.iterdir()).decode()
    assert SAID not in published
    assert "private_name" not in published


def test_a_fault_in_a_league_game_loses_the_heat_and_keeps_the_sae(tmp_path):
    # Its 21st game after `freeze` is its first league game. It has one move a game with under six discs.
    counts_games = (
        "if self.frozen and obs[:2].sum() < 6:\n    self.games += 1\n    if self.games > 20: os._exit(3)"
    )
    dies = agent(counts_games, prepare="self.games = 0")
    write_teams(tmp_path / "teams", {"dies/agent.py": dies, "first/agent.py": FIRST})
    result = tournament(tmp_path, "--preset=5", "--budget=2", "--json", "--strict")
    first, second = json.loads(result.stdout)["standings"]
    assert (first["handle"], first["points"], second["faults"]) == ("first", 2, {"crash": 1})
    assert second["sae"] == first["sae"] > 0
    assert result.returncode == 1
    assert "moved illegally: dies." in result.stderr


@pytest.mark.parametrize(
    ("files", "refusal"),
    [
        ({"my_agent (2).py": FIRST, "LICENSE": "", ".DS_Store": ""}, None),
        ({"agent.py": b"\xef\xbb\xbf" + FIRST.replace("\n", "\r\n").encode(), "weights.json": "[]"}, None),
        ({"src/agent.py": FIRST, "README.md": ""}, None),
        ({"Entry.ZIP": pack({"entry/agent.py": FIRST.encode()})}, None),
        ({"submission.zip": pack({"agent.py": FIRST.encode()}), "members.txt": "us"}, None),
        ({"bot.py": FIRST, "report.pdf": "%PDF"}, None),
        ({"agent.ipynb": '{"cells": []}'}, "notebook"),
        ({"agent.py": "class Agent(:\n"}, "line 1"),
        ({"README.md": "soon"}, "agent.py"),
    ],
)
async def test_a_folder_is_screened_as_its_upload_would_be(tmp_path, files, refusal):
    write_teams(tmp_path / "team", files)
    [team] = await screen_teams(find_teams(tmp_path), Limits())
    assert bool(team.screened.code) == (refusal is None)
    assert (refusal or "") in " ".join(map(str, team.screened.findings))


async def test_links_are_not_followed(tmp_path):
    teams = write_teams(
        tmp_path / "teams", {"honest/agent.py": FIRST, "inside/README": "", "among/data.txt": ""}
    )
    (teams / "copy").symlink_to("honest")
    for team in ("inside", "among"):
        (teams / team / "agent.py").symlink_to("../honest/agent.py")
    found = {team.name: team.screened for team in await screen_teams(find_teams(teams), Limits())}
    assert [name for name in found if found[name].code] == ["honest"]
    assert all("link" in found[name].findings[0].message for name in ("copy", "inside", "among"))


def test_a_site_is_written_with_every_team_refused_and_replaces_only_its_own_files(tmp_path):
    write_teams(tmp_path, {"teams/empty/agent.py": "", "site/index.html": "my home page"})
    assert "is not from a tournament" in one_line_error(tournament(tmp_path), 2)
    (tmp_path / "site/index.html").rename(tmp_path / "site/home.html")
    assert [tournament(tmp_path, *strict).returncode for strict in ([], ["--strict"])] == [0, 1]
    assert "No team passed the screen" in (tmp_path / "site/index.html").read_text()
    assert (tmp_path / "site/home.html").read_text() == "my home page"


def test_wrong_folders_are_named(tmp_path):
    assert "is not a folder" in one_line_error(tournament(tmp_path), 2)
    teams = write_teams(tmp_path / "teams", {"agent.py": FIRST})
    assert "has no team" in one_line_error(tournament(tmp_path), 2)
    write_teams(teams, {"one/agent.py": FIRST})
    assert "would count as a team" in one_line_error(cli("tournament", teams, "--out", teams / "site"), 2)


@pytest.mark.long
def test_the_workflow_checks_the_teams_that_a_pull_request_changed_and_plays_all_after_a_merge(tmp_path):
    workflow = yaml.safe_load((ROOT / "deploy/tournament-workflow.yaml").read_text())
    steps = {step.get("name"): step.get("run") for step in workflow["jobs"]["play"]["steps"]}
    repository = tmp_path / "class"

    def after_commit(files, step):
        write_teams(repository / "teams", files)
        temporary = tmp_path / f"job-{len(list(tmp_path.iterdir()))}"
        temporary.mkdir()
        settings = variables(
            **workflow["env"] | {"ARENA_SANDBOX": best_backend()},
            ARENA_LIMITS='{"budget": 2}',
            RUNNER_TEMP=str(temporary),
            PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        )
        commit = "git init -q; git add -A; git -c user.name=t -c user.email=t@example.org commit -qm team"
        command = ["bash", "-eo", "pipefail", "-c", f"{commit}\n{steps.get(step, '')}"]
        status = subprocess.run(command, cwd=repository, env=settings, capture_output=True).returncode
        return status, [json.loads(path.read_text()) for path in temporary.glob("site/results.json")]

    check = "Check the teams that changed"
    assert after_commit({"old/agent.py": "broken("}, step="none") == (0, [])
    status, [results] = after_commit({"new team/agent.py": FIRST}, check)
    assert (status, [row["handle"] for row in results["standings"]], results["refused"]) == (
        0,
        ["new team"],
        [],
    )
    assert after_commit({"README.md": "Enter here"}, check) == (0, [])
    assert after_commit({"old/agent.py": "still broken("}, check)[0] == 1
    status, [results] = after_commit({"README.md": "Merged"}, "Play the tournament")
    assert (status, len(results["environments"]), results["refused"][0]["team"]) == (0, 8, "old")
