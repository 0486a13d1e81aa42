"""Statuses, staff rights, the roster, the audit log and remote staff."""

import asyncio
import itertools
import json
import shutil
from datetime import UTC, datetime

import asyncpg
import grpc
import pytest

from arena_cli.admin.audit import moment_of
from arena_common.errors import ArenaError
from arena_common.net.certificates import issue_certificates
from arena_common.net.rpc import open_channel
from arena_ops.remote import FILES, remote_settings
from arena_proto.v1 import people_pb2 as pb
from arena_proto.v1 import registry_pb2, registry_pb2_grpc, sign_in_pb2, sign_in_pb2_grpc
from arena_proto.v1.final_pb2 import DisqualifyRequest
from tests.support.arena import cli, one_line_error
from tests.support.data import edits
from tests.support.machine.ports import free_ports
from tests.support.site.web import Surfer
from tests.support.spare_arenas import empty_arena

OPERATOR = registry_pb2.StaffRequest(actor="operator")

_github_ids = itertools.count(1)


@pytest.fixture(scope="module")
async def arena():
    async with (
        empty_arena() as arena,
        open_channel(arena.settings, role="gateway", to="registry") as channel,
    ):
        arena.as_gateway = sign_in_pb2_grpc.SignInsStub(channel)
        arena.authenticate = registry_pb2_grpc.AccountsStub(channel).Authenticate
        arena.admin_port = int(arena.settings.admin_address.rpartition(":")[2])
        yield arena


@pytest.fixture
def tls_dir(arena, tmp_path):
    """What staff take to another machine."""
    for name in FILES:
        shutil.copy(arena.settings.tls_dir / name, tmp_path)
    return tmp_path


@pytest.fixture(autouse=True)
async def no_roster_left(arena):
    """One test's class would be another's mass removal."""
    yield
    await edits.forget_roster(arena)


async def refusal(call):
    with pytest.raises(grpc.aio.AioRpcError) as caught:
        await call
    return caught.value.details()


def set_status(arena, status, *handles, actor="operator"):
    return arena.staff.people.SetStatus(pb.StatusRequest(actor=actor, handles=handles, status=status))


def set_staff(arena, staff, *handles, actor="operator"):
    return arena.staff.people.SetStaff(pb.SetStaffRequest(actor=actor, handles=handles, staff=staff))


def verdict(student, reason="Copied."):
    return DisqualifyRequest(actor="operator", handle=student.handle, reason=reason)


async def status_of(student):
    return (await student.get("me"))["status"]


async def audited(arena, **filters):
    entries = arena.staff.people.ListAudit(pb.AuditRequest(actor="operator", **filters))
    return [entry.action async for entry in entries]


async def sign_up(arena, handle, login):
    user = sign_in_pb2.GitHubUser(id=next(_github_ids), login=login)
    ticket = (await arena.as_gateway.SignInWithGitHub(user)).ticket
    session = await arena.as_gateway.SignUp(sign_in_pb2.SignUpRequest(ticket=ticket, handle=handle))
    return user, session


def import_roster(arena, *students, **options):
    rows = [{"line": line, "student": student} for line, student in enumerate(students, 2)]
    return arena.staff.people.ImportRoster(pb.ImportRosterRequest(actor="operator", rows=rows, **options))


async def links(arena):
    roster = await arena.staff.people.GetRoster(OPERATOR)
    return {student.student_id: student.account.handle for student in roster.students}


async def test_a_bulk_change_is_all_or_nothing(arena):
    first, second = await arena.student(approved=False), await arena.student(approved=False)
    await arena.staff.final.Disqualify(verdict(second))
    assert "'nobody'" in await refusal(set_status(arena, "approved", first.handle, "nobody"))
    assert "reinstate" in await refusal(set_status(arena, "approved", first.handle, second.handle))
    assert "reinstate" in await refusal(set_status(arena, "suspended", first.handle, second.handle))
    assert (await status_of(first), await status_of(second)) == ("pending", "disqualified")
    assert await audited(arena, about=first.handle) == ["account.add"]


@pytest.mark.parametrize("status", ["pending", "approved", "suspended"])
async def test_reinstating_gives_back_the_status_from_before_and_both_can_be_repeated(arena, status):
    student = await arena.student(approved=status == "approved")
    if status == "suspended":
        await set_status(arena, status, student.handle)
    await arena.staff.final.Reinstate(verdict(student))
    assert await status_of(student) == status
    for call, then in ((arena.staff.final.Disqualify, "disqualified"), (arena.staff.final.Reinstate, status)):
        for _ in range(2):
            await call(verdict(student))
            assert await status_of(student) == then
    for action in ("account.disqualify", "account.reinstate"):
        assert await audited(arena, about=student.handle, action=action) == [action]


