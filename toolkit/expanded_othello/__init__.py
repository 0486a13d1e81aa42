"""The research API of Yoo, Kim and Kim, The Expanded Othello AI Arena (TMLR, 2026), on the C engine."""

from contextlib import suppress
from typing import TYPE_CHECKING

from expanded_othello import agents, wrappers
from expanded_othello.batch import BatchEnv, BatchStep
from expanded_othello.env import OthelloEnv
from expanded_othello.evaluate import evaluate
from expanded_othello.factories import make_env
from expanded_othello.presets import PRESETS, load_preset, open_suite

if TYPE_CHECKING:
    from expanded_othello.wrappers.aec import OthelloAECEnv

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

with suppress(ModuleNotFoundError):  # Gymnasium is an extra
    import gymnasium

    gymnasium.register(
        "ExpandedOthello-v0",
        entry_point="expanded_othello.wrappers.single:OthelloGymEnv",
        vector_entry_point="expanded_othello.wrappers.vector:make_vector_env",
    )


def __getattr__(name: str) -> "type[OthelloAECEnv]":
    if name != "OthelloAECEnv":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return wrappers.OthelloAECEnv
