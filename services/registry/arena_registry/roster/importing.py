"""Replaces the roster. An import that could cost someone their grade is refused unless staff override."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace

from arena_common.database import Connection, Row, audit
from arena_common.net.rpc import TO_OVERRIDE, Refusal, invalid, listed, not_now
from arena_proto.v1 import people_pb2 as pb
from arena_registry.accounts import statuses
from arena_registry.lti import setup as lti
from arena_registry.roster import invitations
from arena_registry.roster import store as roster
from arena_registry.roster.matching import Decisions, Matcher, Student
from arena_registry.roster.merging import SCHOOL_FIELDS, lost_zeros, merge, recognise
from arena_registry.roster.store import COLUMNS, sql

UNIQUE = {
    "student_id": "student id",
    "canvas_id": "Canvas ID",
    "lti_id": "LTI id",
    "handle": "handle",
    "github_login": "GitHub login",
}
ID_KINDS = ("", "canvas_id", "moodle_id", "lti_id", "username", "email")
LONGEST_CELL = 500
FEW_STUDENTS = 5

# A student in the import, and the same student in the old roster, if any.
Pair = tuple[Student, Student | None]


async def replace_all(connection: Connection, actor: str, request: pb.ImportRosterRequest) -> pb.RosterReport:
    lines = [row.line for row in request.rows]
    rows = [Student(**{column: getattr(row.student, column) for column in COLUMNS}) for row in request.rows]
    _check(lines, rows)
    old, accounts = await roster.read_students(connection), await roster.read_accounts(connection)
    known = recognise(rows, old)
    _check_zeros(lines, list(zip(rows, known, strict=True)))
    pairs = list(zip(merge(rows, known), known, strict=True))
    _check(lines, [student for student, _ in pairs])

    decisions = _under_new_ids(await roster.read_decisions(connection), pairs)
    matcher = roster.matcher_of(accounts, decisions)
    disputed = _disputed_accounts(pairs, matcher)
    students = matcher.matched(
        [replace(each, account=None) if each.account in disputed else each for each, _ in pairs]
    )
    pairs = list(zip(students, known, strict=True))
    staying = set(known)
    removed = [student for student in old if student not in staying]
    uploaders = {row["handle"] async for row in sql.uploaders(connection)}
    course = (await lti.read(connection)).course
    objections = [
        *_link_objections(pairs, old),
        *_takeover_objections(zip(rows, known, strict=True), accounts, course.product),
        *_removal_objections(removed, len(old), uploaders),
    ]
    if objections and not (request.override or request.dry_run):
        raise not_now(
            f"Nothing was imported, because students could lose their grades: {listed(objections)}. "
            "Check that the file is the whole class; --dry-run shows every change. "
            f"If all of this is meant, {TO_OVERRIDE}."
        )

    linked = [accounts[student.account] for student in students if student.account]
    report = pb.RosterReport(
        added=[student.student_id for student, was in pairs if not was],
        removed=[student.student_id for student in removed],
        changed=_changes(pairs),
        approved=[each["handle"] for each in linked if request.approve and each["status"] == "pending"],
        dry_run=request.dry_run,
        objections=objections,
    )
    if not request.dry_run:
        await _store(connection, students, decisions)
        await invitations.follow(connection, _new_ids(pairs))
        await _audit_import(connection, actor, report, old, students)
        for handle in report.approved:
            accounts[handle] = await statuses.approve(connection, actor, accounts[handle], "On the roster.")
    report.roster.CopyFrom(await roster.describe(connection, students, accounts))
    return report


def _wrong_file(problem: str) -> Refusal:
    return invalid(f"{problem}, and import it again.")


def _check(lines: Sequence[int], students: Sequence[Student]) -> None:
    if not students:
        raise _wrong_file("The file has no students; add them under its header")
    first_lines: dict[tuple[str, str], int] = {}
    for line, student in zip(lines, students, strict=True):
        if not student.student_id:
            raise _wrong_file(f"Line {line} has no student id; fill it in or delete the row")
        if student.id_kind not in ID_KINDS:
            raise _wrong_file(f"Line {line}'s id_kind is not one of {ID_KINDS}; fix it")
        for column in COLUMNS:
            value = getattr(student, column)
            if len(value) > LONGEST_CELL or "\0" in value:
                raise _wrong_file(
                    f"Line {line}'s {column} is not text of up to {LONGEST_CELL} characters; fix it"
                )
            if value and column in UNIQUE:
                if (column, value.lower()) in first_lines:
                    raise _wrong_file(
                        f"Lines {first_lines[column, value.lower()]} and {line} both have "
                        f"the {UNIQUE[column]} {value}; fix or delete one"
                    )
                first_lines[column, value.lower()] = line


def _check_zeros(lines: Sequence[int], pairs: Sequence[Pair]) -> None:
    """Spreadsheets drop an id's leading zeros. They can be restored only for students on the roster."""
    whole = [was.student_id for row, was in pairs if was and lost_zeros(was.student_id, row.student_id)]
    longest = max(whole, key=len, default="")
    for line, (row, was) in zip(lines, pairs, strict=True):
        if not (was or row.id_kind) and row.student_id.isdigit() and len(row.student_id) < len(longest):
            raise _wrong_file(
                f"A spreadsheet has dropped the leading zeros of ids such as {longest[:60]}, so the new "
                f"student on line {line}, {row.who}, may have lost some too; "
                "export the list afresh with that column as text"
            )


