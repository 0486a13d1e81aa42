"""How findings and smoke tests are printed, whether they come from this machine or from the arena."""

from __future__ import annotations

from collections.abc import Iterable

from arena_client.boards.presets import preset
from arena_client.play.faults import one_line
from arena_client.play.smoke import BoardReport, SmokeReport
from arena_client.screen.findings import Finding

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


def _share(board: BoardReport) -> float:
    return board.mean_reached / board.mean_allowed if board.mean_allowed else 0


def _board_line(board: BoardReport) -> str:
    environment = preset(board.preset)
    shape = f"{environment.rows}x{environment.cols}"
    start = f"  preset {board.preset:<2} {shape:>5}  {'ok' if board.passed else 'failed':<6}"
    if board.fault:
        return f"{start}  {one_line(board.fault)}"
    return (
        f"{start} {board.moves:>4} moves  {board.mean_reached * 1000:.2f} ms a move, "
        f"{_share(board):.0%} of the pace ({board.mean_allowed * 1000:.2f} ms)"
    )
