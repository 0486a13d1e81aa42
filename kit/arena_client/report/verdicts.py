"""How findings and smoke tests are printed, whether they come from this machine or from the arena."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from arena_client.boards.presets import preset
from arena_client.play.faults import one_line
from arena_client.play.smoke import SMOKE_BOARDS, BoardReport, SmokeReport, debug_command
from arena_client.screen.findings import Finding
from arena_client.screen.upload import LONE_ENTRY

SAFE_SHARE = 0.5


def show_findings(findings: Iterable[Finding]) -> None:
    for finding in findings:
        print(f"{finding.severity.capitalize()}: {finding}")


def show_smoke_test(report: SmokeReport) -> None:
    for board in report.boards:
        print(_board_line(board))
    for warning in report.warnings:
        print(f"Warning: {one_line(warning)}")
    most = max(map(_share, report.boards), default=0)
    if report.passed and most > SAFE_SHARE:
        print(
            f"Warning: the agent used {most:.0%} of the pace. Stay under half: the grader's speed "
            "may differ, and a trial that runs out of time scores 0."
        )


def show_failure(report: SmokeReport, file: Path | None) -> None:
    """What helps to find the cause. It goes between the boards and the verdict."""
    board = report.first_failed
    if board is None:
        return
    for title, text in (("The traceback", report.traceback), ("The end of the output", report.output)):
        if text:
            print(f"{title} on {one_line(board.name)}:")
            for line in text.split("\n"):
                print(f"  | {one_line(line)}")  # so that no line of the agent's can pass for ours
    print("To play that board in your own process, where a debugger works:")
    print(f"  {one_line(debug_command(board.environment_id, file))}")


def explain_entry_name(problem: str) -> None:
    if re.search(rf"[ (]{re.escape(LONE_ENTRY)}, line", problem):
        print(f"The arena calls your agent's own file {LONE_ENTRY}.")


def _share(board: BoardReport) -> float:
    return board.mean_reached / board.mean_allowed if board.mean_allowed else 0


def _board_line(board: BoardReport) -> str:
    environment = SMOKE_BOARDS.get(board.odd_board) if board.preset is None else preset(board.preset)
    shape = f"{environment.rows}x{environment.cols}" if environment else ""  # a newer arena may have others
    start = f"  {one_line(board.name):<10} {shape:>5}  {'ok' if board.passed else 'failed':<6}"
    if board.fault:
        return f"{start}  {one_line(board.fault)}"
    return (
        f"{start} {board.moves:>4} moves  {board.mean_reached * 1000:.2f} ms a move, "
        f"{_share(board):.0%} of the pace ({board.mean_allowed * 1000:.2f} ms)"
    )
