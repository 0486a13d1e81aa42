"""Plays trials on all cores until one has a fault or an illegal move."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
from collections.abc import Sequence
from functools import partial

from arena_client.console import run_without_loop
from arena_client.debug import trouble
from arena_client.debug.boards import board
from arena_client.limits import Limits
from arena_client.offline.matches import OfflineGames
from arena_client.offline.upload_seats import upload_seat
from arena_client.report import tables
from arena_client.results import ScoredTrial
from arena_client.screen.bundle import AgentCode


def search(
    code: AgentCode, agent: str, boards: Sequence[str], limits: Limits, seed: int
) -> ScoredTrial | None:
    print(f"Playing {limits.budget} games on each of {len(boards)} boards. Ctrl-C stops it.")
    tables.print_trial_heading(limits.budget)
    with multiprocessing.get_context("spawn").Pool(min(len(boards), os.cpu_count() or 1), _set_up) as pool:
        for scored in pool.imap(partial(_trial, code, limits, seed), boards):
            tables.print_trial(scored, limits, blind=False)
            if scored.trial.fault or scored.trial.usage.illegal_moves:
                trouble.show(scored.trouble, agent)
                return scored
    print("No fault, and no illegal move.")
    return None


def _set_up() -> None:
    """The pool ends its workers with SIGTERM, and each must still stop its agent and remove its files."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))


def _trial(code: AgentCode, limits: Limits, seed: int, name: str) -> ScoredTrial:
    games = OfflineGames(upload_seat, code, limits, seed)
    return run_without_loop(games.trial(board(name), 0, lambda played: None))
