"""Links that staff make or remove by hand. Imports and sign-ups never override them."""

from collections.abc import Sequence

from arena_common.database import Connection, audit
from arena_common.net.rpc import Refusal, listed, not_found, not_now
from arena_proto.v1 import people_pb2 as pb
from arena_registry.accounts import statuses
from arena_registry.accounts.lookup import find_account
from arena_registry.roster import store as roster
from arena_registry.roster.matching import Student
from arena_registry.roster.store import sql


async def link(connection: Connection, actor: str, request: pb.LinkStudentsRequest) -> pb.RosterStudents:
    """It never replaces an existing link, since one typo could then cost two students their grades."""
    students = await roster.read_students(connection)
    accounts = {student.student_id: student.account for student in students}
    holders = {student.account: student for student in students}
    wanted, problems = {}, []
    for each in request.links:
        try:
            student, account = (
                _find_student(students, each.student),
                await find_account(connection, each.handle),
            )
        except Refusal as refusal:
            problems.append(str(refusal).rstrip("."))
            continue
        handle = account["handle"]
        holder = holders.get(handle, student)
        if holder != student or accounts[student.student_id] not in (None, handle):
            problems.append(
                f"{holder.who} has the account {accounts[holder.student_id]}, so {student.who} can't be "
                f"linked to {handle} until you run `arena admin roster unlink {holder.student_id[:60]}`"
            )
        else:
            accounts[student.student_id], holders[handle] = handle, student
            wanted[student.student_id] = account
    if problems:
        raise not_now(f"Nobody was linked. {listed(problems)}.")

    for student_id, account in wanted.items():
        await decide(connection, actor, student_id, account["handle"], linked=True)
        if request.approve and account["status"] == "pending":
            await statuses.approve(connection, actor, account, "On the roster.")
    return await _settle(connection, actor, set(wanted))


async def unlink(connection: Connection, actor: str, name: str) -> pb.RosterStudents:
    student = _find_student(await roster.read_students(connection), name)
    if student.account:
        await decide(connection, actor, student.student_id, student.account, linked=False)
    return await _settle(connection, actor, {student.student_id})


def _find_student(students: Sequence[Student], name: str) -> Student:
    key = name.strip().lower()
    found = [each for each in students if key == each.student_id.lower()] or [
        each for each in students if key and key in (each.username.lower(), each.email.lower())
    ]
    if not found:
        raise not_found(
            f"No student has the id, username or email {name[:60]!r}; see `arena admin roster list`."
        )
    if len(found) > 1:
        raise not_now(f"Both {found[0].who} and {found[1].who} go by {name[:60]!r}; give the student id.")
    return found[0]


async def decide(connection: Connection, actor: str, student_id: str, handle: str, *, linked: bool) -> None:
    await sql.withdraw_decisions(connection, student_id=student_id, account=handle)
    await sql.decide(connection, student_id=student_id, account=handle, linked=linked)
    await sql.link(connection, student_id=student_id, account=handle if linked else None)
    action = "roster.link" if linked else "roster.unlink"
    await audit(connection, actor, action, student_id=student_id, handle=handle, by_staff=actor != handle)


async def _settle(connection: Connection, actor: str, ids: set[str]) -> pb.RosterStudents:
    """Relinks the other rows too, since a decision may resolve an ambiguous one."""
    await roster.link_waiting(connection, actor)
    students = (await roster.current(connection)).students
    return pb.RosterStudents(students=[each for each in students if each.student_id in ids])
