"""Loads the agents that ship with the arena, and runs their trials in this process."""

import importlib.util
import random
import sys
from types import SimpleNamespace

import numpy
import pytest

from arena_client import preset
from arena_client.limits import Limits
from arena_client.offline.in_process import DirectLink
from arena_client.offline.process_seat import LocalSeat
from arena_client.play.random_mover import key_for_seed
from arena_client.play.trial import run_trial
from tests.support.agents import ROOT

AGENT_FILES = {
    "random": ROOT / "agents/examples/random_agent.py",
    "greedy": ROOT / "agents/examples/greedy_agent.py",
    "template": ROOT / "kit/my_agent.py",
    "lookahead": ROOT / "agents/examples/lookahead_agent.py",
}
ONE_OF_EACH_KIND = [preset(number) for number in (0, 8, 16, 24, 33, 40, 48, 49)]


def load(path):
    """A new copy of the module, which remembers nothing."""
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def modules_of(folder):
    """A submission's modules, kept out of sys.modules, where another agent's may have the same names."""
    names = [path.stem for path in folder.glob("*.py")]
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        for name in names:
            patch.delitem(sys.modules, name, raising=False)
        modules = {name: importlib.import_module(name) for name in names}
        for name in names:
            del sys.modules[name]
    return SimpleNamespace(**modules)


async def first_movers_trial(environment, heat, budget, seed=0):
    """What tests.support.agents.FIRST should get from any referee."""
    link = DirectLink(SimpleNamespace(act=lambda obs, mask: mask.argmax()), numpy)
    seat = LocalSeat(link, environment, Limits(budget=budget))
    return await run_trial(seat, budget, key_for_seed(seed), heat)


async def trial_of(name, environment, budget, seed=0):
    random.seed(f"{environment.id}/{seed}")
    link = DirectLink(load(AGENT_FILES[name]).Agent(), numpy)
    seat = LocalSeat(link, environment, Limits(budget=budget))
    return await run_trial(seat, budget, key_for_seed(seed), heat=0)
