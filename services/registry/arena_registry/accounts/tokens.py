"""An account's API tokens."""

from datetime import UTC, datetime, timedelta

from arena_common.database import Connection, Pool, audit, load_queries
from arena_common.net.paging import paged
from arena_common.net.rpc import Code, Refusal, invalid, not_found, not_now
from arena_proto.v1 import registry_pb2 as pb
from arena_proto.v1.paging_pb2 import Page
from arena_registry.accounts import credentials

MAX_TOKENS, LONGEST_NAME = 20, 60
ISSUED_LIFETIME = timedelta(days=30)  # limited, since the staff member who issued it has seen it

sql = load_queries(__file__)


async def create(connection: Connection, handle: str, request: pb.CreateTokenRequest) -> pb.ApiToken:
    name = " ".join(request.name.split())
    if not (0 < len(name) <= LONGEST_NAME and name.isprintable()):
        raise invalid(f'Name the token with 1 to {LONGEST_NAME} printable characters, such as "laptop".')
    # This also keeps a reload of the page that shows a token from making another.
    if name in await _names_with_room_for_more(connection, handle):
        raise Refusal(
            Code.ALREADY_EXISTS, f'You have a token called "{name}"; revoke it, or choose another name.'
        )
    expires_at = request.expires_at.ToDatetime(UTC) if request.HasField("expires_at") else None
    secret, row = await credentials.issue(connection, "token", handle, name, expires_at)
    await audit(connection, handle, "token.create", id=row["id"], name=name)
    return pb.ApiToken(**dict(row), token=secret)


async def issue_for_staff(connection: Connection, handle: str, actor: str, *, by_owner: bool) -> str:
    await _names_with_room_for_more(connection, handle)
    expires_at = None if by_owner and actor == handle else datetime.now(UTC) + ISSUED_LIFETIME
    secret, _ = await credentials.issue(connection, "token", handle, f"Issued by {actor}", expires_at)
    return secret


async def listed(pool: Pool, handle: str, asked: Page) -> pb.ApiTokenList:
    rows, page = paged([row async for row in sql.tokens(pool, handle=handle)], asked)
    return pb.ApiTokenList(tokens=[pb.ApiToken(**dict(row)) for row in rows], page=page)


async def revoke(connection: Connection, handle: str, token_id: int) -> None:
    name = await sql.revoke(connection, handle=handle, id=token_id)
    if name is None:
        raise not_found(f"You have no token {token_id}; it may be revoked already.")
    await audit(connection, handle, "token.revoke", id=token_id, name=name)


async def _names_with_room_for_more(connection: Connection, handle: str) -> list[str]:
    """The account's token names. Refuses at MAX_TOKENS, and locks the account until the transaction ends."""
    await sql.lock_account(connection, handle=handle)
    names = [row["name"] async for row in sql.tokens(connection, handle=handle)]
    if len(names) >= MAX_TOKENS:
        raise not_now(f"An account may have {MAX_TOKENS} tokens; revoke one on the account page first.")
    return names
