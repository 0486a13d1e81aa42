"""The research API of Yoo, Kim and Kim, The Expanded Othello AI Arena (TMLR, 2026), on the C engine."""

from typing import TYPE_CHECKING

from expanded_othello import agents
from expanded_othello.batch import BatchEnv, BatchStep
from expanded_othello.env import OthelloEnv
from expanded_othello.evaluation import evaluate
from expanded_othello.factories import load_preset, make_env
from expanded_othello.presets import PRESETS, open_suite

if TYPE_CHECKING:
    from expanded_othello.aec import OthelloAECEnv

__all__ = [
    "PRESETS",
    "BatchEnv",
    "BatchStep",
    "OthelloAECEnv",
    "OthelloEnv",
    "agents",
    "evaluate",
    "load_preset",
    "make_env",
    "open_suite",
]


def __getattr__(name: str) -> "type[OthelloAECEnv]":
    """PettingZoo is an extra, so it is imported only when it is needed."""
    if name != "OthelloAECEnv":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from expanded_othello.aec import OthelloAECEnv

    return OthelloAECEnv
