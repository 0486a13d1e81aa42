"""Creates an account, for staff or for a person who signs up."""

from arena_common.database import Connection, Row, audit
from arena_common.erased import is_erased
from arena_common.net.roles import Role
from arena_common.net.rpc import Code, Refusal, invalid
from arena_proto.v1.sign_in_pb2 import GitHubUser
from arena_registry.accounts.lookup import HANDLE, sql
from arena_registry.roster import store as roster


async def add_account(
    connection: Connection,
    actor: str,
    handle: str,
    status: str,
    *,
    role: Role = Role.STUDENT,
    signed_up: bool = False,
    github: GitHubUser | None = None,
) -> Row:
    if not HANDLE.fullmatch(handle) or is_erased(handle):
        raise invalid(
            f"{handle[:60]!r} can't be a handle; "
            "use up to 39 of A-Z, a-z, 0-9, - and _, starting with a letter or digit."
        )
    columns = {
        "handle": handle,
        "status": status,
        "staff": role is not Role.STUDENT,
        "assistant": role is Role.ASSISTANT,
        "github_id": github and github.id,
        "github_login": github and github.login,
    }
    account: Row | None = await sql.add_account(connection, **columns, signed_up=signed_up)
    if account is None:
        raise Refusal(
            Code.ALREADY_EXISTS, f"The handle {handle} is taken (letter case doesn't count); choose another."
        )
    await audit(connection, actor, "account.add", **columns)
    await roster.link_waiting(connection, actor)
    return account
