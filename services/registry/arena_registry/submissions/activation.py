"""Which submission is a student's active one, and whether it may enter a round."""

from arena_common.database import Connection, Pool, Row, audit, load_queries
from arena_common.net.rpc import not_now
from arena_proto.v1.registry_pb2 import Entries

sql = load_queries(__file__, "submissions.sql")


def is_rejected(submission: Row) -> bool:
    return submission["status"] == "failed" and not submission["entry"] and not submission["arena_failed"]


def needs_reading(submission: Row) -> bool:
    return bool(submission["has_warnings"]) and submission["read_by"] is None


def _files_removed(submission: Row) -> str:
    return (
        f"The files of submission {submission['id']} were removed to make room for its owner's newer "
        "uploads; to use it, upload it again."
    )


def refuse_without_files(submission: Row) -> None:
    if submission["files_removed"]:
        raise not_now(_files_removed(submission))
    if not submission["entry"]:
        raise not_now(
            f"Submission {submission['id']} has not passed the screen, so it has no files; "
            "`arena admin submissions list` shows how it stands."
        )


def why_not_active(submission: Row) -> str | None:
    """What keeps a submission from being made active, if anything does."""
    name = f"Submission {submission['id']}"
    if submission["files_removed"]:
        return _files_removed(submission)
    if submission["status"] == "testing":
        return f"{name} is still in its smoke test; wait for the result."
    if submission["arena_failed"]:
        return f"The arena failed to test submission {submission['id']}; staff must have it tested again."
    if is_rejected(submission):
        return f"{name} was refused by the screen; fix it and upload it again."
    if submission["status"] == "failed":
        return f"{name} failed its smoke test; fix it and upload it again."
    if not submission["may_be_active"]:
        return f"{name} has warnings; its owner must acknowledge them."
    return None


def why_not_in_a_round(submission: Row) -> str | None:
    name = f"Submission {submission['id']}"
    if not submission["active"]:
        return why_not_active(submission) or f"{name} is not the active upload; make it active first."
    if needs_reading(submission):
        return f"{name} has warnings, so staff must read it before it is scored or enters a round."
    return None


async def entries(pool: Pool) -> Entries:
    found = Entries()
    async for row in sql.candidates(pool):
        handle, status = row["account"], row["account_status"]
        if status != "approved":
            words = "not approved" if status == "pending" else status
            found.left_out.add(handle=handle, reason=f"The account is {words}.")
            continue
        if row["testing_id"]:
            found.pending.add(handle=handle, reason=f"Submission {row['testing_id']} is in its smoke test.")
        if row["id"] is None:
            if not row["staff"]:
                found.left_out.add(handle=handle, reason="Nothing has been uploaded.")
        elif reason := why_not_in_a_round(row):
            found.left_out.add(handle=handle, reason=reason)
            if row["active"]:
                found.pending.add(handle=handle, reason=reason)
        else:
            found.entrants.add(handle=handle, submission_id=row["id"])
    return found


async def activate(connection: Connection, submission_id: int, handle: str) -> None:
    """The caller holds the owner's lock."""
    await sql.deactivate(connection, handle=handle)
    await sql.activate(connection, id=submission_id)
    await audit(connection, handle, "submission.activate", id=submission_id)


async def activate_if_newest(connection: Connection, submission_id: int, handle: str) -> None:
    """Smoke tests end in any order, and an older upload must not displace a newer one."""
    if await sql.is_newest_that_may_be_active(connection, id=submission_id, handle=handle):
        await activate(connection, submission_id, handle)
