"""The registry's gRPC edge for making accounts, and for the ways into them."""

import re
from urllib.parse import urlsplit

import asyncpg
from google.protobuf.empty_pb2 import Empty

from arena_common.database import Connection, Pool, Row, audit, transaction
from arena_common.erased import is_erased
from arena_common.net.roles import ASSISTANT, INSTRUCTOR, Role, callers, for_staff
from arena_common.net.rpc import Code, Context, Refusal, caller_role, forbidden, invalid, not_now, require
from arena_common.settings import Settings
from arena_proto.v1 import registry_pb2 as pb
from arena_proto.v1 import registry_pb2_grpc
from arena_registry.accounts import credentials, statuses, tokens
from arena_registry.accounts.lookup import HANDLE, approved_account, described_account, find_account, sql
from arena_registry.accounts.statuses import account_message
from arena_registry.roster import store as roster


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
            await _add_account(connection, actor, handle, status, role=role)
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
    async def RedeemSignInLink(self, request: pb.Credential, context: Context) -> pb.Session:
        async with transaction(self._pool) as connection:
            handle = await credentials.spend(connection, "link", request.secret)
            if handle is None:
                raise Refusal(
                    Code.UNAUTHENTICATED,
                    "This sign-in link has been used or has expired; ask staff for a new one.",
                )
            return await _sign_in(connection, await find_account(connection, handle), way="link")

    @callers("gateway")
    async def SignInWithGitHub(self, request: pb.GitHubUser, context: Context) -> pb.GitHubSignIn:
        async with transaction(self._pool) as connection:
            known = await sql.account_of_github_user(connection, github_id=request.id)
            if known and known["github_login"] != request.login:
                await _rename_github_user(connection, request)
            if account := await sql.account_of_github_user(connection, github_id=request.id):
                return pb.GitHubSignIn(session=await _sign_in(connection, account, way="github"))
            return pb.GitHubSignIn(ticket=await credentials.issue_ticket(connection, request))

    @callers("gateway")
    async def GetNewcomer(self, request: pb.Ticket, context: Context) -> pb.GitHubUser:
        return await credentials.newcomer(self._pool, request)

    @callers("gateway")
    async def SignUp(self, request: pb.SignUpRequest, context: Context) -> pb.Session:
        async with transaction(self._pool) as connection:
            await statuses.lock_people(connection)
            user = await credentials.spend_ticket(connection, request.ticket)
            if await sql.account_of_github_user(connection, github_id=user.id):
                raise Refusal(
                    Code.UNAUTHENTICATED,
                    f"{user.login} has an account here by now; sign in with GitHub again.",
                )
            account = await _add_account(connection, request.handle, request.handle, "pending", user=user)
            return await _sign_in(connection, account, way="github")

    @callers("gateway")
    async def LinkGitHub(self, request: pb.LinkGitHubRequest, context: Context) -> pb.Account:
        async with transaction(self._pool) as connection:
            await statuses.lock_people(connection)
            handle = (await find_account(connection, request.actor))["handle"]
            try:
                account = await sql.link_github_user(connection, handle=handle, **_columns(request.user))
            except asyncpg.UniqueViolationError:
                raise Refusal(
                    Code.ALREADY_EXISTS,
                    f"The GitHub user {request.user.login} has another account here; "
                    "sign out, and sign in with GitHub to reach it.",
                ) from None
            if account is None:
                raise Refusal(
                    Code.ALREADY_EXISTS, "Your account is linked to another GitHub user; sign in as that one."
                )
            await audit(connection, handle, "account.link_github", **_columns(request.user))
            await roster.link_waiting(connection, handle)
            return account_message(account)

    @callers("gateway")
    async def SignOut(self, request: pb.Credential, context: Context) -> Empty:
        async with transaction(self._pool) as connection:
            if handle := await credentials.spend(connection, "session", request.secret):
                await audit(connection, handle, "account.sign_out")
        return Empty()

    @callers("gateway")
    async def CreateToken(self, request: pb.CreateTokenRequest, context: Context) -> pb.ApiToken:
        async with transaction(self._pool) as connection:
            account = await approved_account(connection, request.actor)
            return await tokens.create(connection, account["handle"], request)

    @for_staff(ASSISTANT)
    async def CreateCredential(self, request: pb.CreateTokenRequest, context: Context) -> pb.StaffCredential:
        if not caller_role(context):  # or one that lapses could make one that doesn't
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


async def _add_account(
    connection: Connection,
    actor: str,
    handle: str,
    status: str,
    *,
    role: Role = Role.STUDENT,
    user: pb.GitHubUser | None = None,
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
        "assistant": role is ASSISTANT,
        **_columns(user),
    }
    account: Row | None = await sql.add_account(connection, **columns, signed_up=user is not None)
    if account is None:
        raise Refusal(
            Code.ALREADY_EXISTS, f"The handle {handle} is taken (letter case doesn't count); choose another."
        )
    await audit(connection, actor, "account.add", **columns)
    await roster.link_waiting(connection, actor)
    return account


def _staff_address(settings: Settings) -> str:
    """As other machines reach it."""
    if settings.staff_address is None:
        raise not_now(
            "This arena takes no commands from other machines; "
            'its owner can set staff_address = "0.0.0.0:7500" in arena.toml, and restart it.'
        )
    host, _, port = settings.staff_address.rpartition(":")
    if host in ("0.0.0.0", "[::]"):
        host = re.sub(r":\d+$", "", urlsplit(settings.site_url).netloc)
    return f"{host}:{port}"


async def _rename_github_user(connection: Connection, user: pb.GitHubUser) -> None:
    await statuses.lock_people(connection)
    if handle := await sql.rename_github_user(connection, **_columns(user)):
        await audit(connection, handle, "account.rename_github", **_columns(user))
        await roster.link_waiting(connection, handle)


async def _sign_in(connection: Connection, account: Row, *, way: str) -> pb.Session:
    await audit(connection, account["handle"], "account.sign_in", way=way)
    secret, _ = await credentials.issue(connection, "session", account["handle"])
    seconds = int(credentials.LIFETIMES["session"].total_seconds())
    return pb.Session(secret=secret, lifetime_seconds=seconds, account=account_message(account))


async def _staff_action(connection: Connection, request: pb.AccountRequest, action: str) -> str:
    """Record a staff member's action on an account, and give that account's handle."""
    handle: str = (await find_account(connection, request.handle))["handle"]
    await audit(connection, request.actor, action, handle=handle)
    return handle


def _columns(user: pb.GitHubUser | None) -> dict[str, object]:
    return {"github_id": user.id if user else None, "github_login": user.login if user else None}
