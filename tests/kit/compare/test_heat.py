"""One environment of a comparison or a rehearsal, in this process, and which code a name stands for."""

import io
import zipfile

import pytest

from arena_client.compare.comparison import Comparison
from arena_client.compare.entrants import Entrant, load_agent, load_entrants
from arena_client.compare.heat import Heat, play_heat
from arena_client.console import ToolError, run_without_loop
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.offline import process_seat
from arena_client.screen.bundle import AgentCode, pack
from tests.support.kit import bare_agent

SMALL = Environment("small", ["...."] * 4, 1.01, turn_limit=5)
LIMITS = Limits(budget=4)
# On SMALL it moves at most three times in a game, and at least twice, so ten pairings get it past this.
IN_THE_LEAGUE = "self.late = getattr(self, 'late', 0) + self.frozen\nif self.late > 60: "


@pytest.fixture(autouse=True)
def without_numpy(monkeypatch):
    monkeypatch.setattr(process_seat, "numpy_folder", lambda: None)


def compare(old, new, limits=LIMITS):
    entrants = [
        Entrant(name, name, AgentCode(pack({"agent.py": source.encode()}), "agent.py"))
        for name, source in (("old", old), ("new", new))
    ]
    result = run_without_loop(play_heat(Heat(entrants, SMALL, limits, 0, 0, pairings=10), lambda share: None))
    comparison = Comparison()
    comparison.add(result)
    return result, comparison.samples[0], [(each.agent, each.kind) for each in result.problems]


def test_both_are_trained_and_frozen_meet_the_same_random_choices_and_take_both_colours():
    source = bare_agent(
        observe="assert not self.frozen\nself.games = outcome.games_used", freeze="assert self.games == 4"
    )
    result, sample, problems = compare(source, source)
    assert [game[:2] for game in result.games] == [("old", "new"), ("new", "old")] * 10
    assert result.entries[0].curve == result.entries[1].curve
    assert (sample.sae_gain, sample.league_gain, problems) == (0, 0, [])


def test_a_fault_in_the_trial_scores_nothing_and_two_faults_cancel():
    broken = bare_agent(freeze="raise KeyError('mine')")
    result, sample, problems = compare(broken, bare_agent())
    assert (sample.old_sae, sample.league_gain, problems) == (0, 0.5, [("old", "crash")])
    assert "KeyError" in result.problems[0].detail
    _, sample, problems = compare(broken, broken)
    assert (sample.old_share, sample.new_share, len(problems)) == (0, 0, 2)


def test_a_fault_in_a_league_game_forfeits_them_all_and_keeps_the_learning_score():
    result, sample, problems = compare(bare_agent(), bare_agent(IN_THE_LEAGUE + "os._exit(3)"))
    assert result.games
    assert (sample.sae_gain, sample.league_gain, problems) == (0, -0.5, [("new", "crash")])


def test_league_games_have_their_clock_and_illegal_moves_are_named():
    slow_once = bare_agent(IN_THE_LEAGUE + "self.frozen, self.late = False, 0; time.sleep(0.3)")
    assert ("new", "out_of_time") in compare(bare_agent(), slow_once, Limits(budget=4, pairing_seconds=0.2))[
        2
    ]
    assert compare(bare_agent(IN_THE_LEAGUE + "return -1"), bare_agent())[2] == [("old", "illegal_move")]


def test_an_agent_that_cannot_be_loaded_is_named_at_once():
    with pytest.raises(ToolError, match=r"new can't be loaded.*ZeroDivisionError"):
        compare(bare_agent(), bare_agent(top="1 / 0"))


def test_every_way_to_name_an_agent_brings_its_own_helpers_and_data(tmp_path, monkeypatch):
    files = {"my_agent.py": bare_agent(top="import helper"), "helper.py": "X = 1", "weights.txt": "1"}
    (tmp_path / "v1").mkdir()
    for name, text in files.items():
        (tmp_path / "v1" / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    code = load_agent("v1/my_agent.py", LIMITS)
    assert {"helper.py", "weights.txt"} < set(zipfile.ZipFile(io.BytesIO(code.bundle)).namelist())
    (tmp_path / "submission.zip").write_bytes(code.bundle)
    names = ["v1", "v1/my_agent", "v1.my_agent", "submission.zip", "v1"]
    entrants = load_entrants(names, LIMITS)
    assert [each.code for each in entrants] == [code] * 5
    assert [each.name for each in entrants] == ["v1 (1)", *names[1:4], "v1 (2)"]
    with pytest.raises(ToolError, match=r"There is no v2 or v2\.py here"):
        load_agent("v2", LIMITS)
    (tmp_path / "v1" / "my_agent.py").write_text("def broken(:")
    with pytest.raises(ToolError, match=r"would refuse v1\. my_agent\.py"):
        load_agent("v1", LIMITS)