async def test_a_disqualification_needs_the_scheduler_and_a_reason(arena):
    student = await arena.student()
    assert "can't make" in await refusal(set_status(arena, "disqualified", student.handle))
    assert "Give a reason" in await refusal(arena.staff.final.Disqualify(verdict(student, " ")))
    assert await status_of(student) == "approved"
    own = DisqualifyRequest(actor="operator", handle="operator", reason="A slip.")
    assert "yourself" in await refusal(arena.staff.final.Disqualify(own))


async def test_someone_suspended_or_disqualified_is_told_so(arena):
    student = await arena.student()
    surfer = await Surfer.signed_in(student)

    async def is_told(word):
        for reply in (await student.upload(), await student.get("quota"), await surfer.get("/submissions")):
            assert (reply.status, f"account is {word}" in reply.text) == (403, True)
        assert f"account is {word}" in (await surfer.get("/account")).text
        assert (await surfer.get("/leaderboard")).status == 200

    await set_status(arena, "suspended", student.handle)
    await is_told("suspended")
    await arena.staff.final.Disqualify(verdict(student))
    await is_told("disqualified")


async def test_someone_suspended_or_disqualified_is_left_out_of_a_round_and_staff_see_why(arena):
    student, _ = await arena.entrant()

    async def why_left_out():
        entries = await arena.staff.rounds.PreviewLeague(OPERATOR)
        assert student.handle not in [each.handle for each in entries.entrants]
        return {each.handle: each.reason for each in entries.left_out}[student.handle]

    await set_status(arena, "suspended", student.handle)
    assert await why_left_out() == "The account is suspended."
    await arena.staff.final.Disqualify(verdict(student))
    assert await why_left_out() == "The account is disqualified."


async def test_suspended_staff_have_no_rights_and_the_last_one_stays(arena):
    colleague = (await arena.student(approved=False)).handle
    assert (await set_staff(arena, True, colleague)).accounts[0].status == "approved"
    assert "no staff" in await refusal(set_staff(arena, False, colleague, "operator"))
    await set_status(arena, "suspended", colleague)
    assert "no staff rights" in await refusal(set_status(arena, "approved", colleague, actor=colleague))
    assert "no staff" in await refusal(set_staff(arena, False, "operator"))
    assert "no staff" in await refusal(set_status(arena, "suspended", "operator"))

    await set_status(arena, "approved", colleague)
    both = colleague, "operator"
    outcomes = await asyncio.gather(
        *(set_staff(arena, False, each, actor=each) for each in both), return_exceptions=True
    )
    [last] = [each for each, outcome in zip(both, outcomes, strict=True) if isinstance(outcome, Exception)]
    assert [handle for handle, account in (await arena.accounts(last)).items() if account.staff] == [last]
    await set_staff(arena, True, "operator", actor=last)
    await set_staff(arena, False, colleague)


async def test_unlinking_github_signs_out_and_frees_the_github_user(arena):
    user, session = await sign_up(arena, "unlinked", "mistaken")
    assert not (await arena.staff.people.UnlinkGitHub(arena.staff.account_request("unlinked"))).github_login
    credential = registry_pb2.Credential(kind="session", secret=session.secret)
    assert "not known" in await refusal(arena.authenticate(credential))
    assert (await arena.as_gateway.SignInWithGitHub(user)).HasField("ticket")


async def test_an_import_reports_both_ways_and_approves_only_the_pending_who_match(arena):
    waiting, outsider, suspended = [await arena.student(approved=False) for _ in range(3)]
    await set_status(arena, "suspended", suspended.handle)
    students = [
        {"student_id": "007", "handle": waiting.handle.upper()},
        {"student_id": "7", "handle": suspended.handle},
        {"student_id": "8", "github_login": "absent"},
    ]
    before = await links(arena), await audited(arena)
    rehearsal = await import_roster(arena, *students, approve=True, dry_run=True)
    assert (await links(arena), await audited(arena)) == before

    report = await import_roster(arena, *students, approve=True)
    assert report.approved == rehearsal.approved == [waiting.handle]
    assert await links(arena) == {"007": waiting.handle, "7": suspended.handle, "8": ""}
    assert report.roster.students[2].problem == "no account has the GitHub login absent"
    outside = {account.handle for account in report.roster.not_on_roster}
    assert outside & {outsider.handle, waiting.handle, "operator"} == {outsider.handle}
    assert [await status_of(each) for each in (waiting, outsider, suspended)] == [
        "approved",
        "pending",
        "suspended",
    ]

    again = await import_roster(arena, {**students[0], "section": "B"}, students[2], {"student_id": "9"})
    assert (again.added, again.removed) == (["9"], ["7"])
    assert list(again.changed) == [pb.RosterReport.Change(student_id="007", field="section", new="B")]


