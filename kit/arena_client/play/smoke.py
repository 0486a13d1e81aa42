"""The smoke test: a self-play game, with all four calls, on five public boards, and two games once frozen."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from arena_client.boards.presets import PRESETS, preset
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.play.faults import Fault, one_line
from arena_client.play.games import ILLEGAL_CAUSES, OUT_OF_TIME, Usage
from arena_client.play.random_mover import key_for_seed, random_game
from arena_client.play.trial import Seat

SMOKE_PRESETS = (0, 4)

# No preset has an odd side, and most drawn boards do. Stored reports name these, so never change or drop one.
_ODD_COLUMNS = (
    ".......",
    ".#.....",
    "......#",
    ".......",
    "#....#.",
    "..#....",
)
_ODD_ROWS = (
    "...#......#.",
    "........#...",
    ".#..#.......",
    "...........#",
    "#........#..",
    "..#.........",
    ".......#..#.",
    "....#.......",
    ".#......##..",
)
_BOTH_ODD = (
    "#.......#",
    "...#.....",
    ".......#.",
    ".#.......",
    ".........",
    "......#..",
    "..#......",
    ".....#...",
    "#.......#",
)
ODD_BOARDS = (
    Environment("smoke-6x7", _ODD_COLUMNS, 1.01),
    Environment("smoke-9x12", _ODD_ROWS, 1.01),
    Environment("smoke-9x9", _BOTH_ODD, 1.01),
)
SMOKE_BOARDS = {board.id: board for board in (*map(preset, SMOKE_PRESETS), *ODD_BOARDS)}

AFTER_FREEZE = "In a game against the random mover after freeze"

OpenSeat = Callable[[Environment], AbstractAsyncContextManager[Seat]]


@dataclass(frozen=True)
class BoardReport:
    """The board is a `preset`, or else the `odd_board` with that id. The means are seconds a move."""

    preset: int | None
    passed: bool
    moves: int
    mean_reached: float
    mean_allowed: float
    fault: str | None = None
    problem: str = ""
    odd_board: str = ""

    @property
    def environment_id(self) -> str:
        return self.odd_board if self.preset is None else preset(self.preset).id

    @property
    def name(self) -> str:
        return self.odd_board if self.preset is None else f"preset {self.preset}"


@dataclass(frozen=True)
class SmokeReport:
    """`traceback` and `output` are from the first board that failed. Only the server keeps them."""

    passed: bool
    boards: tuple[BoardReport, ...]
    warnings: tuple[str, ...]
    problem: str = ""
    traceback: str = ""
    output: str = ""

    @property
    def first_failed(self) -> BoardReport | None:
        return next((board for board in self.boards if not board.passed), None)


def debug_command(environment_id: str = "", file: Path | str | None = None, replay: str = "") -> str:
    """With no board and no replay, it tries many boards. `file` is an agent other than my_agent.py."""
    board = f" --env {environment_id}" if environment_id else f" --replay {replay}" if replay else ""
    return f"python -m arena_client.debug{board}{agent_flag(file)}"


def agent_flag(file: Path | str | None) -> str:
    return f' --agent "{file.absolute() if isinstance(file, Path) else file}"' if file else ""


async def smoke_test(
    open_seat: OpenSeat,
    limits: Limits,
    presets: Sequence[int] = (),
    open_offline_seat: OpenSeat | None = None,
    play_board: Callable[[Callable[[], Awaitable[Any]]], Awaitable[Any]] = lambda play: play(),
) -> SmokeReport:
    """Plays SMOKE_BOARDS, or `presets` in their place.

    Each try on each board gets a new seat. `open_offline_seat` is for where the others have a network.
    Each board goes through `play_board`, with which the server can stop it and start it again later.
    """
    environments = [preset(number) for number in presets] or list(SMOKE_BOARDS.values())
    largest = max(environments, key=lambda environment: environment.cells)
    boards, warnings = [], []
    for environment in environments:
        # A frozen game may take a whole league clock, so only the largest and the oddest board have one.
        league_game = environment is largest or environment.rows % 2 == environment.cols % 2 == 1
        play = partial(_try_board, open_seat, environment, limits, league_game=league_game)
        board, league_warnings = await play_board(play)
        boards.append(board)
        warnings += [warning for warning in league_warnings if warning not in warnings]
        if board.fault == "load_error":  # it failed before it saw the board, so every board would fail alike
            break
    problems = [f"On {board.name}: {board.problem}" for board in boards if not board.passed]
    if open_offline_seat and not problems:
        warnings += await play_board(partial(_try_offline_game, open_offline_seat, environments[0], limits))
    return SmokeReport(not problems, tuple(boards), tuple(warnings), problems[0] if problems else "")


async def _try_board(
    open_seat: OpenSeat, environment: Environment, limits: Limits, *, league_game: bool
) -> tuple[BoardReport, list[str]]:
    warnings: list[str] = []
    for last_try in (False, True):
        async with open_seat(environment) as seat:
            board = await _play_board(seat, environment, limits)
            if board.passed and league_game:
                board, warnings = await _play_league_game(seat, board, limits)
            wrong_moves = _wrong_moves(seat.usage)
        # A busy moment on the machine can spoil the pace once; nothing else gets a second try.
        if last_try or board.fault or wrong_moves or board.mean_reached <= board.mean_allowed:
            break
    return board, warnings


async def _try_offline_game(open_seat: OpenSeat, environment: Environment, limits: Limits) -> list[str]:
    """Trouble without a network only warns."""
    board, _ = await _try_board(open_seat, environment, limits, league_game=False)
    return [] if board.passed else [f"In a game with no network, as in the final: {board.problem}"]


async def _play_board(seat: Seat, environment: Environment, limits: Limits) -> BoardReport:
    number = PRESETS.index(environment) if environment in PRESETS else None
    odd_board = environment.id if number is None else ""
    report = BoardReport(number, False, 0, 0.0, limits.pace(environment.cells), odd_board=odd_board)
    try:
        await seat.prepare()
        await seat.self_play(1, game_seconds=report.mean_allowed * environment.cells)
        moves = seat.usage.moves
        report = replace(report, moves=moves, mean_reached=seat.usage.seconds / moves)
        await seat.freeze()
    except Fault as fault:
        return replace(report, moves=seat.usage.moves, fault=fault.kind, problem=str(fault))
    # Reporting an exception takes time too, so the pace of such a game says little.
    problems = [illegal_problem(seat.usage), "" if seat.usage.illegal["exception"] else _pace_problem(report)]
    return replace(report, passed=not any(problems), problem=" ".join(filter(None, problems)))


def _wrong_moves(usage: Usage) -> int:
    return usage.illegal_moves - usage.illegal["too_slow"]


def illegal_problem(usage: Usage) -> str:
    causes = [words for cause, words in ILLEGAL_CAUSES.items() if usage.illegal[cause]]
    if not causes:
        return ""
    said = f" ({one_line(usage.first_illegal)})" if usage.first_illegal else ""
    only_raised = usage.illegal["exception"] == usage.illegal_moves
    advice = "" if only_raised else " Always return an index where action_mask is 1, in time."
    return f"Illegal move: {'; '.join(causes)}{said}.{advice}"


def _pace_problem(report: BoardReport) -> str:
    if report.mean_reached <= report.mean_allowed:
        return ""
    return (
        f"Too slow: {report.mean_reached * 1000:.2f} ms a move, where {report.mean_allowed * 1000:.2f} ms is "
        "allowed. A whole trial would run out of time; do less in act and observe_outcome."
    )


async def _play_league_game(seat: Seat, board: BoardReport, limits: Limits) -> tuple[BoardReport, list[str]]:
    """A fault or a wrong move fails the board. A late move or a loss on time only warns."""
    try:
        [game] = await seat.play_random([random_game(key_for_seed(0), 0, 0, 0)], limits.pairing_seconds)
    except Fault as fault:
        return replace(board, passed=False, fault=fault.kind, problem=f"{AFTER_FREEZE}: {fault}"), []
    problem = illegal_problem(seat.usage)
    if _wrong_moves(seat.usage):
        return replace(board, passed=False, problem=f"{AFTER_FREEZE}: {problem}"), []
    if game.ending == OUT_OF_TIME:
        problem = f"it used more than its {limits.pairing_seconds:g} s, which loses a league game."
    return board, [f"{AFTER_FREEZE}: {problem}"] if problem else []
