import copy
import math
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from statistics import mean

import pytest

from arena_client import play_local, preset
from arena_client.boards.presets import PRESETS
from arena_client.engine import winner
from arena_client.limits import Limits
from arena_client.play import agent_host
from tests.agents.trials import AGENT_FILES, ONE_OF_EACH_KIND, load, trial_of
from tests.support.machine import pythons
from tests.support.machine.needs import missing

TEMPLATE = AGENT_FILES["template"]
BANDS = PRESETS[14:42]


@pytest.fixture
def template():
    return load(TEMPLATE)


def practise(template, environment, games, seed=0, until=lambda agent: False):
    """An agent after self-play, with the results that it was told in `results`."""

    class Enough(Exception):
        pass

    class Recording(template.Agent):
        def observe_outcome(self, outcome):
            self.results.add((outcome.black_discs, outcome.white_discs, outcome.winner))
            super().observe_outcome(outcome)
            if until(self):
                raise Enough

    agent = Recording()
    agent.results = set()
    with suppress(Enough):
        play_local(agent, environment, games, seed, opponent=agent)
    return agent


def assert_tightest_bracket(agent, k):
    """By the engine's own rule: K just inside either end explains every result, and just outside does not."""

    def explains(supposed):
        return all(winner(black, white, supposed) == won for black, white, won in agent.results)

    low, high = agent.k_bracket
    assert low <= Fraction(str(k)) <= high
    for end, inward in ((low, 1e-5), (high, -1e-5)):
        if math.isinf(end):
            assert explains(math.copysign(2, end))
        else:
            assert explains(end + inward)
            assert not explains(end - inward)


@pytest.mark.parametrize("environment", ONE_OF_EACH_KIND, ids=lambda environment: environment.id)
def test_the_bracket_is_the_tightest_that_the_results_allow(template, environment):
    assert_tightest_bracket(practise(template, environment, 20), environment.k)


@pytest.mark.long
@pytest.mark.parametrize("environment", PRESETS, ids=lambda environment: environment.id)
def test_200_games_recover_k(template, environment):
    agent = practise(template, environment, 200)
    assert_tightest_bracket(agent, environment.k)
    low, high = agent.k_bracket
    if environment in BANDS:
        # Lopsided results are hard to arrange among many obstacles, so the wide bands are pinned less well.
        assert high - low < (0.04 if 0.3 < environment.k < 0.7 else 0.12)
    elif environment.k > 1:
        assert (low > 0.7, high) == (True, math.inf)
    else:
        assert (low, high < 0.3) == (-math.inf, True)


@pytest.mark.parametrize("k", [0.15, 0.45, 0.55, 0.85])
def test_200_games_recover_the_furthest_k_that_can_be_drawn(template, k):
    def is_close(agent):
        low, high = agent.k_bracket
        return high - low < 0.06

    agent = practise(template, replace(preset(0), k=k), 200, until=is_close)
    assert_tightest_bracket(agent, k)
    assert is_close(agent)


@pytest.mark.parametrize(
    ("results", "bracket"),
    [
        ([], (-math.inf, math.inf)),
        ([(32, 32, 0)], (-math.inf, math.inf)),
        ([(24, 36, 0)], (Fraction(2, 5), Fraction(3, 5))),
        ([(24, 36, 0), (25, 35, 1)], (Fraction(2, 5), Fraction(5, 12))),
        ([(25, 35, -1), (36, 24, 0), (30, 30, 0)], (Fraction(7, 12), Fraction(3, 5))),
        ([(13, 0, 1)], (1, math.inf)),
        ([(13, 0, -1)], (-math.inf, 0)),
    ],
)
def test_the_bracket_is_exact(template, results, bracket):
    agent = template.Agent()
    agent.prepare(agent_host.env_info(8, 8, b"", 2000))
    for black, white, won in results:
        agent.observe_outcome(agent_host.AttrDict(black_discs=black, white_discs=white, winner=won))
    assert agent.k_bracket == bracket


