"""Secrets that work once: a campus sign-in's nonce, and the steps of connecting a course."""

import secrets
from datetime import UTC, datetime, timedelta

from arena_common.database import Connection, Pool, load_queries
from arena_common.net.rpc import forbidden
from arena_registry.accounts.credentials import hashed

sql = load_queries(__file__)


async def spend_nonce(connection: Connection, nonce: str, until: datetime) -> None:
    if not await sql.add(connection, kind="nonce", secret_sha256=hashed(nonce), details="", expires_at=until):
        raise forbidden(
            "This sign-in has been used already; start again from your course or the sign-in page."
        )


async def issue(connection: Connection, kind: str, details: str, lifetime: timedelta) -> str:
    secret, until = secrets.token_hex(16), datetime.now(UTC) + lifetime
    await sql.add(connection, kind=kind, secret_sha256=hashed(secret), details=details, expires_at=until)
    return secret


async def read(database: Pool | Connection, kind: str, secret: str) -> str | None:
    """The details that the secret was issued with, or None if it is unknown or expired."""
    details: str | None = await sql.details(database, kind=kind, secret_sha256=hashed(secret.strip()))
    return details


async def withdraw_all(connection: Connection, kind: str) -> None:
    await sql.withdraw_all(connection, kind=kind)
