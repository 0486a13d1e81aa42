"""gRPC handlers for staff's management of accounts and the roster."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from datetime import UTC

from google.protobuf.empty_pb2 import Empty

from arena_common.database import Connection, Pool, Row, audit, load_queries, transaction
from arena_common.net.roles import ASSISTANT, INSTRUCTOR, callers, for_staff
from arena_common.net.rpc import Context, caller_role, invalid, listed, not_now, require
from arena_common.settings import Settings
from arena_proto.v1 import people_pb2 as pb
from arena_proto.v1 import people_pb2_grpc
from arena_proto.v1.registry_pb2 import Account, AccountList, AccountRequest, StaffRequest, SubmissionIds
from arena_registry.accounts import statuses
from arena_registry.accounts.lookup import described_account, find_account
from arena_registry.accounts.statuses import account_message
from arena_registry.roster import importing, invitations, links
from arena_registry.roster import store as roster
from arena_registry.settings import extensions
from arena_registry.settings.extensions import refusing_to_make_late
from arena_registry.sign_in import campus

LONGEST_REASON = 1000
CHANGES = {
    "staff": {"approved": statuses.approve, "suspended": statuses.suspend},
    "scheduler": {"approved": statuses.reinstate, "disqualified": statuses.disqualify},
}

sql = load_queries(__file__)


class People(people_pb2_grpc.PeopleServicer):
    def __init__(self, pool: Pool, settings: Settings) -> None:
        self._pool = pool
        self._site_url = settings.site_url

    @callers("gateway", "admin", "scheduler", staff=ASSISTANT)
    async def SetStatus(self, request: pb.StatusRequest, context: Context) -> AccountList:
        changes = CHANGES["scheduler" if caller_role(context) == "scheduler" else "staff"]
        if request.status not in changes:
            raise invalid(
                f"This call can't make an account {request.status[:40]!r}; ask for {' or '.join(changes)}."
            )
        reason = " ".join(request.reason.split())
        if (
            len(reason) > LONGEST_REASON
            or "\0" in reason
            or (request.status == "disqualified" and not reason)
        ):
            raise invalid(f"Give a reason, in 1 to {LONGEST_REASON} characters of text.")
        async with self._change() as connection:
            accounts = await _find_all(connection, request.handles)
            if request.status != "approved" or {each["status"] for each in accounts} - {
                "pending",
                "approved",
            }:
                require(await described_account(connection, request.actor), INSTRUCTOR)
            return _list(
                [await changes[request.status](connection, request.actor, each, reason) for each in accounts]
            )

    @for_staff(ASSISTANT)
    async def ApprovePending(self, request: pb.ApprovePendingRequest, context: Context) -> AccountList:
        async with self._change() as connection:
            if request.everyone:
                accounts = [row async for row in sql.pending(connection)]
            else:
                accounts = await _find_all(connection, request.handles)
            pending = [account for account in accounts if account["status"] == "pending"]
            return _list([await statuses.approve(connection, request.actor, account) for account in pending])

    @for_staff(ASSISTANT)
    async def ListApplicants(self, request: StaffRequest, context: Context) -> pb.Applicants:
        async with transaction(self._pool) as connection:
            pending = [account_message(row) async for row in sql.pending(connection)]
            return _applicants(pending, await roster.current(connection))

    @for_staff(INSTRUCTOR)
    async def SetStaff(self, request: pb.SetStaffRequest, context: Context) -> AccountList:
        async with self._change() as connection:
            accounts = await _find_all(connection, request.handles)
            role = statuses.role_of(staff=request.staff, assistant=request.assistant)
            return _list(
                [await statuses.set_role(connection, request.actor, each, role) for each in accounts]
            )

    @for_staff(INSTRUCTOR)
    async def UnlinkGitHub(self, request: AccountRequest, context: Context) -> Account:
        """It ends the account's sessions too, since that GitHub user may hold one."""
        async with self._change() as connection:
            account = await find_account(connection, request.handle)
            if account["github_id"] is not None:
                details = {name: account[name] for name in ("handle", "github_id", "github_login")}
                await audit(connection, request.actor, "account.unlink_github", **details)
                account = await sql.unlink_github(connection, handle=account["handle"])
                await roster.link_waiting(connection, request.actor)
            return account_message(account)

    @for_staff(INSTRUCTOR)
    async def UnlinkCampus(self, request: AccountRequest, context: Context) -> Account:
        async with self._change() as connection:
            account = await find_account(connection, request.handle)
            return account_message(await campus.unlink(connection, request.actor, account))

    @callers("gateway", "admin", "scheduler", staff=ASSISTANT)
    async def GetRoster(self, request: StaffRequest, context: Context) -> pb.Roster:
        async with transaction(self._pool) as connection:
            return await roster.current(connection)

    @callers("scheduler")
    async def GetClass(self, request: SubmissionIds, context: Context) -> pb.Class:
        async with transaction(self._pool) as connection:
            return pb.Class(
                roster=await roster.current(connection),
                accounts=map(account_message, (await roster.read_accounts(connection)).values()),
                days_late={
                    number: days async for number, days in sql.days_late(connection, ids=list(request.ids))
                },
            )

    @callers("scheduler")
    async def ListActivity(self, request: Empty, context: Context) -> pb.Activities:
        rows = [dict(row) async for row in sql.activity(self._pool)]
        return pb.Activities(by_handle={row.pop("handle"): pb.Activity(**row) for row in rows})

    @for_staff(INSTRUCTOR)
    async def ImportRoster(self, request: pb.ImportRosterRequest, context: Context) -> pb.RosterReport:
        async with self._change() as connection:
            harms = await _made_late_by_sections(connection, request)
            if harms and not (request.dry_run or request.override):
                raise not_now(f"Nothing was imported. {harms[0]} {extensions.WAY_FORWARD}")
            report = await importing.replace_all(connection, request.actor, request)
            report.objections.extend(harms)
            return report

    @for_staff(INSTRUCTOR)
    async def LinkStudents(self, request: pb.LinkStudentsRequest, context: Context) -> pb.RosterStudents:
        async with self._change() as connection, refusing_to_make_late(connection, override=request.override):
            return await links.link(connection, request.actor, request)

    @for_staff(INSTRUCTOR)
    async def UnlinkStudent(self, request: pb.UnlinkStudentRequest, context: Context) -> pb.RosterStudents:
        async with self._change() as connection, refusing_to_make_late(connection, override=request.override):
            return await links.unlink(connection, request.actor, request.student)

    @for_staff(INSTRUCTOR)
    async def Invite(self, request: StaffRequest, context: Context) -> pb.Invitations:
        async with self._change() as connection:
            return await invitations.invite(connection, request.actor, self._site_url)

    @for_staff(INSTRUCTOR)
    async def ListAudit(self, request: pb.AuditRequest, context: Context) -> AsyncIterator[pb.AuditEntry]:
        filters = {"by": request.by, "action": request.action, "about": request.about}
        if any("\0" in text for text in filters.values()):
            return
        since = request.since.ToDatetime(UTC)
        # Read to the end first, so that a slow reader holds no connection.
        rows = [
            row
            async for row in sql.audit_entries(
                self._pool, **filters, since=since, limit=request.limit or None
            )
        ]
        for row in rows:
            yield pb.AuditEntry(**dict(row))

    @asynccontextmanager
    async def _change(self) -> AsyncIterator[Connection]:
        async with transaction(self._pool) as connection:
            await statuses.lock_people(connection)
            yield connection
            await statuses.refuse_to_lose_all_instructors(connection)


