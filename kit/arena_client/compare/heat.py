"""One environment of a league, in the server's order: every entrant's trial, and then every pairing."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from arena_client.boards.conditions import condition_of
from arena_client.compare.entrants import Entrant
from arena_client.console import ToolError
from arena_client.debug.trouble import Trouble
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.offline.matches import NO_CLOCKS
from arena_client.offline.process_seat import LocalSeat
from arena_client.offline.upload_seats import upload_seat, with_numpy_hint
from arena_client.play import referee
from arena_client.play.faults import Breakdown, Fault
from arena_client.play.games import OUT_OF_TIME, Game
from arena_client.play.random_mover import key_for_seed
from arena_client.play.smoke import illegal_problem
from arena_client.play.trial import Trial, run_trial
from arena_client.scoring.standings import Entry, LeagueGame

ILLEGAL_MOVE = "illegal_move"


@dataclass(frozen=True)
class Heat:
    """`seed` and `number` choose the random mover's stream. `pairings` is how often each pair meets."""

    entrants: Sequence[Entrant]
    environment: Environment
    limits: Limits
    seed: int
    number: int
    pairings: int = 1
    stops_at_illegal_move: bool = False


class _Stopped(Fault):
    """Ends a trial as a fault would, but is none."""


class Problem(NamedTuple):
    """`kind` is a fault's, ILLEGAL_MOVE or OUT_OF_TIME."""

    agent: str
    environment: str
    kind: str
    detail: str
    given: str = ""  # the agent as it was typed
    trouble: Trouble | None = None

    def as_json(self) -> dict[str, str]:
        return {name: getattr(self, name) for name in ("agent", "environment", "kind", "detail")}


@dataclass(frozen=True)
class HeatResult:
    environment: str
    condition: str
    entries: list[Entry]
    games: list[LeagueGame]
    problems: list[Problem]


async def play_heat(heat: Heat, progress: Callable[[float], None]) -> HeatResult:
    """`progress` is told what share of the training is done."""
    seats: dict[str, LocalSeat] = {}
    trials: dict[str, Trial] = {}
    faults: dict[str, Fault] = {}
    games: list[LeagueGame] = []
    late: set[str] = set()

    def report(seat: LocalSeat, trained: int, played: int) -> None:
        if heat.stops_at_illegal_move and seat.usage.illegal_moves:
            raise _Stopped("crash", "")
        progress((trained + played / heat.limits.budget) / len(heat.entrants))

    async with AsyncExitStack() as stack:
        for place, entrant in enumerate(heat.entrants):
            # A built-in opponent learns nothing, so it goes straight to its exams.
            budget = heat.limits.budget if entrant.code else 0
            limits = heat.limits if entrant.code else heat.limits.changed(NO_CLOCKS)
            code = entrant.code_for(heat.environment, heat.seed)
            seat = await stack.enter_async_context(upload_seat(code, heat.environment, limits))
            key = key_for_seed(heat.seed)
            trial = await run_trial(seat, budget, key, heat.number, progress=partial(report, seat, place))
            trial = replace(trial, fault=None) if isinstance(trial.fault, _Stopped) else trial
            seats[entrant.name], trials[entrant.name] = seat, trial
            if trial.fault and trial.fault.kind == "load_error":
                raise ToolError(f"{entrant.name} can't be loaded. {with_numpy_hint(trial.fault.detail)}")
            if trial.fault:
                faults[entrant.name] = trial.fault

        for black, white in _colours(heat):
            if black in faults or white in faults:
                continue
            game = _play(heat, {name: seats[name] for name in (black, white)}, faults)
            if game:
                games.append(LeagueGame(black, white, game.winner, game.black_illegal, game.white_illegal))
                if game.ending == OUT_OF_TIME:
                    late.add(black if game.black_seconds > game.white_seconds else white)

    entries, problems = [], []
    too_slow = (
        f"It lost a league game by taking over {heat.limits.pairing_seconds:g} s; think less once frozen."
    )
    for entrant in heat.entrants:
        name = entrant.name
        trial, fault = trials[name], faults.get(name)
        replay = entrant.given, Trouble.of(seats[name].agent, fault)
        kind = fault.kind if fault else None
        entries.append(Entry(name, trial.sae, trial.win_rates, trial.usage.illegal_moves, kind))
        if fault:
            problems.append(Problem(name, heat.environment.id, fault.kind, fault.detail, *replay))
        if illegal := illegal_problem(seats[name].usage):
            problems.append(
                Problem(name, heat.environment.id, ILLEGAL_MOVE, illegal, *(() if fault else replay))
            )
        if name in late:
            problems.append(Problem(name, heat.environment.id, OUT_OF_TIME, too_slow))
    return HeatResult(heat.environment.id, condition_of(heat.environment), entries, games, problems)


def _colours(heat: Heat) -> Iterator[tuple[str, str]]:
    """Black and white for each game. Who has black first alternates, so the order given favours nobody."""
    names = [entrant.name for entrant in heat.entrants]
    for first, second in itertools.combinations(names[::-1] if heat.number % 2 else names, 2):
        yield from [(first, second), (second, first)] * heat.pairings


def _play(heat: Heat, seats: dict[str, LocalSeat], faults: dict[str, Fault]) -> Game | None:
    """`seats` has black first. None means that one of them has been added to `faults`."""
    black, white = (seat.agent for seat in seats.values())
    game, ending = None, None
    try:
        game = referee.play(heat.environment, black, white, heat.limits.pairing_seconds)
    except Breakdown as breakdown:
        ending = breakdown
    for name, seat in seats.items():
        if fault := seat.fault_after_game(ending):
            faults[name], game = fault, None
    return game
