"""gRPC handlers for signing in. Each method ends in a session, or in a ticket for a new user."""

from datetime import UTC, timedelta

from google.protobuf.empty_pb2 import Empty

from arena_common.database import Connection, Pool, Row, audit, transaction
from arena_common.net.roles import callers
from arena_common.net.rpc import Code, Context, Refusal, not_now
from arena_common.settings import Settings
from arena_proto.v1 import sign_in_pb2 as pb
from arena_proto.v1 import sign_in_pb2_grpc
from arena_proto.v1.registry_pb2 import Account, Credential, SignInLink, StaffRequest
from arena_registry.accounts import credentials, statuses
from arena_registry.accounts.adding import add_account
from arena_registry.accounts.lookup import described_account, find_account
from arena_registry.accounts.statuses import account_message
from arena_registry.lti import setup
from arena_registry.roster import invitations, links
from arena_registry.roster import store as roster
from arena_registry.settings.extensions import made_late
from arena_registry.sign_in import campus, codes, github, tickets

DEVICE_LINK_LIFETIME = timedelta(minutes=10)
# A whole term, since an invited student may have no other way to sign in.
INVITED_SESSION_LIFETIME = timedelta(days=180)


class SignIns(sign_in_pb2_grpc.SignInsServicer):
    def __init__(self, pool: Pool, settings: Settings) -> None:
        self._pool = pool
        self._site_url = settings.site_url

    @callers("gateway")
    async def RedeemSignInLink(self, request: Credential, context: Context) -> pb.Session:
        async with transaction(self._pool) as connection:
            handle = await credentials.spend(connection, "link", request.secret)
            if handle is None:
                raise Refusal(
                    Code.UNAUTHENTICATED,
                    "This sign-in link has been used or has expired; ask staff for a new one, "
                    "or make one on the account page of a device that is signed in.",
                )
            return await _sign_in(connection, handle, way="link")

    @callers("gateway")
    async def IssueDeviceLink(self, request: StaffRequest, context: Context) -> SignInLink:
        async with transaction(self._pool) as connection:
            handle = (await find_account(connection, request.actor))["handle"]
            secret, _ = await credentials.issue(connection, "link", handle, lifetime=DEVICE_LINK_LIFETIME)
            await audit(connection, handle, "account.issue_link", handle=handle)
        return SignInLink(handle=handle, sign_in_url=f"{self._site_url}/sign-in/{secret}")

    @callers("gateway")
    async def SignInWithGitHub(self, request: pb.GitHubUser, context: Context) -> pb.SignInOutcome:
        async with transaction(self._pool) as connection:
            if account := await github.account_of(connection, request):
                return pb.SignInOutcome(session=await _sign_in(connection, account["handle"], way="github"))
            return await tickets.issue(connection, github=request)

    @callers("gateway")
    async def SignInWithCampus(self, request: pb.CampusSignIn, context: Context) -> pb.SignInOutcome:
        user = request.user
        async with transaction(self._pool) as connection:
            await statuses.lock_people(connection)
            await codes.spend_nonce(connection, request.nonce, request.expires_at.ToDatetime(UTC))
            if user.way == "lti":
                if code := await setup.check_launch(connection, user, request.course):
                    return pb.SignInOutcome(course_code=code)
                user.role = await setup.role_here(connection, user)
            if account := await campus.account_of(connection, user):
                await campus.admit(connection, account, user)
                return pb.SignInOutcome(session=await _sign_in(connection, account["handle"], way=user.way))
            return await tickets.issue(connection, campus=user)

    @callers("gateway")
    async def GetNewcomer(self, request: pb.Ticket, context: Context) -> pb.Newcomer:
        async with transaction(self._pool) as connection:
            newcomer = await tickets.holder(connection, request)
            if newcomer.HasField("campus"):
                newcomer.may_have_account = await campus.may_have_account(connection, newcomer.campus)
            return newcomer

    @callers("gateway")
    async def SignUp(self, request: pb.SignUpRequest, context: Context) -> pb.Session:
        handle = request.handle
        async with transaction(self._pool) as connection:
            await statuses.lock_people(connection)
            newcomer = await tickets.spend(connection, request.ticket)
            await _refuse_a_second_account(connection, newcomer)
            if newcomer.HasField("github"):
                await add_account(
                    connection, handle, handle, "pending", signed_up=True, github=newcomer.github
                )
                return await _sign_in(connection, handle, way="github")
            account = await add_account(connection, handle, handle, "pending", signed_up=True)
            if newcomer.HasField("campus"):
                await campus.admit(connection, account, newcomer.campus)
                return await _sign_in(connection, handle, way=newcomer.campus.way)
            await _accept_invitation(connection, account, newcomer.invited.student_id)
            return await _sign_in(connection, handle, way="invitation", lifetime=INVITED_SESSION_LIFETIME)

    @callers("gateway")
    async def Join(self, request: pb.JoinRequest, context: Context) -> Account:
        async with transaction(self._pool) as connection:
            await statuses.lock_people(connection)
            account = await find_account(connection, request.actor)
            await _join(connection, account, await tickets.spend(connection, request.ticket))
            return await described_account(connection, request.actor)

    @callers("gateway")
    async def LinkGitHub(self, request: pb.LinkGitHubRequest, context: Context) -> Account:
        async with transaction(self._pool) as connection:
            await statuses.lock_people(connection)
            await github.link(
                connection, (await find_account(connection, request.actor))["handle"], request.user
            )
            return await described_account(connection, request.actor)

    @callers("gateway")
    async def SignOut(self, request: Credential, context: Context) -> Empty:
        async with transaction(self._pool) as connection:
            if handle := await credentials.spend(connection, "session", request.secret):
                await audit(connection, handle, "account.sign_out")
        return Empty()


