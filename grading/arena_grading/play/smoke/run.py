"""The kit's smoke test, in real sandboxes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial

from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.play.smoke import BoardReport, SmokeReport, smoke_test
from arena_client.screen.bundle import AgentCode
from arena_grading.play.grader import Grader
from arena_grading.play.seat import RemoteSeat
from arena_grading.play.smoke.core import SmokeCore
from arena_grading.play.smoke.output import traceback_and_output
from arena_grading.play.timing import MAX_REPLAYS, TIME_FAULTS
from arena_proto.v1.sandboxd_pb2 import Stderr


async def run_smoke_test(
    grader: Grader, code: AgentCode, limits: Limits, core: SmokeCore | None = None
) -> SmokeReport:
    """Retries if every failed board failed on time while its core was disturbed."""
    core = core or grader.smoke_core()
    for _ in range(1 + MAX_REPLAYS):
        disturbed: set[str] = set()
        report = await _run_once(grader, code, limits, core, disturbed)
        failed = [board for board in report.boards if not board.passed]
        if not (
            failed and all(_failed_on_time(board) and board.environment_id in disturbed for board in failed)
        ):
            break
    return report


def _failed_on_time(board: BoardReport) -> bool:
    return board.fault in TIME_FAULTS if board.fault else board.mean_reached > board.mean_allowed


async def _run_once(
    grader: Grader, code: AgentCode, limits: Limits, core: SmokeCore, disturbed: set[str]
) -> SmokeReport:
    written: dict[str, Stderr] = {}  # from the last try at each board
    async with core:
        has_network = (await grader.runtime()).network

        @asynccontextmanager
        async def open_seat(environment: Environment, network: bool = True) -> AsyncIterator[RemoteSeat]:
            async with grader.seat(code, environment, limits, core, network=network) as seat:
                async with core.timing_the_agent():
                    yield seat
                if seat.timing().disturbed:
                    disturbed.add(environment.id)
                record = await seat.sandbox.stop()  # wait, so that it doesn't share the core with the next
                written[environment.id] = record.stderr

        offline = partial(open_seat, network=False) if has_network else None
        report = await smoke_test(open_seat, limits, open_offline_seat=offline, play_board=core.play_board)
    if board := report.first_failed:
        traceback, output = traceback_and_output(written[board.environment_id], board.problem)
        return replace(report, traceback=traceback, output=output)
    return report
