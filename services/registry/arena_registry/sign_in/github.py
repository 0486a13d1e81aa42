"""Which account a GitHub user has. It goes by the numeric id, since a login can change hands."""

import asyncpg

from arena_common.database import Connection, Row, audit, load_queries
from arena_common.net.rpc import Code, Refusal
from arena_proto.v1.sign_in_pb2 import GitHubUser
from arena_registry.accounts import statuses
from arena_registry.roster import store as roster

sql = load_queries(__file__)


async def account_of(connection: Connection, user: GitHubUser) -> Row | None:
    """Also records the user's new login, if it has changed."""
    known = await sql.account_of_github_user(connection, github_id=user.id)
    if known and known["github_login"] != user.login:
        await statuses.lock_people(connection)
        if handle := await sql.rename_github_user(connection, **_columns(user)):
            await audit(connection, handle, "account.rename_github", **_columns(user))
            await roster.link_waiting(connection, handle)
    account: Row | None = await sql.account_of_github_user(connection, github_id=user.id)
    return account


async def link(connection: Connection, handle: str, user: GitHubUser) -> None:
    try:
        account = await sql.link_github_user(connection, handle=handle, **_columns(user))
    except asyncpg.UniqueViolationError:
        raise Refusal(
            Code.ALREADY_EXISTS,
            f"The GitHub user {user.login} has another account here; "
            "sign out, and sign in with GitHub to reach it.",
        ) from None
    if account is None:
        raise Refusal(
            Code.ALREADY_EXISTS, "Your account is linked to another GitHub user; sign in as that one."
        )
    await audit(connection, handle, "account.link_github", **_columns(user))
    await roster.link_waiting(connection, handle)


def _columns(user: GitHubUser) -> dict[str, object]:
    return {"github_id": user.id, "github_login": user.login}
