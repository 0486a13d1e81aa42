"""Maps a campus user to an account and a roster row. Call everything here under `lock_people`.

A user is identified by issuer and subject. They get into an account that they did not create only through a
field that the provider vouches for.
"""

from collections.abc import Sequence

from arena_common.database import Connection, Row, audit, load_queries
from arena_common.net.roles import Role
from arena_common.net.rpc import Code, Refusal, not_now
from arena_proto.v1.sign_in_pb2 import CampusUser
from arena_registry.accounts import statuses
from arena_registry.accounts.lookup import find_account
from arena_registry.roster import store as roster
from arena_registry.roster.matching import Student

sql = load_queries(__file__)


async def account_of(connection: Connection, user: CampusUser) -> Row | None:
    if known := await sql.user(connection, **_key(user)):
        return await find_account(connection, known["handle"])
    handles = await _vouched_accounts(connection, user)
    if len(handles) != 1:
        return None
    account = await find_account(connection, handles[0])
    if "lti" in account["campus_ways"] and set(account["vouched"]).isdisjoint(_vouched(user)):
        return None  # the row may hold details typed into an LMS that has since been removed
    # A roster mistake must not grant staff rights, and a reused id must not open its last owner's account.
    return None if account["staff"] or user.way in account["campus_ways"] else account


async def may_have_account(connection: Connection, user: CampusUser) -> bool:
    alike = _alike(user, await roster.read_students(connection))
    return bool((alike and alike.account) or await _vouched_accounts(connection, user))


async def join(connection: Connection, account: Row, user: CampusUser) -> None:
    """Like `admit`, for an account that the user already had."""
    if user.is_test_student or (account["staff"] and user.role == Role.STUDENT):
        raise not_now(
            f"The course sent a student or its test student, who must not get into {account['handle']}. "
            "Make an account of their own, or leave the student view and open the arena again."
        )
    await admit(connection, account, user)


async def admit(connection: Connection, account: Row, user: CampusUser) -> None:
    """Links this sign-in to the account, and applies the role, roster row and approval that follow."""
    handle, known = account["handle"], await sql.user(connection, **_key(user))
    if known and known["handle"] != handle:
        raise Refusal(Code.ALREADY_EXISTS, "That sign-in has another account here by now; sign in with it.")
    if not known:
        if await _has_another_user(connection, account, user):
            raise Refusal(
                Code.ALREADY_EXISTS,
                f"The account {handle} belongs to another user of your campus; make an account of your own.",
            )
        await audit(connection, handle, "account.link_campus", handle=handle, way=user.way)
    role = await _follow_role(connection, account, user, known["role"] if known else "")
    await sql.remember(connection, **_key(user), handle=handle, vouched=_vouched(user), role=role)
    await sql.sum_up(connection, handle=handle)

    if user.way == "lti" and _is_in_class(user):
        await _enrol(connection, handle, user)
    elif user.way == "lti" and (row := await sql.unenrol(connection, lti_id=user.subject)):
        await audit(connection, handle, "roster.unenrol", student_id=row, handle=handle)
    await roster.link_waiting(connection, handle)
    account = await find_account(connection, handle)
    if account["status"] == "pending":
        student = _vouched_for(user, await roster.read_students(connection))
        if user.way == "lti":
            await statuses.approve(connection, handle, account, "In the course.")
        elif student and student.account == handle:
            await statuses.approve(connection, handle, account, "On the roster.")


async def unlink(connection: Connection, actor: str, account: Row) -> Row:
    """Also revokes the account's sessions, links and tokens, since the unlinked users may hold one."""
    handle = account["handle"]
    if account["campus_ways"]:
        await sql.forget(connection, handle=handle)
        await sql.sum_up(connection, handle=handle)
        await audit(connection, actor, "account.unlink_campus", handle=handle, ways=account["campus_ways"])
    return await find_account(connection, handle)


async def forget_course(connection: Connection) -> None:
    """Another LMS may use the same ids for other people."""
    await sql.forget_course(connection)
    await sql.sum_up(connection, handle=None)


async def _follow_role(connection: Connection, account: Row, user: CampusUser, was: str) -> str:
    """Copies the course's role only when it changes, so staff's choice stays. Returns the role to store."""
    if user.role == was or account["status"] not in ("pending", "approved"):
        return was
    ranks = list(Role)
    if was or ranks.index(Role(user.role)) > ranks.index(account["role"]):
        await statuses.set_role(connection, "(the course)", account, Role(user.role))
        await statuses.refuse_to_lose_all_instructors(connection)
    return user.role


async def _enrol(connection: Connection, handle: str, user: CampusUser) -> None:
    """Ensures that a roster row has the user's LTI id, by which `link_waiting` then links their account."""
    students = await roster.read_students(connection)
    if any(each.lti_id == user.subject for each in students):
        return
    own = next((each for each in students if each.account == handle), None)
    vouched, alike = _vouched_for(user, students), _alike(user, students)
    if student := own or vouched or (alike if alike and not (alike.account or alike.lti_id) else None):
        if not student.lti_id and student.account in (None, handle):
            await sql.set_lti_id(connection, student_id=student.student_id, lti_id=user.subject)
        return
    row = {column: getattr(user.details, column) for column in roster.COLUMNS}
    if any(each.student_id.lower() == row["student_id"].lower() for each in students):
        row |= {"student_id": f"lti-{user.subject}", "id_kind": "lti_id"}
    await roster.sql.add_students(
        connection, [{**row, "position": await sql.next_position(connection), "account": None}]
    )
    await audit(connection, handle, "roster.enrol", student_id=row["student_id"], handle=handle)


async def _vouched_accounts(connection: Connection, user: CampusUser) -> list[str]:
    """The account of the user's roster row, or else the accounts that share a vouched key with the user."""
    student = _vouched_for(user, await roster.read_students(connection))
    if student and student.account:
        return [student.account]
    return list(await sql.vouched_alike(connection, vouched=_vouched(user)))


def _vouched_for(user: CampusUser, students: Sequence[Student]) -> Student | None:
    rows = [each for each in students if not each.campus_keys.isdisjoint(_vouched(user))]
    return _only([each for each in rows if each.lti_id] or rows)


def _alike(user: CampusUser, students: Sequence[Student]) -> Student | None:
    """The student with the user's email address, which is unverified, unless their school ids differ."""
    said = user.details
    return _only(
        [
            each
            for each in students
            if said.email
            and each.email.lower() == said.email.lower()
            and (each.id_kind or said.id_kind or said.student_id in ("", each.student_id))
        ]
    )


def _only(students: Sequence[Student]) -> Student | None:
    return students[0] if len(students) == 1 else None


def _is_in_class(user: CampusUser) -> bool:
    return user.role in ("", Role.STUDENT) and not user.is_test_student


def _vouched(user: CampusUser) -> list[str]:
    return [key.lower() for key in user.vouched] if _is_in_class(user) else []


def _key(user: CampusUser) -> dict[str, str]:
    return {"way": user.way, "issuer": user.issuer, "subject": user.subject}


async def _has_another_user(connection: Connection, account: Row, user: CampusUser) -> bool:
    return bool(await sql.has_user(connection, handle=account["handle"], way=user.way, issuer=user.issuer))
