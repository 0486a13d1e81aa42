"""Makes a journal's calls again in this process. The games go as they went, whatever it now answers."""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from arena_client.debug.trouble import after
from arena_client.engine import Position
from arena_client.environment import Environment
from arena_client.offline.in_process import DirectLink, seed_everything
from arena_client.play import agent_host
from arena_client.play.journal import FREEZING, STARTING, Episode
from arena_client.play.referee import Outcome, Reply
from arena_client.screen.bundle import AgentCode, unpack


class Call(NamedTuple):
    phase: str
    make: Callable[[], Reply]
    position: Position | None = None  # of an `act`


@contextmanager
def own_entry(path: Path, code: Callable[[], AgentCode]) -> Iterator[str]:
    """The student's own file if there is one, so that breakpoints hold. Its folder is made current."""
    with tempfile.TemporaryDirectory(prefix="arena-debug-") as folder:
        entry = path.resolve()
        if entry.suffix != ".py":
            packed = code()
            entry /= packed.entry
            if not entry.is_file():
                unpack(packed.bundle, Path(folder, "agent"))
                entry = Path(folder, "agent", packed.entry).resolve()
        was = os.getcwd()
        os.chdir(entry.parent)
        sys.path.insert(0, str(entry.parent))
        try:
            yield str(entry)
        finally:
            os.chdir(was)


def calls(
    entry: str,
    environment: Environment,
    budget: int,
    episodes: Sequence[Episode],
    *,
    and_next_move: bool = False,
) -> Iterator[Call]:
    """With `and_next_move`, the last game goes on to the move that it was waiting for."""
    numpy = seed_everything(agent_host.SEED)
    link = DirectLink(agent_host.load_agent(entry), numpy)
    for episode in episodes:
        phase, position = episode.phase, environment.rules.start()
        if phase == STARTING:
            yield Call(phase, partial(link.prepare, environment, budget, 0))
        elif phase == FREEZING:
            yield Call(phase, partial(link.freeze, 0))
        for action in episode.actions:
            if position.player in episode.colors:
                yield Call(phase, partial(link.act, position, 0), position)
            position = after(position, action)
        if episode.outcome:
            yield Call(phase, partial(link.observe_outcome, Outcome(*episode.outcome), 0))
    if and_next_move:
        yield Call(phase, partial(link.act, position, 0), position)


def make_as_the_host_does(call: Call) -> None:
    """An exception in `act` only loses the turn."""
    try:
        call.make()
    except Exception:
        if call.position is None:
            raise