async def _refuse_a_second_account(connection: Connection, newcomer: pb.Newcomer) -> None:
    """The user may have signed up in another tab since the ticket was issued."""
    if newcomer.HasField("github") and await github.account_of(connection, newcomer.github):
        raise Refusal(
            Code.UNAUTHENTICATED,
            f"{newcomer.github.login} has an account here by now; sign in with GitHub again.",
        )
    if newcomer.HasField("campus") and await campus.account_of(connection, newcomer.campus):
        raise Refusal(Code.UNAUTHENTICATED, "You have an account here by now; sign in again.")


async def _join(connection: Connection, account: Row, newcomer: pb.Newcomer) -> None:
    if newcomer.HasField("github"):
        await github.link(connection, account["handle"], newcomer.github)
    elif newcomer.HasField("campus"):
        await campus.join(connection, account, newcomer.campus)
    else:
        await _accept_invitation(connection, account, newcomer.invited.student_id)


async def _accept_invitation(connection: Connection, account: Row, student_id: str) -> None:
    handle = account["handle"]
    if account["staff"] or any(each.account == handle for each in await roster.read_students(connection)):
        whose = "a staff member's" if account["staff"] else "another student's"
        raise Refusal(
            Code.ALREADY_EXISTS,
            f"The account {handle} is {whose}; if the invitation is yours, make an account of your own.",
        )
    async with made_late(connection, handle) as harms:
        await links.decide(connection, handle, student_id, handle, linked=True)
    if harms:
        raise not_now("Your section's deadline would make an upload of yours late; ask staff to link you.")
    await invitations.sql.withdraw(connection, student_id=student_id)
    if account["status"] == "pending":
        await statuses.approve(connection, handle, account, "Invited.")


async def _sign_in(
    connection: Connection, handle: str, *, way: str, lifetime: timedelta = credentials.LIFETIMES["session"]
) -> pb.Session:
    account = await find_account(connection, handle)
    await audit(connection, handle, "account.sign_in", way=way)
    secret, _ = await credentials.issue(connection, "session", handle, lifetime=lifetime)
    return pb.Session(
        secret=secret, lifetime_seconds=int(lifetime.total_seconds()), account=account_message(account)
    )
