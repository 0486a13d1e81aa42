"""Accounts, and the secrets that stand for them. Only a secret's hash is stored."""

import hashlib
import re
import secrets
from datetime import timedelta
from pathlib import Path

from arena_common.database import Connection, Pool, Row, audit, load_queries, transaction
from arena_common.rpc import Code, Context, Refusal, callers
from arena_proto.v1 import registry_pb2 as pb
from arena_proto.v1 import registry_pb2_grpc

HANDLE = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,38}")
LIFETIMES = {"token": None, "link": timedelta(days=7), "session": timedelta(days=30)}
BLOCKERS = {"pending": "Your account is not approved yet; ask the course staff to approve it."}

sql = load_queries(Path(__file__).with_suffix(".sql"))


async def find_account(database: Pool | Connection, handle: str) -> Row:
    account: Row | None = await sql.account(database, handle=handle) if HANDLE.fullmatch(handle) else None
    if account is None:
        raise Refusal(
            Code.NOT_FOUND, f"No account has the handle {handle!r}; see `arena admin accounts list`."
        )
    return account


async def approved_account(database: Pool | Connection, handle: str) -> Row:
    account = await find_account(database, handle)
    if blocker := BLOCKERS.get(account["status"]):
        raise Refusal(Code.PERMISSION_DENIED, blocker)
    return account


async def staff_handle(database: Pool | Connection, handle: str) -> str:
    account = await find_account(database, handle)
    if not account["staff"]:
        raise Refusal(Code.PERMISSION_DENIED, f"Only staff may do this, and {handle} is not staff.")
    return str(account["handle"])


class Accounts(registry_pb2_grpc.AccountsServicer):
    def __init__(self, pool: Pool, site_url: str) -> None:
        self._pool = pool
        self._site_url = site_url

    @callers("admin")
    async def AddAccount(self, request: pb.AddAccountRequest, context: Context) -> pb.NewAccount:
        handle = request.handle
        if not HANDLE.fullmatch(handle):
            raise Refusal(
                Code.INVALID_ARGUMENT,
                f"{handle!r} can't be a handle; "
                "use up to 39 of A-Z, a-z, 0-9, - and _, starting with a letter or digit.",
            )
        async with transaction(self._pool) as connection:
            if request.actor:
                actor = await staff_handle(connection, request.actor)
            elif await sql.any_account(connection):
                raise Refusal(
                    Code.ALREADY_EXISTS, "This arena has its first account; name the staff member who acts."
                )
            else:
                actor = handle
            staff = request.staff or not request.actor
            status = "approved" if request.approved or staff else "pending"
            if not await sql.add_account(connection, handle=handle, status=status, staff=staff):
                raise Refusal(
                    Code.ALREADY_EXISTS,
                    f"The handle {handle} is taken (letter case doesn't count); choose another.",
                )
            await audit(connection, actor, "account.add", handle=handle, status=status, staff=staff)
            token = await _issue(connection, "token", handle)
            return pb.NewAccount(handle=handle, token=token, sign_in_url=await self._link(connection, handle))

    @callers("admin")
    async def ApproveAccount(self, request: pb.AccountRequest, context: Context) -> pb.Account:
        async with transaction(self._pool) as connection:
            handle = await _staff_action(connection, request, "account.approve")
            return _message(await sql.approve(connection, handle=handle))

    @callers("admin")
    async def IssueToken(self, request: pb.AccountRequest, context: Context) -> pb.Token:
        async with transaction(self._pool) as connection:
            handle = await _staff_action(connection, request, "account.issue_token")
            return pb.Token(handle=handle, token=await _issue(connection, "token", handle))

    @callers("admin")
    async def IssueSignInLink(self, request: pb.AccountRequest, context: Context) -> pb.SignInLink:
        async with transaction(self._pool) as connection:
            handle = await _staff_action(connection, request, "account.issue_link")
            return pb.SignInLink(handle=handle, sign_in_url=await self._link(connection, handle))

    @callers("admin")
    async def ListAccounts(self, request: pb.StaffRequest, context: Context) -> pb.AccountList:
        await staff_handle(self._pool, request.actor)
        return pb.AccountList(accounts=[_message(account) async for account in sql.accounts(self._pool)])

    @callers("scheduler")
    async def GetAccount(self, request: pb.GetAccountRequest, context: Context) -> pb.Account:
        return _message(await approved_account(self._pool, request.handle))

    @callers("gateway")
    async def Authenticate(self, request: pb.Credential, context: Context) -> pb.Account:
        account = await sql.holder(self._pool, secret_sha256=_hash(request.secret), kind=request.kind)
        if account is None:
            raise Refusal(
                Code.UNAUTHENTICATED,
                f"That {request.kind} is not known here; copy all of it, or ask staff for a new one.",
            )
        return _message(account)

    @callers("gateway")
    async def RedeemSignInLink(self, request: pb.Credential, context: Context) -> pb.Credential:
        async with transaction(self._pool) as connection:
            handle = await sql.spend_link(connection, secret_sha256=_hash(request.secret))
            if handle is None:
                raise Refusal(
                    Code.UNAUTHENTICATED,
                    "This sign-in link has been used or has expired; ask staff for a new one.",
                )
            await audit(connection, handle, "account.sign_in")
            return pb.Credential(kind="session", secret=await _issue(connection, "session", handle))

    async def _link(self, connection: Connection, handle: str) -> str:
        return f"{self._site_url}/sign-in/{await _issue(connection, 'link', handle)}"


async def _staff_action(connection: Connection, request: pb.AccountRequest, action: str) -> str:
    """Check and record a staff member's action on an account, and give that account's handle."""
    actor = await staff_handle(connection, request.actor)
    handle: str = (await find_account(connection, request.handle))["handle"]
    await audit(connection, actor, action, handle=handle)
    return handle


async def _issue(connection: Connection, kind: str, handle: str) -> str:
    # The prefix lets the kit notice a token that is about to be packaged.
    secret = ("arena_" if kind == "token" else "") + secrets.token_hex(24)
    await sql.add_credential(
        connection, secret_sha256=_hash(secret), kind=kind, handle=handle, lifetime=LIFETIMES[kind]
    )
    return secret


def _hash(secret: str) -> bytes:
    return hashlib.sha256(secret.encode()).digest()


def _message(account: Row) -> pb.Account:
    return pb.Account(**dict(account), blocker=BLOCKERS.get(account["status"]))