async def _made_late_by_sections(connection: Connection, request: pb.ImportRosterRequest) -> list[str]:
    """Runs the import and rolls it back, since a change of section may change a student's deadline."""
    if not await extensions.sql.any_section_deadline(connection):
        return []
    forced = pb.ImportRosterRequest(rows=request.rows, override=True)
    await (trial := connection.transaction()).start()
    async with extensions.made_late(connection) as harms:
        await importing.replace_all(connection, request.actor, forced)
    await trial.rollback()
    return [f"A change of section would make {listed(harms)}."] if harms else []


async def _find_all(connection: Connection, handles: Iterable[str]) -> list[Row]:
    accounts = [await find_account(connection, handle) for handle in handles]
    return list({account["handle"]: account for account in accounts}.values())


def _applicants(pending: Iterable[Account], listing: pb.Roster) -> pb.Applicants:
    linked = {each.account.handle: each for each in listing.students}
    by_handle = {each.handle.lower(): each for each in listing.students if each.handle}
    by_login = {each.github_login.lower(): each for each in listing.students if each.github_login}

    def applicant(account: Account) -> pb.Applicants.Applicant:
        if student := linked.get(account.handle):
            return pb.Applicants.Applicant(account=account, student=student)
        claimed = by_login.get(account.github_login.lower()) or by_handle.get(account.handle.lower())
        return pb.Applicants.Applicant(account=account, claimed=claimed)

    unlinked = [each for each in listing.not_on_roster if listing.students and each.status == "approved"]
    return pb.Applicants(
        applicants=map(applicant, pending),
        has_roster=bool(listing.students),
        unlinked=map(applicant, unlinked),
    )


def _list(accounts: Iterable[Row]) -> AccountList:
    return AccountList(accounts=map(account_message, accounts))
