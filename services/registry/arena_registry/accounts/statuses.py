"""What an account may do, and the changes to that. Setting the same status again is not an error."""

from arena_common.database import Connection, Row, audit, load_queries
from arena_common.net.roles import Role
from arena_common.net.rpc import not_now
from arena_proto.v1.registry_pb2 import Account

BLOCKERS = {
    "pending": "Your account is not approved yet; ask the course staff to approve it.",
    "suspended": "Your account is suspended, so it can't take part for now; ask the course staff why.",
    "disqualified": "Your account is disqualified from the competition; ask the course staff why.",
}

sql = load_queries(__file__)


def account_message(account: Row) -> Account:
    fields = {name: value for name, value in account.items() if name in Account.DESCRIPTOR.fields_by_name}
    return Account(**fields, blocker=BLOCKERS.get(account["status"]))


async def lock_people(connection: Connection) -> None:
    """Serialises changes to statuses, staff rights and roster links. Take it before any row lock."""
    await sql.lock_people(connection)


async def approve(connection: Connection, actor: str, account: Row, reason: str = "") -> Row:
    _refuse_if_disqualified(account)
    return await _move(connection, actor, account, "approved", "account.approve", reason)


async def suspend(connection: Connection, actor: str, account: Row, reason: str) -> Row:
    _refuse_if_disqualified(account)
    return await _move(connection, actor, account, "suspended", "account.suspend", reason)


async def disqualify(connection: Connection, actor: str, account: Row, reason: str) -> Row:
    if account["handle"] == actor:  # they could not retry if the scheduler's step then failed
        raise not_now("You can't disqualify yourself; ask another staff member.")
    return await _move(connection, actor, account, "disqualified", "account.disqualify", reason)


async def reinstate(connection: Connection, actor: str, account: Row, reason: str) -> Row:
    status = account["status_before"] or account["status"]
    return await _move(connection, actor, account, status, "account.reinstate", reason)


async def set_role(connection: Connection, actor: str, account: Row, role: Role) -> Row:
    handle, staff = account["handle"], role is not Role.STUDENT
    if staff:
        if account["status"] == "suspended":
            raise not_now(f"{handle} is suspended; run `arena admin accounts approve {handle}` first.")
        account = await approve(connection, actor, account)
    if account["role"] != role:
        account = await sql.set_staff(
            connection, handle=handle, staff=staff, assistant=role is Role.ASSISTANT
        )
        if staff:
            await audit(connection, actor, "account.grant_staff", handle=handle, role=role)
        else:
            await audit(connection, actor, "account.revoke_staff", handle=handle)
    return account


def role_of(*, staff: bool, assistant: bool) -> Role:
    return Role.ASSISTANT if assistant else Role.INSTRUCTOR if staff else Role.STUDENT


async def refuse_to_lose_all_instructors(connection: Connection) -> None:
    if not await sql.any_instructor(connection):
        raise not_now(
            "That would leave the arena with no staff who are instructors; "
            "run `arena admin accounts grant-staff HANDLE` for someone else first."
        )


def _refuse_if_disqualified(account: Row) -> None:
    if account["status"] == "disqualified":
        handle = account["handle"]
        raise not_now(
            f"{handle} is disqualified; only `arena admin accounts reinstate {handle}` undoes that."
        )


async def _move(
    connection: Connection, actor: str, account: Row, status: str, action: str, reason: str
) -> Row:
    handle, was = account["handle"], account["status"]
    if status != was:
        account = await sql.set_status(connection, handle=handle, status=status)
        await audit(
            connection, actor, action, handle=handle, was=was, **({"reason": reason} if reason else {})
        )
    return account
