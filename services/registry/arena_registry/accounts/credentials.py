"""The secrets that stand for an account. Only their hashes are stored."""

import asyncio
import hashlib
import secrets
from datetime import datetime, timedelta

from arena_common.database import OUTAGES, Connection, Pool, Row, load_queries
from arena_common.logs import log
from arena_common.net.rpc import Code, Refusal

# Tokens have no default lifetime.
LIFETIMES = {"link": timedelta(days=7), "session": timedelta(days=30)}
CLEARING_SECONDS = 3600

sql = load_queries(__file__)


async def issue(
    connection: Connection,
    kind: str,
    handle: str,
    name: str | None = None,
    expires_at: datetime | None = None,
    lifetime: timedelta | None = None,
) -> tuple[str, Row]:
    # The prefix lets the kit notice a token that is about to be packaged.
    secret = ("arena_" if kind == "token" else "") + secrets.token_hex(24)
    return secret, await sql.add_credential(
        connection,
        secret_sha256=hashed(secret),
        kind=kind,
        handle=handle,
        name=name,
        lifetime=lifetime or LIFETIMES.get(kind),
        expires_at=expires_at,
    )


async def holder(pool: Pool, kind: str, secret: str) -> Row:
    account: Row | None = await sql.holder(pool, secret_sha256=hashed(secret), kind=kind)
    if account is None:
        raise Refusal(
            Code.UNAUTHENTICATED,
            f"That {kind} is not known here, or was revoked or has lapsed; "
            "copy all of it, or make a new one on your account page.",
        )
    return account


async def spend(connection: Connection, kind: str, secret: str) -> str | None:
    """Deletes an unexpired link or session, and returns its holder's handle, or None."""
    handle: str | None = await sql.spend(connection, secret_sha256=hashed(secret), kind=kind)
    return handle


async def keep_clearing_expired(pool: Pool) -> None:
    while True:
        try:
            await sql.clear_expired(pool)
        except OUTAGES as error:
            log.warning("outage", error=repr(error))
        await asyncio.sleep(CLEARING_SECONDS)


def hashed(secret: str) -> bytes:
    return hashlib.sha256(secret.encode()).digest()