async def test_a_late_student_is_linked_and_the_link_outlasts_the_login(arena):
    students = [{"student_id": "1", "github_login": "Late"}, {"student_id": "2", "handle": "added-later"}]
    await import_roster(arena, *students, approve=True)
    user, session = await sign_up(arena, "latecomer", "late")
    await arena.student("Added-Later")
    expected = {"1": "latecomer", "2": "Added-Later"}
    assert (await links(arena), session.account.status) == (expected, "pending")

    await arena.as_gateway.SignInWithGitHub(sign_in_pb2.GitHubUser(id=user.id, login="renamed"))
    await sign_up(arena, "successor", "late")
    assert not (await import_roster(arena, *students)).changed
    await import_roster(arena, {"student_id": "1"}, {"student_id": "2"}, keep_links=True)
    assert await links(arena) == expected


async def test_a_row_in_doubt_is_linked_to_nobody(arena):
    for handle, login in (("one", "shared"), ("two", "shared"), ("squatter", "other")):
        await sign_up(arena, handle, login)
    user = sign_in_pb2.GitHubUser(id=next(_github_ids), login="both-gh")
    await arena.student("both")
    await arena.as_gateway.LinkGitHub(sign_in_pb2.LinkGitHubRequest(actor="both", user=user))
    report = await import_roster(
        arena,
        {"student_id": "1", "github_login": "shared"},
        {"student_id": "2", "handle": "squatter", "github_login": "real"},
        {"student_id": "3", "handle": "both"},
        {"student_id": "4", "github_login": "both-gh"},
    )
    assert set((await links(arena)).values()) == {""}
    assert [student.problem for student in report.roster.students] == [
        "one and two have both been the GitHub user shared; give the handle",
        "the account squatter is not the GitHub user real",
        "the account both is also student 4's",
        "the account both is also student 3's",
    ]


@pytest.mark.parametrize(
    ("second", "words"),
    [
        ({"student_id": "A1"}, "Lines 2 and 3 both have the student id A1"),
        ({"student_id": "2", "github_login": "Twice"}, "Lines 2 and 3 both have the GitHub login Twice"),
        ({"name": "No id"}, "Line 3 has no student id"),
        ({"student_id": "2", "name": "\0"}, "Line 3's name is not text"),
    ],
)
async def test_a_bad_roster_changes_nothing(arena, second, words):
    await import_roster(arena, {"student_id": "a1"})
    before = await links(arena)
    assert words in await refusal(import_roster(arena, {"student_id": "a1", "github_login": "twice"}, second))
    assert await links(arena) == before


async def test_the_audit_log_is_filtered_and_only_for_staff(arena):
    student = await arena.student(approved=False)
    for status in ("approved", "suspended"):
        await set_status(arena, status, student.handle)
    latest = await audited(arena, by="OPERATOR", action="account", limit=2)
    assert latest == ["account.approve", "account.suspend"]
    for filters in ({"action": "acc"}, {"by": student.handle}, {"since": {"seconds": 2**33}}, {"by": "\0"}):
        assert await audited(arena, **filters) == []
    assert "not staff" in await refusal(
        arena.staff.people.ListAudit(pb.AuditRequest(actor=student.handle)).read()
    )


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE audit_log SET actor = 'x'",
        "DELETE FROM audit_log",
        "TRUNCATE audit_log",
        "DELETE FROM audit_entries",
    ],
)
async def test_not_even_its_owner_can_rewrite_the_audit_log(arena, statement):
    with pytest.raises(asyncpg.InsufficientPrivilegeError, match="append-only"):
        await arena.sql(statement)


