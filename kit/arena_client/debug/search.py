"""Plays trials on all cores until one has a fault or an illegal move."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing

from arena_client.compare import terminal
from arena_client.compare.entrants import Entrant
from arena_client.compare.heat import Heat, Problem
from arena_client.compare.workers import play_heats, usable_cores
from arena_client.debug.boards import board
from arena_client.limits import Limits


def search(agent: Entrant, boards: Sequence[str], limits: Limits, seed: int) -> Problem | None:
    heats = (
        Heat([agent], board(name), limits, seed, number, stops_at_illegal_move=True)
        for number, name in enumerate(boards)
    )
    places = f"each of {len(boards)} boards" if len(boards) > 1 else boards[0]
    print(f"Playing {limits.budget:,} games on {places}. Ctrl-C stops it.")
    progress = terminal.Progress(str(len(boards)))
    with progress, closing(play_heats(heats, usable_cores(), progress)) as results:
        problems = next((result.problems for result in results if result.problems), [])
    terminal.print_problems(problems)
    if not problems:
        print("No fault, and no illegal move.")
    return next(iter(problems), None)
