"""Where an agent's own time goes.

The times come from a trial under the real clocks. Its calls are then made again under cProfile, which is too
slow to time an agent but shows each function's share.
"""

from __future__ import annotations

import cProfile
import os
import pstats
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from arena_client.console import run_without_loop
from arena_client.debug import trouble
from arena_client.debug.replay import calls, make_as_the_host_does, own_entry
from arena_client.engine import Position
from arena_client.environment import Environment
from arena_client.limits import MIB, Limits
from arena_client.offline.clock import Load
from arena_client.offline.matches import NO_CLOCKS
from arena_client.offline.upload_seats import show_peak_memory, upload_seat
from arena_client.play import referee
from arena_client.play.faults import Fault
from arena_client.play.journal import EXAM, FREEZING, LEAGUE, LEARNING, Episode
from arena_client.play.random_mover import key_for_seed
from arena_client.play.trial import run_trial
from arena_client.screen.bundle import AgentCode

GAMES = 200
LEAGUE_GAMES, FUNCTIONS_SHOWN = 4, 6
PHASES = {"Learning": (LEARNING, FREEZING), "Exams": (EXAM,), "League games": (LEAGUE,)}
ENGINE_ADVICE = (
    "engine.py is the kit's. `legal` and `flips` run in each Position.play, and `list_cells` in each `moves`,"
    "\nso call those two less often: prune, or keep their results."
)


def profile(
    agent: str, path: Path, code: AgentCode, environment: Environment, limits: Limits, games: int, seed: int
) -> dict[str, Any]:
    """`limits` are a whole trial's, of which this plays `games`. It prints the figures, and returns them."""
    print(f"{environment.id} ({environment.rows}x{environment.cols}), with {games} games of self-play:")
    played, fault, machine = run_without_loop(
        _play(code, environment, limits.changed({"budget": games}), seed)
    )
    episodes, pace = played.journal.episodes, limits.pace(environment.cells)
    phases = {
        name: _times([each for each in episodes if each.phase in kinds]) for name, kinds in PHASES.items()
    }
    clock = phases["Exams"]["seconds"] + phases["Learning"]["seconds"] * limits.budget / games
    _print_times(phases, pace, limits)
    print(f"{limits.budget} games would use about {clock:.0f} s of the trial's {limits.trial_seconds:g} s.")
    print("Keep that total under half. Most moves are learning, so exams may be slower than the pace.")
    show_peak_memory(machine, limits)
    if fault:
        print(f"It stopped early, because of {fault}")
        trouble.show(trouble.Trouble.of(played, fault), agent)
    else:
        for name, functions in _functions(path, code, environment, games, episodes).items():
            phases[name]["functions"] = functions
            _print_functions(name, functions)
        if any(each["file"] == "engine.py" for phase in phases.values() for each in phase["functions"]):
            print(f"\n{ENGINE_ADVICE}")
    return {
        "environment": environment.id,
        "pace_seconds": pace,
        "estimated_clock_seconds": clock,
        "peak_memory_mib": machine.peak_memory / MIB or None,
        "fault": fault and fault.kind,
        "phases": phases,
    }


async def _play(
    code: AgentCode, environment: Environment, limits: Limits, seed: int
) -> tuple[referee.RefereedAgent, Fault | None, Load]:
    """An agent that is too slow is the one to profile, so nothing stops it."""
    machine = Load()
    async with upload_seat(code, environment, limits.changed(NO_CLOCKS), machine) as seat:
        fault = (await run_trial(seat, limits.budget, key_for_seed(seed), 0)).fault
        try:
            with seat.judged():
                for number in range(0 if fault else LEAGUE_GAMES):
                    sides: list[referee.Player] = [seat.agent, _grab_discs]
                    referee.play_out(environment, sides[number % 2], sides[1 - number % 2], phase=LEAGUE)
        except Fault as ending:
            fault = ending
    return seat.agent, fault, machine


def _grab_discs(position: Position) -> int:
    side = 0 if position.player == 1 else 1
    return max(position.moves(), key=lambda action: position.play(action).counts()[side])


def _times(episodes: Sequence[Episode]) -> dict[str, Any]:
    return {
        "moves": sum(each.moves for each in episodes),
        "seconds": sum(each.seconds for each in episodes),
        "slowest_call_seconds": max((each.slowest for each in episodes), default=0),
        "slowest_game_seconds": max((each.seconds for each in episodes), default=0),
    }


def _print_times(phases: dict[str, dict[str, Any]], pace: float, limits: Limits) -> None:
    print(f"{'':<13} {'Moves':>7} {'Time':>8} {'A move':>9} {'Slowest call':>12}  Of its limit")
    for name, phase in phases.items():
        mean = phase["seconds"] / max(1, phase["moves"])
        used = f"{mean / pace:.0%} of the pace, {1000 * pace:.2f} ms"
        if LEAGUE in PHASES[name]:
            share = phase["slowest_game_seconds"] / limits.pairing_seconds
            used = f"{share:.0%} of a game's {limits.pairing_seconds:g} s"
        print(
            f"{name:<13} {phase['moves']:>7,} {phase['seconds']:>6.2f} s {1000 * mean:>6.2f} ms "
            f"{1000 * phase['slowest_call_seconds']:>9.1f} ms  {used}"
        )


def _functions(
    path: Path, code: AgentCode, environment: Environment, games: int, episodes: Sequence[Episode]
) -> dict[str, list[dict[str, Any]]]:
    profiles = {name: cProfile.Profile(builtins=False) for name in PHASES}
    by_phase = {kind: profiles[name] for name, kinds in PHASES.items() for kind in kinds}
    # It has printed all of this once already.
    with (
        own_entry(path, lambda: code) as entry,
        open(os.devnull, "w", encoding="utf-8") as null,
        redirect_stdout(null),
    ):
        for call in calls(entry, environment, games, episodes):
            by_phase.get(call.phase, cProfile.Profile()).runcall(make_as_the_host_does, call)
    return {name: _slowest(each, os.path.dirname(entry)) for name, each in profiles.items()}


def _slowest(measured: cProfile.Profile, home: str) -> list[dict[str, Any]]:
    """The student's functions and the engine's. Time in numpy or a built-in goes to its caller."""
    stats = vars(pstats.Stats(measured))["stats"]

    def is_shown(function: tuple[str, int, str]) -> bool:
        file = function[0]
        is_library = "arena_client" in Path(file).parts or "site-packages" in Path(file).parts
        return file.endswith(os.path.join("arena_client", "engine.py")) or (
            file.startswith(home) and not is_library
        )

    own = {function: row[2] for function, row in stats.items() if is_shown(function)}
    for function, (*_, callers) in stats.items():
        for caller, (*_, spent) in callers.items():
            if caller in own and function not in own:
                own[caller] += spent
    total = sum(own.values()) or 1
    return [
        {
            "function": function[2],
            "file": os.path.basename(function[0]),
            "line": function[1],
            "calls": stats[function][1],
            "share": own[function] / total,
            "share_with_callees": min(1, stats[function][3] / total),
        }
        for function in sorted(own, key=own.__getitem__, reverse=True)[:FUNCTIONS_SHOWN]
    ]


def _print_functions(phase: str, functions: Sequence[dict[str, Any]]) -> None:
    print(f"\n{phase:<13} {'Itself':>6} {'With its calls':>14} {'Called':>10}")
    for each in functions:
        print(
            f"{'':<13} {each['share']:>6.0%} {each['share_with_callees']:>14.0%} {each['calls']:>10,}  "
            f"{each['function']}, {each['file']} line {each['line']}"
        )
