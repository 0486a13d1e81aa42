"""The starter kit's library. The arena's services are built on it, so the two cannot disagree.

To import: engine (the rules, to search with), environment, results, and `play_local` and `preset` from here.
To run with `python -m`: local (play offline), league (rehearse one), debug (find a fault) and envs (write
environments). check.py runs check.

The rest is the kit's own machinery:

    boards/   the presets, drawing a tier, folders of environments
    play/     the agent's host, the wire, the referee, a trial
    offline/  playing on this machine, with the grader's clock
    compare/  agents against each other, on all cores
    scoring/  standings and intervals
    screen/   from an upload to a verdict
    report/   tables, charts, replays
    tools/    packaging and submitting
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from arena_client.boards.presets import preset
    from arena_client.offline.in_process import play_local
    from arena_client.stamp import KIT_VERSION

__all__ = ["KIT_VERSION", "play_local", "preset"]

_MODULES = {"KIT_VERSION": "stamp", "play_local": "offline.in_process", "preset": "boards.presets"}


def __getattr__(name: str) -> object:
    """Nothing is imported until it is asked for, so that `prefer_standard_library` can come first."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import importlib

    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def prefer_standard_library() -> None:
    """A tool calls this first, so that a student's secrets.py or queue.py is not taken for Python's own."""
    sys.path.append(sys.path.pop(0))
