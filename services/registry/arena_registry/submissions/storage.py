"""Keeps an account within its storage by removing files that nothing needs. No upload is refused."""

import itertools
from collections.abc import Iterator, Sequence

from arena_common.database import Connection, Row, audit, load_queries
from arena_proto.v1.game_pb2 import SmokeReport
from arena_registry.submissions import activation
from arena_registry.submissions.verdicts import end_testing

KEEP_NEWEST = 5
NOT_TESTED = (
    "It was not tested, because your newer uploads filled your storage while it waited; "
    "to use it, upload it again."
)

sql = load_queries(__file__)


async def make_room(connection: Connection, submission_id: int, max_bytes: int) -> None:
    """Frees space in the account that owns this new upload. Uploads in use don't count toward `max_bytes`."""
    handle = await activation.sql.lock_owner(connection, id=submission_id)
    uploads = [row async for row in sql.stored(connection, handle=handle)]
    excess = sum(each["size"] for each in uploads if not each["in_use"]) - max_bytes
    if excess <= 0:
        return
    kept = {*await sql.last_choices(connection, handle=handle), *(each["id"] for each in _needed(uploads))}
    for upload in _least_useful_first(uploads):
        if excess > 0 and upload["id"] not in kept:
            if upload["status"] == "testing":
                report = SmokeReport(problem=NOT_TESTED)
                await end_testing(connection, upload["id"], upload["smoke_attempt"], report)
            await sql.remove_files(connection, id=upload["id"])
            await audit(connection, handle, "submission.remove_files", id=upload["id"])
            excess -= upload["size"]


def _needed(uploads: Sequence[Row]) -> Iterator[Row]:
    yield from (each for each in uploads if each["in_use"] or each["arena_failed"])
    yield from [each for each in uploads if each["status"] == "testing"][-1:]  # its test is under way
    # Keep what the final would take or wait for, both under the current deadline and with an extension.
    for candidates in ([each for each in uploads if not each["late"]], uploads):
        passed = [each for each in candidates if each["status"] == "passed"]
        usable = [each for each in passed if each["may_be_active"]]
        cleared = [each for each in usable if not activation.needs_reading(each)]
        waiting = [each for each in candidates if each["status"] == "testing"]
        yield from (*candidates[:KEEP_NEWEST], *waiting[:1], *passed[:1], *usable[:1], *cleared[:1])


def _least_useful_first(uploads: Sequence[Row]) -> list[Row]:
    """Failed, then passed, then untested. Within each, the one that was superseded soonest comes first."""
    statuses = ("failed", "passed", "testing")
    ranked = sorted(
        itertools.pairwise(uploads),
        key=lambda pair: (statuses.index(pair[1]["status"]), pair[0]["created_at"] - pair[1]["created_at"]),
    )
    return [older for _, older in ranked]
