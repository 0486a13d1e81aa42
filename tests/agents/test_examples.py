import shutil
from dataclasses import replace
from itertools import pairwise
from statistics import mean

import pytest

from arena_client import preset
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.offline.process_seat import local_seat
from arena_client.play.smoke import smoke_test
from tests.agents.trials import AGENT_FILES, ONE_OF_EACH_KIND, trial_of

HIDDEN_RULES = {"capture_through_obstacles": True, "turn_rule": "fewer_consecutive"}
ODD_ENVIRONMENTS = [
    replace(preset(26), **HIDDEN_RULES),
    replace(preset(12), turn_limit=15, **HIDDEN_RULES),
    Environment("blocked-start", (".....", ".#...", ".....", "....."), 0.75),
    Environment("one-turn", ("....",) * 4, 1.01, turn_limit=1),
    Environment("always-drawn", ("....",) * 4, 0.5),
]


@pytest.mark.long
async def test_each_agent_is_clearly_stronger_than_the_last_on_a_small_budget():
    scores = [
        mean([(await trial_of(name, environment, budget=40)).sae for environment in ONE_OF_EACH_KIND])
        for name in ("random", "greedy", "template", "lookahead")
    ]
    assert all(stronger > weaker + 0.02 for weaker, stronger in pairwise(scores)), scores


@pytest.mark.parametrize("name", AGENT_FILES)
@pytest.mark.parametrize("environment", ODD_ENVIRONMENTS, ids=lambda environment: environment.id)
async def test_no_illegal_move_under_rules_that_the_agent_does_not_expect(name, environment):
    trial = await trial_of(name, environment, budget=20)
    assert trial.fault is None
    assert trial.usage.moves > 0
    assert not any(trial.usage.illegal.values())


@pytest.mark.parametrize("name", AGENT_FILES)
async def test_passes_the_smoke_test_as_a_lone_file(name, tmp_path):
    entry = shutil.copy(AGENT_FILES[name], tmp_path / "agent.py")
    unhurried = Limits(trial_seconds=30_000, act_soft_seconds=30, call_hard_seconds=30, pairing_seconds=60)
    report = await smoke_test(lambda board: local_seat(entry, board, unhurried), unhurried, presets=[4])
    assert (report.passed, report.problem, report.warnings) == (True, "", ())
