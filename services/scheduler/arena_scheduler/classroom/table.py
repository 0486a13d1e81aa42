"""A row for each student. It takes the same few queries however large the class is."""

import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress

from google.protobuf.empty_pb2 import Empty

from arena_common.database import Pool, load_queries
from arena_common.net.rpc import Refusal, invalid
from arena_proto.v1.classroom_pb2 import ClassRow, ListClassRequest
from arena_proto.v1.people_pb2 import RosterStudent
from arena_proto.v1.registry_pb2 import SubmissionIds
from arena_scheduler.grades.sheet import read_sheet
from arena_scheduler.kinds import kind_names
from arena_scheduler.peers import Peers

FILTERS: dict[str, Callable[[ClassRow], object]] = {
    "no-account": lambda row: not row.student.account.handle,
    "not-approved": lambda row: row.student.account.blocker,
    "off-roster": lambda row: not row.student.student_id,
    "no-upload": lambda row: not row.activity.HasField("active_id"),
    "faults": lambda row: row.faults.count,
    "unread": lambda row: row.activity.review == "unread",
    "question": lambda row: row.activity.review == "needs an answer",
    "extension": lambda row: row.activity.extension,
}

sql = load_queries(__file__)


async def read_rows(pool: Pool, peers: Peers, *, with_staff: bool = False) -> list[ClassRow]:
    people = await peers.people.GetClass(SubmissionIds())
    activities = (await peers.people.ListActivity(Empty())).by_handle
    runs = {handle: count async for handle, count in sql.runs(pool)}
    faults = await read_faults(pool, [each.active_id for each in activities.values()])
    grades = {}
    with suppress(Refusal):  # there are none until the final has finished
        sheet = await read_sheet(pool, peers)
        grades = {(each.student_id, each.handle): each for each in map(sheet.message, sheet.grades)}

    linked = {each.account.handle for each in people.roster.students}
    others = [
        each for each in people.accounts if each.handle not in linked and (with_staff or not each.staff)
    ]
    rows = []
    for student in (*people.roster.students, *(RosterStudent(account=each) for each in others)):
        handle = student.account.handle
        row = ClassRow(student=student, activity=activities.get(handle), runs=runs.get(handle, 0))
        if row.activity.active_id in faults:
            row.faults.CopyFrom(faults[row.activity.active_id])
        if grade := grades.get((student.student_id, handle)):
            row.grade.CopyFrom(grade)
        rows.append(row)
    return rows


async def read_faults(
    pool: Pool, submission_ids: list[int], owner: str | None = None
) -> dict[int, ClassRow.Faults]:
    kinds = kind_names(lambda kind: kind.is_run or kind.has_standings)
    rows = [
        dict(row) async for row in sql.faults(pool, submission_ids=submission_ids, kinds=kinds, owner=owner)
    ]
    return {row.pop("submission_id"): ClassRow.Faults(**row) for row in rows}


def matching(rows: Iterable[ClassRow], request: ListClassRequest) -> list[ClassRow]:
    if request.only and request.only not in FILTERS:
        raise invalid(f"The filter is one of {', '.join(FILTERS)}, not {request.only[:40]!r}.")
    words = _folded(request.search).replace(",", " ").split()

    def matches(row: ClassRow) -> bool:
        student, account = row.student, row.student.account
        names = (
            student.name,
            student.student_id,
            student.email,
            student.username,
            account.handle,
            account.github_login,
        )
        text = _folded(" ".join(names))
        return (
            all(word in text for word in words)
            and request.section.lower() in ("", student.section.lower())
            and bool(not request.only or FILTERS[request.only](row))
        )

    return list(filter(matches, rows))


def _folded(text: str) -> str:
    """Without case or accents, so that "zoe" finds Zoë."""
    return "".join(
        each for each in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(each)
    )
