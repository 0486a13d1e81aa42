"""Which upload the final takes from each person, and what it should wait for.

It takes the upload that would be active if uploads and choices after its owner's deadline were ignored.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime

from arena_common.database import Connection, Pool, Row, load_queries
from arena_common.net.rpc import not_now
from arena_proto.v1.competition_pb2 import Terms
from arena_proto.v1.registry_pb2 import Entries
from arena_registry.submissions.activation import needs_reading

# Both the student and staff read these.
REASONS = {
    Entries.NO_UPLOAD: "Nothing has been uploaded.",
    Entries.STAFF: "Staff's uploads never play in the final.",
    Entries.NOT_APPROVED: "The account is {status}.",
    Entries.SUSPENDED: "The account is {status}.",
    Entries.NOT_ON_ROSTER: "The account is not on the class roster; staff can link it to a student.",
    Entries.UNLINKED: "The account is not on the class roster; staff can link it to a student.",
    Entries.LATE: "Submission {id} arrived after the deadline.",
    Entries.FAILED: "Submission {id} failed its tests.",
    Entries.WENT_BACK: "Submission {id} is newer, but its owner went back to an earlier one.",
    Entries.EXTENSION: "The extension lasts through {extension}.",
    Entries.TESTING: "Submission {id} is still being tested.",
    Entries.ARENA_FAILED: "The arena failed to test submission {id}; staff must have it tested again.",
    Entries.UNACKNOWLEDGED: "Submission {id} has warnings; its owner must acknowledge them.",
    Entries.UNREAD: "Submission {id} has warnings, so staff must read it.",
}

sql = load_queries(__file__)


async def final_entries(database: Pool | Connection, terms: Terms, handle: str | None = None) -> Entries:
    now, roster, uploads = datetime.now(UTC), await sql.roster_size(database), defaultdict(list)
    async for upload in sql.uploads(database, handle=handle):
        uploads[upload["handle"]].append(upload)
    found = Entries(has_roster=roster["students"] > 0)
    if not terms.closed and (deadline := await sql.open_until(database, now=now)):
        found.open_until = deadline
    async for person in sql.people(database, handle=handle):
        own = uploads[person["handle"]]
        newest, contenders = own[0] if own else None, _eligible_uploads(own)
        if person["staff"]:
            found.left_out.append(_note(person, Entries.STAFF, newest))
        elif person["status"] != "approved":
            found.left_out.append(_note(person, Entries.NOT_APPROVED, newest))
            if person["status"] == "suspended" and person["on_roster"] and contenders:
                found.pending.append(_note(person, Entries.SUSPENDED, contenders[0]))
        elif found.has_roster and not person["on_roster"]:
            found.left_out.append(_note(person, Entries.NOT_ON_ROSTER, newest))
            if roster["unlinked"] and contenders:
                found.pending.append(_note(person, Entries.UNLINKED, contenders[0]))
        else:
            _add_student(found, person, own)
            if person["extension"] and now < person["extension_ends"]:
                found.pending.append(_note(person, Entries.EXTENSION))
    return found


async def end_uploads(connection: Connection, terms: Terms, expected: Entries) -> None:
    """The caller holds the intake lock, so no upload arrives between this check and the cut-off."""
    if await final_entries(connection, terms) != expected:
        raise not_now("Someone's entry changed just now, so nothing was started; try again.")
    await sql.end_uploads(connection, at=datetime.now(UTC))


def _add_student(found: Entries, person: Row, uploads: Sequence[Row]) -> None:
    contenders = _eligible_uploads(uploads)
    passed = [upload for upload in contenders if upload["may_be_active"]]
    if passed and person["chosen_id"] and passed[0]["id"] <= person["chosen_over_id"]:
        passed.sort(key=lambda upload: upload["id"] != person["chosen_id"])
    if contenders and not contenders[0]["may_be_active"]:
        found.pending.append(_note(person, _why_not(contenders[0]), contenders[0]))
    if passed and needs_reading(passed[0]):
        found.pending.append(_note(person, Entries.UNREAD, passed[0]))

    entry = next((upload for upload in passed if not needs_reading(upload)), None)
    if entry:
        found.entrants.add(handle=person["handle"], submission_id=entry["id"])
    if not uploads:
        found.left_out.append(_note(person, Entries.NO_UPLOAD))
    elif entry is not uploads[0]:
        (found.not_newest if entry else found.left_out).append(
            _note(person, _why_not(uploads[0]), uploads[0])
        )


def _eligible_uploads(uploads: Sequence[Row]) -> list[Row]:
    """Uploads that were on time, have their files and have not failed by their own fault, newest first."""
    return [each for each in uploads if each["may_count"] and not (each["late"] or each["files_removed"])]


def _why_not(upload: Row) -> Entries.Cause.ValueType:
    """Why an upload is not its owner's entry."""
    if upload["late"]:
        return Entries.LATE
    if upload["status"] == "testing":
        return Entries.TESTING
    if upload["status"] == "failed":
        return Entries.ARENA_FAILED if upload["arena_failed"] else Entries.FAILED
    if not upload["may_be_active"]:
        return Entries.UNACKNOWLEDGED
    return Entries.UNREAD if needs_reading(upload) else Entries.WENT_BACK


def _note(person: Row, cause: Entries.Cause.ValueType, upload: Row | None = None) -> Entries.LeftOut:
    number = upload["id"] if upload else None
    status = "not approved" if person["status"] == "pending" else person["status"]
    reason = REASONS[cause].format(id=number, status=status, extension=person["extension"])
    return Entries.LeftOut(handle=person["handle"], reason=reason, cause=cause, submission_id=number)
