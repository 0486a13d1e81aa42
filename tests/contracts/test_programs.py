"""What is in `programs/` was written against a release, so it is added to and never changed."""

import json
import runpy
from pathlib import Path

from tests.support.arena import cli
from tests.support.machine.sandboxes import best_backend

PROGRAMS = Path(__file__).with_name("programs")


def test_an_agent_is_given_all_that_it_was_promised():
    options = ["--preset=1", "--budget=4", "--sandbox", best_backend(), "--json"]
    scored = cli("score", PROGRAMS / "agent.py", *options)
    [trial] = json.loads(scored.stdout)["environments"]
    assert (trial["fault"], trial["illegal_moves"], len(trial["curve"])) == (None, 0, 5), scored.stderr


def test_the_c_engine_takes_the_same_arguments():
    assert runpy.run_path(str(PROGRAMS / "engine.py"))["position"].is_over
