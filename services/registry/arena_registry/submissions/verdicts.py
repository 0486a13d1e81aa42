"""Ends an upload's testing. Each call does nothing unless its attempt is the current one."""

from arena_common import jobs
from arena_common.database import Connection, audit
from arena_common.logs import log
from arena_common.net.messages import to_dict
from arena_proto.v1.game_pb2 import SmokeReport
from arena_registry.submissions.activation import activate_if_newest, sql

COULD_NOT_TEST = (
    "The arena failed, not this upload, and could not test it. It keeps its time; "
    "ask staff to have it tested again."
)


async def enqueue_next(connection: Connection, handle: str | None = None) -> None:
    """Students take turns: each has one smoke test in the queue, and their next joins at the back."""
    await jobs.enqueue(connection, jobs.SMOKE_TEST, await sql.next_to_test(connection, handle=handle))


async def end_testing(
    connection: Connection,
    submission_id: int,
    attempt: int,
    report: SmokeReport,
    *,
    arena_failed: bool = False,
) -> None:
    handle = await sql.lock_owner(connection, id=submission_id)
    status = "passed" if report.passed else "failed"
    if await sql.end_smoke_test(
        connection,
        id=submission_id,
        attempt=attempt,
        status=status,
        smoke=to_dict(report),
        arena_failed=arena_failed,
    ):
        log.info("smoke_test_ended", submission=submission_id, status=status)
        await audit(connection, handle, "submission.smoke_test", id=submission_id, status=status)
        await activate_if_newest(connection, submission_id, handle)
        await enqueue_next(connection, handle)


async def count_arena_error(connection: Connection, submission_id: int, attempt: int) -> None:
    await sql.lock_owner(connection, id=submission_id)
    counted = await sql.count_smoke_error(connection, id=submission_id, attempt=attempt)
    if counted and counted["smoke_errors"] >= jobs.MAX_ERRORS:
        report = SmokeReport(problem=COULD_NOT_TEST)
        await end_testing(connection, submission_id, counted["smoke_attempt"], report, arena_failed=True)
