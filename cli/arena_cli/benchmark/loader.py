"""Runs in the sandbox in place of a benchmarked agent's entry file, and loads that after some setting up.

The host seeds every agent alike, shows it no installed package and tells it nothing. No server may change
that, so this travels as agent code, with its settings in a file beside it.
"""

import importlib.machinery
import json
import os
import random
import site
import sys
from typing import Any

import numpy


class SeedTorchOnImport:
    """torch takes its seed from the system, and is too heavy to import for an agent that doesn't."""

    def __init__(self, seed: int) -> None:
        self._seed = seed

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        spec: Any = importlib.machinery.PathFinder.find_spec(name) if name == "torch" else None
        if spec and spec.loader:
            run = spec.loader.exec_module

            def run_and_seed(torch: Any) -> None:
                run(torch)
                torch.manual_seed(self._seed)

            spec.loader.exec_module = run_and_seed
        return spec


def make_agent() -> Any:
    with open(os.path.splitext(__file__)[0] + ".json", encoding="ascii") as file:
        settings = json.load(file)
    if settings["packages"]:
        site.addsitedir(settings["packages"])
        sys.meta_path.insert(0, SeedTorchOnImport(settings["seed"]))
    random.seed(settings["seed"])
    numpy.random.seed(settings["seed"])
    host = sys.modules["__main__"]
    agent = host.load_agent(os.path.join(os.path.dirname(__file__), settings["entry"]))
    if settings["objective"]:
        _tell_after_prepare(agent, settings["objective"])
    return agent


def _tell_after_prepare(agent: Any, objective: dict[str, Any]) -> None:
    if not hasattr(agent, "tell"):
        raise TypeError("--tell needs the agent to have a method tell(objective)")
    prepare = getattr(agent, "prepare", lambda env_info: None)

    def prepare_and_tell(env_info: Any) -> None:
        prepare(env_info)
        agent.tell(objective)

    agent.prepare = prepare_and_tell
