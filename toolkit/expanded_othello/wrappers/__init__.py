"""The game in other libraries' terms: `aec` for PettingZoo, and `single` and `vector` for Gymnasium."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from expanded_othello.wrappers.aec import OthelloAECEnv

__all__ = ["OthelloAECEnv"]


def __getattr__(name: str) -> "type[OthelloAECEnv]":
    """PettingZoo is an extra, so it is imported only when it is needed."""
    if name != "OthelloAECEnv":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from expanded_othello.wrappers.aec import OthelloAECEnv

    return OthelloAECEnv
