"""The matches and trials of `arena_client.local`, refereed by the kit or, with --envd, by envd."""

from __future__ import annotations

import sys
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from arena_client import engine
from arena_client.console import ToolError
from arena_client.debug.trouble import Trouble
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.offline.clock import Load
from arena_client.offline.process_seat import LocalSeat
from arena_client.offline.upload_seats import upload_seat
from arena_client.play import opponents
from arena_client.play.faults import Fault
from arena_client.play.games import Game
from arena_client.play.random_mover import RandomGame, key_for_seed, random_game
from arena_client.play.trial import Progress, Seat, run_trial
from arena_client.results import Match, ScoredTrial
from arena_client.screen.bundle import AgentCode, pack
from arena_client.stamp import RELEASE

# Matches are for trying ideas, so only a call that seems to hang is stopped.
NO_CLOCKS = {"act_soft_seconds": 60, "call_hard_seconds": 60, "trial_seconds": 1_000_000}


class PracticeSeat(Seat, Protocol):
    async def practise(self, game: RandomGame, rival: Any) -> Game:
        """One game with feedback, against another seat of the same kind, or else the random mover."""


OpenSeat = Callable[[AgentCode, Environment, Limits], AbstractAsyncContextManager[PracticeSeat]]


@asynccontextmanager
async def python_referee(load: Load | None = None) -> AsyncIterator[OpenSeat]:
    yield partial(upload_seat, load=load)


def envd_referee(address: str | None) -> AbstractAsyncContextManager[OpenSeat]:
    """The full package offers this as a plug-in, since the kit imports none of the services."""
    from importlib import metadata  # slow to import

    found = (
        list(metadata.entry_points(group="arena_client", name="envd")) if sys.version_info >= (3, 11) else []
    )
    if not found or metadata.version("othello-arena") != RELEASE:
        raise ToolError(
            f"--envd needs the full othello-arena {RELEASE} package, on Python 3.11 or later. Ask the "
            "course staff for its wheel or repository, and `python -m pip install` that. Or leave --envd "
            "out: the games are the same."
        )
    referee: AbstractAsyncContextManager[OpenSeat] = found[0].load()(address)
    return referee


def opponent_code(name: str, environment: Environment, seed: int) -> AgentCode:
    making = f"OPPONENTS[{name!r}]{(environment.rule_fields, environment.k, seed, environment.k_from)!r}"
    source = f"from opponents import OPPONENTS\ndef make_agent(): return {making}\n"
    files = {"agent.py": source.encode(), "arena_client/__init__.py": b""}
    files["arena_client/engine.py"] = Path(engine.__file__).read_bytes()
    files["opponents.py"] = Path(opponents.__file__).read_bytes()
    return AgentCode(pack(files), "agent.py")


class OfflineGames:
    """Plays one agent's matches and trials. In both, `limits.budget` is the number of games."""

    def __init__(self, open_seat: OpenSeat, agent: AgentCode, limits: Limits, seed: int) -> None:
        self._open_seat = open_seat
        self._agent = agent
        self._limits = limits
        self._key = key_for_seed(seed)

    async def match(
        self, environment: Environment, name: str, opponent: AgentCode | None, progress: Progress
    ) -> Match:
        """With no `opponent`, the random mover plays."""
        limits, rival = self._limits.changed(NO_CLOCKS), None
        games: list[Game] = []
        async with AsyncExitStack() as seats:
            seat = await seats.enter_async_context(self._open_seat(self._agent, environment, limits))
            if opponent:
                rival = await seats.enter_async_context(self._open_seat(opponent, environment, limits))
                try:
                    await rival.prepare()
                except Fault as fault:
                    raise ToolError(f"The opponent {name} could not start. {fault}") from None
            try:
                await seat.prepare()
                for number in range(limits.budget):
                    games.append(await seat.practise(random_game(self._key, 0, 0, number), rival))
                    progress(len(games))
            except Fault as fault:
                return Match(environment, name, tuple(games), fault, seat.usage, _trouble(seat, fault))
        return Match(environment, name, tuple(games), None, seat.usage, _trouble(seat, None))

    async def trial(self, environment: Environment, heat: int, progress: Progress) -> ScoredTrial:
        async with self._open_seat(self._agent, environment, self._limits) as seat:
            trial = await run_trial(seat, self._limits.budget, self._key, heat, progress=progress)
        return ScoredTrial(environment, trial, _trouble(seat, trial.fault))


def _trouble(seat: PracticeSeat, fault: Fault | None) -> Trouble | None:
    """envd keeps no journal."""
    return Trouble.of(seat.agent, fault) if isinstance(seat, LocalSeat) else None
