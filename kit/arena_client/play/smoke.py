"""The smoke test: one self-play game, with all four calls, on each of the public board shapes."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from arena_client.boards.presets import preset
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.play.faults import Fault, one_line
from arena_client.play.games import ILLEGAL_CAUSES, OUT_OF_TIME, Usage
from arena_client.play.random_mover import key_for_seed, random_game
from arena_client.play.trial import Seat

SMOKE_PRESETS = (0, 1, 4, 5, 6)

OpenSeat = Callable[[Environment], AbstractAsyncContextManager[Seat]]


@dataclass(frozen=True)
class BoardReport:
    """The means are seconds a move."""

    preset: int
    passed: bool
    moves: int
    mean_reached: float
    mean_allowed: float
    fault: str | None = None
    problem: str = ""


@dataclass(frozen=True)
class SmokeReport:
    passed: bool
    boards: tuple[BoardReport, ...]
    warnings: tuple[str, ...]
    problem: str = ""


async def smoke_test(
    open_seat: OpenSeat,
    limits: Limits,
    presets: Sequence[int] = SMOKE_PRESETS,
    open_offline_seat: OpenSeat | None = None,
    play_board: Callable[[Callable[[], Awaitable[Any]]], Awaitable[Any]] = lambda play: play(),
) -> SmokeReport:
    """Each try on each board gets a new seat. `open_offline_seat` is for where the others have a network.

    Each board goes through `play_board`, with which the server can stop it and start it again later.
    """
    largest = max(presets, key=lambda number: preset(number).cells)
    boards, warnings = [], []
    for number in presets:
        play = partial(_try_board, open_seat, number, limits, league_game=number == largest)
        board, league_warnings = await play_board(play)
        boards.append(board)
        warnings += league_warnings
        if board.fault == "load_error":  # it failed before it saw the board, so every board would fail alike
            break
    problems = [f"On preset {board.preset}: {board.problem}" for board in boards if not board.passed]
    if open_offline_seat and not problems:
        warnings += await play_board(partial(_try_offline_game, open_offline_seat, presets[0], limits))
    return SmokeReport(not problems, tuple(boards), tuple(warnings), problems[0] if problems else "")


async def _try_board(
    open_seat: OpenSeat, number: int, limits: Limits, *, league_game: bool
) -> tuple[BoardReport, list[str]]:
    for last_try in (False, True):
        async with open_seat(preset(number)) as seat:
            board = await _play_board(seat, number, limits)
            warnings = await _try_league_game(seat, limits) if board.passed and league_game else []
            wrong_moves = seat.usage.illegal_moves - seat.usage.illegal["too_slow"]
        # A busy moment on the machine can spoil the pace once; nothing else gets a second try.
        if last_try or board.fault or wrong_moves or board.mean_reached <= board.mean_allowed:
            break
    return board, warnings


async def _try_offline_game(open_seat: OpenSeat, number: int, limits: Limits) -> list[str]:
    """Trouble without a network only warns."""
    board, _ = await _try_board(open_seat, number, limits, league_game=False)
    return [] if board.passed else [f"In a game with no network, as in the final: {board.problem}"]


async def _play_board(seat: Seat, number: int, limits: Limits) -> BoardReport:
    cells = preset(number).cells
    report = BoardReport(number, False, 0, 0.0, limits.pace(cells))
    try:
        await seat.prepare()
        await seat.self_play(1, game_seconds=report.mean_allowed * cells)
        moves = seat.usage.moves
        report = replace(report, moves=moves, mean_reached=seat.usage.seconds / moves)
        await seat.freeze()
    except Fault as fault:
        return replace(report, moves=seat.usage.moves, fault=fault.kind, problem=str(fault))
    # Reporting an exception takes time too, so the pace of such a game says little.
    problems = [illegal_problem(seat.usage), "" if seat.usage.illegal["exception"] else _pace_problem(report)]
    return replace(report, passed=not any(problems), problem=" ".join(filter(None, problems)))


def illegal_problem(usage: Usage) -> str:
    causes = [words for cause, words in ILLEGAL_CAUSES.items() if usage.illegal[cause]]
    if not causes:
        return ""
    said = f" ({one_line(usage.first_illegal)})" if usage.first_illegal else ""
    return f"Illegal move: {'; '.join(causes)}{said}. Always return an index where action_mask is 1, in time."


def _pace_problem(report: BoardReport) -> str:
    if report.mean_reached <= report.mean_allowed:
        return ""
    return (
        f"Too slow: {report.mean_reached * 1000:.2f} ms a move, where {report.mean_allowed * 1000:.2f} ms is "
        "allowed. A whole trial would run out of time; do less in act and observe_outcome."
    )


async def _try_league_game(seat: Seat, limits: Limits) -> list[str]:
    """Trouble after `freeze` only warns."""
    where = "In a game against the random mover after freeze"
    try:
        [game] = await seat.play_random([random_game(key_for_seed(0), 0, 0, 0)], limits.pairing_seconds)
    except Fault as fault:
        return [f"{where}: {fault}"]
    if game.ending == OUT_OF_TIME:
        return [f"{where}: it used more than its {limits.pairing_seconds:g} s, which loses a league game."]
    problem = illegal_problem(seat.usage)
    return [f"{where}: {problem}"] if problem else []