def test_since_is_an_age_or_a_time():
    now = datetime(2027, 3, 1, 12, tzinfo=UTC)
    assert {moment_of(text, now) for text in ("12h", "2027-03-01", "2027-03-01T01:00+01:00")} == {
        now.replace(hour=0)
    }
    for text in ("yesterday", "01/03/2027", "9" * 20 + "d"):
        with pytest.raises(ArenaError, match="--since"):
            moment_of(text, now)


async def test_the_staff_page_approves_one_the_ticked_or_those_listed(arena):
    await arena.staff.people.ApprovePending(pb.ApprovePendingRequest(actor="operator", everyone=True))
    colleague = await arena.student(staff=True)
    staff = await Surfer.signed_in(colleague)
    assert "Nobody is waiting" in (await staff.get("/staff/approvals")).text
    await sign_up(arena, "queued", "queued-gh")
    await import_roster(arena, {"student_id": "007", "name": "<b>One</b>", "github_login": "queued-gh"})
    one, ticked, listed, suspended, unseen = students = [
        await arena.student(approved=False) for _ in range(5)
    ]
    text = (await staff.get("/staff/approvals")).text
    for words in ('value="queued" checked', "github.com/queued-gh", "&lt;b&gt;One", "not on the roster"):
        assert words in text

    async def approved(**fields):
        return (
            (await staff.post("/staff/approvals", **fields))
            .headers["Location"]
            .removeprefix("/staff/approvals?approved=")
        )

    assert (await approved(), await approved(handles=one.handle, ticked=unseen.handle)) == ("0", "1")
    assert await approved(ticked=[ticked.handle, "queued"]) == "2"
    await set_status(arena, "suspended", suspended.handle)
    assert await approved(handles=f"{listed.handle} {suspended.handle}") == "1"
    assert (await staff.post("/staff/approvals", handles=f"{unseen.handle} \0")).status == 404
    student = await Surfer.signed_in(one)
    assert (await student.post("/staff/approvals", handles=unseen.handle)).status == 403
    assert [await status_of(each) for each in students] == [*["approved"] * 3, "suspended", "pending"]
    await set_staff(arena, False, colleague.handle)
    assert (await staff.get("/staff/approvals")).status == 403


async def test_staff_work_from_another_machine(arena, tls_dir):
    def admin(*arguments):
        address = f"127.0.0.1:{arena.admin_port}"
        result = cli(
            "admin", "--address", address, *arguments, ARENA_TLS_DIR=str(tls_dir), ARENA_HOME=str(tls_dir)
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    handle = (await arena.student(approved=False)).handle
    file = tls_dir / "roster.csv"
    file.write_text(f"Class list\nSTUDENT ID;Handle\n0042;{handle}\n0043;absent\n", encoding="utf-16")
    report = admin("roster", "import", file, "--approve")
    assert f"Approved (1): {handle}" in report
    assert "no account has the handle absent" in report
    assert admin("accounts", "disqualify", handle, "--reason", "Copied.") == f"{handle} is disqualified.\n"
    [entry] = json.loads(
        admin("audit", "list", "--since", "1h", "--action", "account", "--limit", 1, "--json")
    )["entries"]
    assert entry["details"] == {"handle": handle, "was": "approved", "reason": "Copied."}
    without_keys = cli("admin", "--address", f"127.0.0.1:{arena.admin_port}", "roster", "list")
    assert "--tls-dir" in one_line_error(without_keys, status=2)


def test_a_wrong_address_is_explained(arena, tls_dir):
    for address, words in (
        ("127.0.0.1", "give HOST:PORT"),
        (f"127.0.0.1:{free_ports(2)}", "Nothing answers"),
        (f"127.0.0.1:{arena.admin_port + 1}", "not its registry"),
        (arena.url.removeprefix("http://"), "not the site's"),
    ):
        with pytest.raises(ArenaError, match=words):
            remote_settings(address, tls_dir)


def test_wrong_certificates_are_explained(arena, tls_dir):
    address, another_arenas = f"127.0.0.1:{arena.admin_port}", tls_dir / "other"
    issue_certificates(another_arenas)
    for name, words in (
        ("admin.key", "don't belong together"),
        ("admin.crt", "does not accept"),
        ("authority.crt", "is not the arena that"),
    ):
        shutil.copy(another_arenas / name, tls_dir)
        with pytest.raises(ArenaError, match=words):
            remote_settings(address, tls_dir)
    (tls_dir / "admin.key").unlink()
    with pytest.raises(ArenaError, match=r"admin\.key can't be read"):
        remote_settings(address, tls_dir)