def _new_ids(pairs: Sequence[Pair]) -> dict[str, str]:
    return {was.student_id: student.student_id for student, was in pairs if was}


def _under_new_ids(decisions: Decisions, pairs: Sequence[Pair]) -> Decisions:
    """Staff's link decisions follow a student whose id changes, and never pass to the id's next owner."""
    new_ids = _new_ids(pairs)
    taken = set(new_ids.values())
    return {
        new_ids.get(student_id, student_id): decided
        for student_id, decided in decisions.items()
        if student_id in new_ids or student_id not in taken
    }


def _disputed_accounts(pairs: Sequence[Pair], matcher: Matcher) -> set[str]:
    """For each row whose new handle or login names another account: that account, and the row's current one.

    An unchanged handle or login is not checked, since someone else may have taken that login by now.
    """
    disputed = set()
    for student, was in pairs:
        unchanged = {
            field: ""
            for field in ("handle", "github_login")
            if was and getattr(was, field).lower() == getattr(student, field).lower()
        }
        named = matcher.named(replace(student, **unchanged, account=None)).account
        if named and named != student.account:
            disputed |= {named, student.account}
    return {each for each in disputed - {matcher.chosen_by_staff(each) for each, _ in pairs} if each}


def _link_objections(pairs: Sequence[Pair], old: Sequence[Student]) -> Iterator[str]:
    owners = {(field, getattr(each, field).lower()): each for each in old for field in SCHOOL_FIELDS}
    for student, was in pairs:
        if not was:
            continue
        if was.account and student.account != was.account:
            instead = f" and linked to {student.account}" if student.account else ""
            yield f"{was.who} would be unlinked from {was.account}{instead}"
            continue
        # Catches a spreadsheet in which one column was sorted without the others.
        for field in SCHOOL_FIELDS:
            value = getattr(student, field).lower()
            if value and value != getattr(was, field).lower() and (owner := owners.get((field, value))):
                yield f"{was.who} would get the {field} of {owner.who}"
                break


def _takeover_objections(pairs: Iterable[Pair], accounts: dict[str, Row], product: str) -> Iterator[str]:
    """A row's LTI id gives access to its account and grade, so user-editable details are not enough."""
    for row, was in pairs:
        if not (was and was.account and row.lti_id) or row.lti_id == was.lti_id:
            continue
        shared = row.school_keys & was.school_keys
        if product == "moodle" and not (row.email and row.email.lower() == was.email.lower()):
            shared -= {f"student_id:{row.student_id}".lower()}
        if was.lti_id or "lti" in accounts[was.account]["campus_ways"]:
            yield f"{row.who} would get the account {was.account}, which another user of an LMS may have"
        elif not shared:
            yield f"{row.who} would get the account {was.account}, on details that they could have typed"


def _removal_objections(removed: Sequence[Student], class_size: int, uploaders: set[str]) -> Iterator[str]:
    """Allows a few removals, since students drop courses, unless the student has uploads."""
    many = len(removed) > max(FEW_STUDENTS, class_size / 10) or len(removed) > class_size / 2
    if many:
        yield f"{len(removed)} of the {class_size} students are not in the file"
    for student in removed:
        if student.account in uploaders:
            yield f"{student.who} would be removed, and has uploads as {student.account}"
    if many:
        yield from (f"{each.who} would be removed" for each in removed if each.account not in uploaders)


def _changes(pairs: Sequence[Pair]) -> Iterator[pb.RosterReport.Change]:
    for student, was in pairs:
        for field in (*COLUMNS, "account"):
            old, new = getattr(was or student, field), getattr(student, field)
            if old != new:
                yield pb.RosterReport.Change(student_id=student.student_id, field=field, old=old, new=new)


async def _store(connection: Connection, students: Sequence[Student], decisions: Decisions) -> None:
    await sql.clear(connection)
    await sql.add_students(
        connection, [{"position": position, **asdict(each)} for position, each in enumerate(students)]
    )
    await sql.forget_decisions(connection)
    for student_id, decided in decisions.items():
        for handle, linked in decided.items():
            await sql.decide(connection, student_id=student_id, account=handle, linked=linked)


async def _audit_import(
    connection: Connection,
    actor: str,
    report: pb.RosterReport,
    old: Sequence[Student],
    students: Sequence[Student],
) -> None:
    await audit(
        connection,
        actor,
        "roster.import",
        students=len(students),
        added=len(report.added),
        removed=list(report.removed),
        changed=sorted({change.student_id for change in report.changed}),
        overridden=bool(report.objections),
    )
    before = {(each.student_id, each.account) for each in old if each.account}
    after = {(each.student_id, each.account) for each in students if each.account}
    for action, links in (("roster.unlink", before - after), ("roster.link", after - before)):
        for student_id, handle in sorted(links):
            await audit(connection, actor, action, student_id=student_id, handle=handle)