@pytest.mark.parametrize("numbers", [(0, 5), (7, 12), (42, 47), (49, 54)])
def test_beats_random_on_majority_and_minority_boards_with_no_self_play(template, numbers):
    # Random moves win under half of these games.
    assert mean(play_local(template.Agent(), preset(number), 150).win_rate for number in numbers) > 0.55


async def test_the_curve_rises_at_once_and_stays_up():
    trials = [await trial_of("template", preset(number), budget=100) for number in (0, 8, 16, 40, 42, 54)]
    zero_shot, *later = (mean(trial.curve[point].wins / 20 for trial in trials) for point in range(5))
    assert zero_shot < 0.55
    assert min(later) > 0.55
    assert mean(later) > zero_shot + 0.15


def test_it_needs_less_than_half_the_tightest_pace(template):
    seconds = []

    class Timed(template.Agent):
        def act(self, obs, action_mask):
            started = time.thread_time()  # which a busy machine does not stretch
            action = super().act(obs, action_mask)
            seconds.append(time.thread_time() - started)
            return action

    play_local(Timed(), preset(4), 6)
    assert mean(seconds) < Limits().pace(preset(4).cells) / 2


def test_a_seed_repeats_exactly(template):
    first, again, other = (play_local(template.Agent(), preset(21), 10, seed) for seed in (1, 1, 2))
    assert first == again != other


def test_layout_memory_is_the_same_under_every_k(template):
    memories = []
    for number in (0, 7, 21, 35):
        template.Agent.forget_layouts()
        practise(template, preset(number), 20)
        play_local(template.Agent(), preset(number), 4)
        memories.append(template.Agent.LAYOUT_MEMORY)
    assert memories[0][8, 8, ()]
    assert all(memory == memories[0] for memory in memories)


def test_layout_memory_finds_that_corners_are_good_and_their_diagonal_neighbours_bad(template):
    practise(template, preset(7), 300)
    tallies = template.Agent.LAYOUT_MEMORY[8, 8, ()]
    corners, neighbours = (
        sum(tallies[cell][1] for cell in cells) for cells in ((0, 7, 56, 63), (9, 14, 49, 54))
    )
    assert corners > 0 > neighbours


def test_a_new_agent_plays_by_what_is_remembered_of_its_own_layout_only(template):
    def result():
        return play_local(template.Agent(), preset(0), 10)

    untaught = result()
    practise(template, preset(1), 20)
    assert result() == untaught
    practise(template, preset(0), 20)
    assert result() != untaught
    template.Agent.forget_layouts()
    assert result() == untaught


def test_printed_memory_can_be_pasted_in_as_the_priors(template, tmp_path):
    practise(template, preset(1), 4)
    learnt = copy.deepcopy(template.Agent.LAYOUT_MEMORY)
    edited = tmp_path / "my_agent.py"
    line = "PRIOR_LAYOUTS: dict[Any, Any] = "
    edited.write_text(TEMPLATE.read_text().replace(line + "{}", line + str(learnt)))

    student = load(edited)
    assert learnt == student.Agent.LAYOUT_MEMORY != {}
    practise(student, preset(1), 4, seed=1)
    assert learnt == student.PRIOR_LAYOUTS != student.Agent.LAYOUT_MEMORY
    student.Agent.forget_layouts()
    assert learnt == student.Agent.LAYOUT_MEMORY


def test_nested_lists_give_the_same_games_as_arrays(template, monkeypatch):
    with_arrays = play_local(template.Agent(), preset(26), 10)
    monkeypatch.setitem(sys.modules, "numpy", None)
    assert play_local(template.Agent(), preset(26), 10) == with_arrays


@pytest.mark.long
def test_the_kits_own_tests_pass_on_a_bare_python_3_9():
    python = pythons.find("3.9")
    if python is None:
        missing("python3.9 is not installed")
    command = [python, "-S", "-B", "-m", "unittest", "discover", "-s", "tests", "-p", "test_my_agent.py"]
    run = subprocess.run(command, cwd=TEMPLATE.parent, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert "Ran 4 tests" in run.stderr
    assert "skipped" not in run.stderr
