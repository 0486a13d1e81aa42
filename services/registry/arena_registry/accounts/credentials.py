"""The secrets that stand for an account, or for a newcomer who has none yet. Only their hashes are stored."""

import asyncio
import hashlib
import secrets
from datetime import datetime, timedelta

from arena_common.database import OUTAGES, Connection, Pool, Row, load_queries
from arena_common.logs import log
from arena_common.net.rpc import Code, Refusal
from arena_proto.v1 import registry_pb2 as pb

# A token lasts until it is revoked, unless it is given an end.
LIFETIMES = {"link": timedelta(days=7), "session": timedelta(days=30), "ticket": timedelta(hours=1)}
CLEARING_SECONDS = 3600

sql = load_queries(__file__)


async def issue(
    connection: Connection,
    kind: str,
    handle: str,
    name: str | None = None,
    expires_at: datetime | None = None,
) -> tuple[str, Row]:
    # The prefix lets the kit notice a token that is about to be packaged.
    secret = ("arena_" if kind == "token" else "") + secrets.token_hex(24)
    return secret, await sql.add_credential(
        connection,
        secret_sha256=_hash(secret),
        kind=kind,
        handle=handle,
        name=name,
        lifetime=LIFETIMES.get(kind),
        expires_at=expires_at,
    )


async def holder(pool: Pool, kind: str, secret: str) -> Row:
    account: Row | None = await sql.holder(pool, secret_sha256=_hash(secret), kind=kind)
    if account is None:
        raise Refusal(
            Code.UNAUTHENTICATED,
            f"That {kind} is not known here, or was revoked or has lapsed; "
            "copy all of it, or make a new one on your account page.",
        )
    return account


async def spend(connection: Connection, kind: str, secret: str) -> str | None:
    """End a link or a session, and give its holder's handle if it was still good."""
    handle: str | None = await sql.spend(connection, secret_sha256=_hash(secret), kind=kind)
    return handle


async def issue_ticket(connection: Connection, user: pb.GitHubUser) -> pb.Ticket:
    secret = secrets.token_hex(24)
    await sql.add_ticket(
        connection,
        secret_sha256=_hash(secret),
        github_id=user.id,
        github_login=user.login,
        lifetime=LIFETIMES["ticket"],
    )
    return pb.Ticket(secret=secret)


async def newcomer(pool: Pool, ticket: pb.Ticket) -> pb.GitHubUser:
    return _user_of(await sql.newcomer(pool, secret_sha256=_hash(ticket.secret)))


async def spend_ticket(connection: Connection, ticket: pb.Ticket) -> pb.GitHubUser:
    return _user_of(await sql.spend_ticket(connection, secret_sha256=_hash(ticket.secret)))


async def keep_clearing_expired(pool: Pool) -> None:
    while True:
        try:
            await sql.clear_expired(pool)
        except OUTAGES as error:
            log.warning("outage", error=repr(error))
        await asyncio.sleep(CLEARING_SECONDS)


def _user_of(ticket: Row | None) -> pb.GitHubUser:
    if ticket is None:
        raise Refusal(
            Code.UNAUTHENTICATED,
            "This sign-up has expired or was never begun; sign in with GitHub to start one.",
        )
    return pb.GitHubUser(id=ticket["github_id"], login=ticket["github_login"])


def _hash(secret: str) -> bytes:
    return hashlib.sha256(secret.encode()).digest()
