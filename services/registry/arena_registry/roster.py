"""The class list. A row is linked to an account once, and then stays with it whatever becomes of a login."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from arena_common.database import Connection, Row, audit, load_queries
from arena_common.rpc import Code, Refusal
from arena_proto.v1 import people_pb2 as pb
from arena_registry import statuses
from arena_registry.accounts import sql as accounts_sql
from arena_registry.matching import Student, matched

COLUMNS = ("student_id", "name", "email", "username", "section", "handle", "github_login")
UNIQUE = {"student_id": "student id", "handle": "handle", "github_login": "GitHub login"}
LONGEST_CELL = 500

sql = load_queries(Path(__file__).with_suffix(".sql"))


async def current(connection: Connection) -> pb.Roster:
    students, accounts = await _students(connection), await _accounts(connection)
    return _message(_matched(students, accounts), accounts)


async def link_waiting(connection: Connection, actor: str) -> None:
    """Call this, under `lock_people`, whenever an account appears or its GitHub login changes."""
    students = await _students(connection)
    if all(student.account for student in students):
        return
    for before, student in zip(students, _matched(students, await _accounts(connection)), strict=True):
        if student.account != before.account:
            await sql.link(connection, student_id=student.student_id, account=student.account)
            await audit(
                connection, actor, "roster.link", student_id=student.student_id, handle=student.account
            )


async def replace_all(connection: Connection, actor: str, request: pb.ImportRosterRequest) -> pb.RosterReport:
    _check(request.rows)
    old = {student.student_id: student for student in await _students(connection)}
    accounts = await _accounts(connection)
    students = _matched(list(_with_old_links(request, old)), accounts)
    linked = [accounts[student.account] for student in students if student.account]
    ids = {student.student_id for student in students}
    report = pb.RosterReport(
        added=[student.student_id for student in students if student.student_id not in old],
        removed=[student_id for student_id in old if student_id not in ids],
        changed=_changes(old, students),
        approved=[each["handle"] for each in linked if request.approve and each["status"] == "pending"],
        dry_run=request.dry_run,
    )
    if not request.dry_run:
        await sql.clear(connection)
        await sql.add_students(
            connection, [{"position": position, **asdict(each)} for position, each in enumerate(students)]
        )
        await _audit_import(connection, actor, report, old, students)
        for handle in report.approved:
            accounts[handle] = await statuses.approve(connection, actor, accounts[handle], "On the roster.")
    report.roster.CopyFrom(_message(students, accounts))
    return report


def _check(rows: Sequence[pb.ImportRosterRequest.Row]) -> None:
    def refusal(problem: str) -> Refusal:
        return Refusal(Code.INVALID_ARGUMENT, f"{problem}, and import it again.")

    if not rows:
        raise refusal("The file has no students; add them under its header")
    first_lines: dict[tuple[str, str], int] = {}
    for row in rows:
        if not row.student.student_id:
            raise refusal(f"Line {row.line} has no student id; fill it in or delete the row")
        for column in COLUMNS:
            value = getattr(row.student, column)
            if len(value) > LONGEST_CELL or "\0" in value:
                raise refusal(
                    f"Line {row.line}'s {column} is not text of up to {LONGEST_CELL} characters; mend it"
                )
            if value and column in UNIQUE:
                if (column, value.lower()) in first_lines:
                    raise refusal(
                        f"Lines {first_lines[column, value.lower()]} and {row.line} both have "
                        f"the {UNIQUE[column]} {value}; mend or delete one"
                    )
                first_lines[column, value.lower()] = row.line


def _with_old_links(request: pb.ImportRosterRequest, old: dict[str, Student]) -> Iterator[Student]:
    """A link lasts for as long as some row names its account in the same words."""
    links = {(each.handle.lower(), each.github_login.lower()): each.account for each in old.values()}
    for row in request.rows:
        student = Student(**{column: getattr(row.student, column) for column in COLUMNS})
        if request.keep_links and (known := old.get(student.student_id)):
            student = replace(student, handle=known.handle, github_login=known.github_login)
        yield replace(student, account=links.get((student.handle.lower(), student.github_login.lower())))


def _changes(old: dict[str, Student], students: Sequence[Student]) -> Iterator[pb.RosterReport.Change]:
    for student in students:
        for field in (*COLUMNS, "account"):
            was, now = getattr(old.get(student.student_id, student), field), getattr(student, field)
            if was != now:
                yield pb.RosterReport.Change(student_id=student.student_id, field=field, old=was, new=now)


async def _audit_import(
    connection: Connection,
    actor: str,
    report: pb.RosterReport,
    old: dict[str, Student],
    students: list[Student],
) -> None:
    changed = sorted({change.student_id for change in report.changed})
    await audit(
        connection,
        actor,
        "roster.import",
        students=len(students),
        added=len(report.added),
        removed=list(report.removed),
        changed=changed,
    )
    before = {(each.student_id, each.account) for each in old.values() if each.account}
    after = {(each.student_id, each.account) for each in students if each.account}
    for action, links in (("roster.unlink", before - after), ("roster.link", after - before)):
        for student_id, handle in sorted(links):
            await audit(connection, actor, action, student_id=student_id, handle=handle)


async def _students(connection: Connection) -> list[Student]:
    return [
        Student(**{column: row[column] for column in (*COLUMNS, "account")})
        async for row in sql.students(connection)
    ]


async def _accounts(connection: Connection) -> dict[str, Row]:
    return {row["handle"]: row async for row in accounts_sql.accounts(connection)}


def _matched(students: Sequence[Student], accounts: dict[str, Row]) -> list[Student]:
    return matched(students, [statuses.account_message(account) for account in accounts.values()])


def _message(students: Sequence[Student], accounts: dict[str, Row]) -> pb.Roster:
    unlinked = {handle: statuses.account_message(account) for handle, account in accounts.items()}
    return pb.Roster(
        students=[
            pb.RosterStudent(
                **{field: getattr(student, field) for field in (*COLUMNS, "problem")},
                account=unlinked.pop(student.account or "", None),
            )
            for student in students
        ],
        not_on_roster=[account for account in unlinked.values() if not account.staff],
    )
