"""The class list. Once linked, a row keeps its account even if the GitHub login changes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from arena_common.database import Connection, Row, audit, load_queries
from arena_proto.v1 import people_pb2 as pb
from arena_registry.accounts.lookup import sql as accounts_sql
from arena_registry.accounts.statuses import account_message
from arena_registry.roster.matching import Candidate, Decisions, Matcher, Student
from arena_registry.settings.extensions import made_late

COLUMNS = (
    *("student_id", "id_kind", "canvas_id", "lti_id"),
    *("name", "email", "username", "section", "handle", "github_login"),
)
HELD = "linking {} would have made an upload late, so staff must link it"

sql = load_queries(__file__)


async def current(connection: Connection) -> pb.Roster:
    students, accounts = await read_students(connection), await read_accounts(connection)
    matcher = matcher_of(accounts, await read_decisions(connection))
    shown = [
        student
        if student.account == stored.account
        else replace(stored, problem=HELD.format(student.account))
        for stored, student in zip(students, matcher.matched(students), strict=True)
    ]
    return await describe(connection, shown, accounts)


async def link_waiting(connection: Connection, actor: str) -> None:
    """Call this under `lock_people`, after any change that could give a row an account.

    If the section's deadline would make an upload late, the link is left to staff and the sign-in succeeds.
    """
    students = await read_students(connection)
    if all(student.account for student in students):
        return
    matcher = matcher_of(await read_accounts(connection), await read_decisions(connection))
    for before, student in zip(students, matcher.matched(students), strict=True):
        if student.account == before.account:
            continue
        async with made_late(connection, student.account) as harms:
            await sql.link(connection, student_id=student.student_id, account=student.account)
        if harms:
            await sql.link(connection, student_id=student.student_id, account=None)
        else:
            await audit(
                connection, actor, "roster.link", student_id=student.student_id, handle=student.account
            )


async def read_students(connection: Connection) -> list[Student]:
    return [
        Student(**{column: row[column] for column in (*COLUMNS, "account")})
        async for row in sql.students(connection)
    ]


async def read_accounts(connection: Connection) -> dict[str, Row]:
    return {row["handle"]: row async for row in accounts_sql.accounts(connection)}


async def read_decisions(connection: Connection) -> Decisions:
    decisions: dict[str, dict[str, bool]] = defaultdict(dict)
    async for student_id, handle, linked in sql.decisions(connection):
        decisions[student_id][handle] = linked
    return dict(decisions)


def matcher_of(accounts: dict[str, Row], decisions: Decisions) -> Matcher:
    candidates = (
        Candidate(row["handle"], row["github_login"], row["signed_up"], row["vouched"])
        for row in accounts.values()
    )
    return Matcher(candidates, decisions)


async def describe(
    connection: Connection, students: Sequence[Student], accounts: dict[str, Row]
) -> pb.Roster:
    unlinked = {handle: account_message(account) for handle, account in accounts.items()}
    return pb.Roster(
        students=[
            pb.RosterStudent(
                **{field: getattr(student, field) for field in (*COLUMNS, "problem")},
                account=unlinked.pop(student.account or "", None),
            )
            for student in students
        ],
        not_on_roster=[account for account in unlinked.values() if not account.staff],
        with_on_time_upload=[
            handle async for handle, has_on_time in sql.uploaders(connection) if has_on_time
        ],
    )
