"""gRPC handlers for creating accounts, and for their tokens and sign-in links."""

import re
from urllib.parse import urlsplit

from google.protobuf.empty_pb2 import Empty

from arena_common.database import Connection, Pool, audit, transaction
from arena_common.net.roles import ASSISTANT, INSTRUCTOR, Role, callers, for_staff
from arena_common.net.rpc import Code, Context, Refusal, caller_role, forbidden, not_now, require
from arena_common.settings import Settings
from arena_proto.v1 import registry_pb2 as pb
from arena_proto.v1 import registry_pb2_grpc
from arena_registry.accounts import credentials, statuses, tokens
from arena_registry.accounts.adding import add_account
from arena_registry.accounts.lookup import approved_account, described_account, find_account, sql
from arena_registry.accounts.statuses import account_message


class Accounts(registry_pb2_grpc.AccountsServicer):
    def __init__(self, pool: Pool, settings: Settings) -> None:
        self._pool = pool
        self._settings = settings

    @callers("gateway", "admin")
    async def AddAccount(self, request: pb.AddAccountRequest, context: Context) -> pb.NewAccount:
        handle = request.handle
        async with transaction(self._pool) as connection:
            await statuses.lock_people(connection)
            if request.actor:
                actor = require(await described_account(connection, request.actor), INSTRUCTOR)
            elif await sql.any_account(connection) or caller_role(context) != "admin":
                raise Refusal(
                    Code.ALREADY_EXISTS, "This arena has its first account; name the staff member who acts."
                )
            else:
                actor = handle
            role = (
                statuses.role_of(staff=request.staff, assistant=request.assistant)
                if request.actor
                else INSTRUCTOR
            )
            status = "approved" if request.approved or role is not Role.STUDENT else "pending"
            await add_account(connection, actor, handle, status, role=role)
            token = await tokens.issue_for_staff(
                connection, handle, actor, by_owner=caller_role(context) == "admin"
            )
            return pb.NewAccount(handle=handle, token=token, sign_in_url=await self._link(connection, handle))

    @for_staff(INSTRUCTOR)
    async def IssueToken(self, request: pb.AccountRequest, context: Context) -> pb.Token:
        async with transaction(self._pool) as connection:
            handle = await _staff_action(connection, request, "account.issue_token")
            return pb.Token(
                handle=handle,
                token=await tokens.issue_for_staff(
                    connection, handle, request.actor, by_owner=caller_role(context) == "admin"
                ),
            )

    @for_staff(INSTRUCTOR)
    async def IssueSignInLink(self, request: pb.AccountRequest, context: Context) -> pb.SignInLink:
        async with transaction(self._pool) as connection:
            handle = await _staff_action(connection, request, "account.issue_link")
            return pb.SignInLink(handle=handle, sign_in_url=await self._link(connection, handle))

    @for_staff(ASSISTANT)
    async def RevokeAccess(self, request: pb.AccountRequest, context: Context) -> pb.Account:
        async with transaction(self._pool) as connection:
            account = await described_account(connection, request.handle)
            if account.staff:
                require(await described_account(connection, request.actor), INSTRUCTOR)
            await tokens.sql.revoke_all(connection, handle=account.handle)
            await audit(connection, request.actor, "account.revoke_access", handle=account.handle)
            return account

    @for_staff(ASSISTANT)
    async def ListAccounts(self, request: pb.StaffRequest, context: Context) -> pb.AccountList:
        return pb.AccountList(
            accounts=[account_message(account) async for account in sql.accounts(self._pool)]
        )

    @callers("scheduler")
    async def GetAccount(self, request: pb.GetAccountRequest, context: Context) -> pb.Account:
        return account_message(await approved_account(self._pool, request.handle))

    @callers("gateway", "scheduler")
    async def Authenticate(self, request: pb.Credential, context: Context) -> pb.Account:
        return account_message(await credentials.holder(self._pool, request.kind, request.secret))

    @callers("gateway")
    async def CreateToken(self, request: pb.CreateTokenRequest, context: Context) -> pb.ApiToken:
        async with transaction(self._pool) as connection:
            account = await approved_account(connection, request.actor)
            return await tokens.create(connection, account["handle"], request)

    @for_staff(ASSISTANT)
    async def CreateCredential(self, request: pb.CreateTokenRequest, context: Context) -> pb.StaffCredential:
        if not caller_role(context):  # or an expiring credential could create a permanent one
            raise forbidden("A credential can't make another; download one from your account page.")
        address, authority = _staff_address(self._settings), self._settings.tls_dir / "authority.crt"
        async with transaction(self._pool) as connection:
            token = (await tokens.create(connection, request.actor, request)).token
        return pb.StaffCredential(
            handle=request.actor, address=address, authority=authority.read_text(), token=token
        )

    @callers("gateway")
    async def ListTokens(self, request: pb.ListTokensRequest, context: Context) -> pb.ApiTokenList:
        account = await find_account(self._pool, request.actor)
        return await tokens.listed(self._pool, account["handle"], request.page)

    @callers("gateway")
    async def RevokeToken(self, request: pb.RevokeTokenRequest, context: Context) -> Empty:
        async with transaction(self._pool) as connection:
            account = await find_account(connection, request.actor)
            await tokens.revoke(connection, account["handle"], request.id)
        return Empty()

    async def _link(self, connection: Connection, handle: str) -> str:
        secret, _ = await credentials.issue(connection, "link", handle)
        return f"{self._settings.site_url}/sign-in/{secret}"


def _staff_address(settings: Settings) -> str:
    """The staff address, as other machines reach it."""
    if settings.staff_address is None:
        raise not_now(
            "This arena takes no commands from other machines; "
            'its owner can set staff_address = "0.0.0.0:7500" in arena.toml, and restart it.'
        )
    host, _, port = settings.staff_address.rpartition(":")
    if host in ("0.0.0.0", "[::]"):
        host = re.sub(r":\d+$", "", urlsplit(settings.site_url).netloc)
    return f"{host}:{port}"


async def _staff_action(connection: Connection, request: pb.AccountRequest, action: str) -> str:
    """Audits a staff member's action on an account, and returns that account's handle."""
    handle: str = (await find_account(connection, request.handle))["handle"]
    await audit(connection, request.actor, action, handle=handle)
    return handle
