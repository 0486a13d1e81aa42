"""Imports, re-imports and links, from the file to the gradebook that gets the grades."""

import csv
import io
import itertools
import json
from decimal import Decimal
from pathlib import Path

import grpc
import pytest

from arena_common.net.rpc import open_channel
from arena_grading.scoring import gradebooks
from arena_grading.scoring.grades import Grading
from arena_proto.v1 import people_pb2 as pb
from arena_proto.v1 import registry_pb2, sign_in_pb2, sign_in_pb2_grpc
from arena_proto.v1.competition_pb2 import Letter
from tests.support.arena import one_line_error
from tests.support.data import edits
from tests.support.site.web import Surfer
from tests.support.spare_arenas import empty_arena

FILES = Path(__file__).with_name("rosters")
OPERATOR = registry_pb2.StaffRequest(actor="operator")
BY_LOGIN = ("--handle-column", "SIS Login ID")
LINKED = {"0071000": "login1", "0071001": "login2"}

_github_ids = itertools.count(1)


@pytest.fixture(scope="module")
async def shared_arena():
    async with (
        empty_arena() as arena,
        open_channel(arena.settings, role="gateway", to="registry") as channel,
    ):
        arena.as_gateway = sign_in_pb2_grpc.SignInsStub(channel)
        for handle in LINKED.values():
            await arena.student(handle)
        yield arena


@pytest.fixture
async def arena(shared_arena):
    yield shared_arena
    await edits.forget_roster(shared_arena)


async def sign_up(arena, handle, login):
    user = sign_in_pb2.GitHubUser(id=next(_github_ids), login=login)
    ticket = (await arena.as_gateway.SignInWithGitHub(user)).ticket
    await arena.as_gateway.SignUp(sign_in_pb2.SignUpRequest(ticket=ticket, handle=handle))


def import_rows(arena, *students, **options):
    rows = [{"line": line, "student": student} for line, student in enumerate(students, 2)]
    return arena.staff.people.ImportRoster(pb.ImportRosterRequest(actor="operator", rows=rows, **options))


def link(arena, *pairs):
    wanted = [{"student": student, "handle": handle} for student, handle in pairs]
    return arena.staff.people.LinkStudents(pb.LinkStudentsRequest(actor="operator", links=wanted))


def unlink(arena, student):
    return arena.staff.people.UnlinkStudent(pb.UnlinkStudentRequest(actor="operator", student=student))


async def links(arena):
    """From the table, which is what decides who enters the final."""
    return dict(await arena.sql("SELECT student_id, account FROM registry.roster"))


async def refusal(call):
    with pytest.raises(grpc.aio.AioRpcError) as caught:
        await call
    return caught.value.details()


async def canvas_ids(arena):
    students = (await arena.staff.people.GetRoster(OPERATOR)).students
    grades = Grading([], 1, 0.5, [Letter(name="F")]).grades(students, [])
    rows = csv.reader(io.StringIO(gradebooks.canvas(grades, "Arena", Decimal(100)).decode()))
    return [row[1:4] for row in rows][2:]


@pytest.mark.parametrize("name", ["github-assignment", "zeros-dropped", "no-sis-id", "dotted-logins"])
async def test_a_fresh_export_keeps_the_students_their_ids_and_their_links(arena, name):
    arena.admin_json("roster", "import", FILES / "first.csv", *BY_LOGIN)
    for options in ((), BY_LOGIN):
        report = arena.admin_json("roster", "import", FILES / f"{name}.csv", *options)
        assert (await links(arena), report["added"], report["removed"]) == (LINKED, [], [])
        assert "github_login" not in report["columns"]
    assert [row[:2] for row in await canvas_ids(arena)] == [["41000", "0071000"], ["41001", "0071001"]]


async def test_canvas_gets_its_own_id_back_as_its_own_until_the_schools_is_known(arena):
    arena.admin_json("roster", "import", FILES / "no-sis-id.csv")
    assert await canvas_ids(arena) == [["41000", "", "login1"], ["41001", "", "login2"]]
    await link(arena, ("41000", "login2"))
    arena.admin_json("roster", "import", FILES / "first.csv", *BY_LOGIN)
    assert await links(arena) == {"0071000": "login2", "0071001": None}
    assert await canvas_ids(arena) == [["41000", "0071000", "login1"], ["41001", "0071001", "login2"]]


async def test_a_newcomer_whose_zeros_may_be_gone_is_refused(arena):
    await import_rows(arena, {"student_id": "0071000"})
    words = await refusal(import_rows(arena, {"student_id": "71000"}, {"student_id": "71002"}))
    assert ("leading zeros" in words, "line 3" in words) == (True, True)


@pytest.mark.parametrize(
    "second",
    [{}, {"handle": "nobody"}, {"github_login": "9"}, {"student_id": "22", "email": "TWO@school.example"}],
)
async def test_a_link_outlasts_a_cell_that_is_empty_or_different(arena, second):
    first = {"student_id": "1", "github_login": "not-yet"}
    await import_rows(arena, first, {"student_id": "2", "handle": "login2", "email": "two@school.example"})
    report = await import_rows(arena, {"student_id": "1"}, {"student_id": "2", **second})
    assert list((await links(arena)).values()) == [None, "login2"]
    assert report.roster.students[0].github_login == "not-yet"


async def test_an_import_moves_links_only_when_told_to(arena):
    await import_rows(arena, *({"student_id": key, "handle": handle} for key, handle in LINKED.items()))
    swapped = [{"student_id": "0071000", "handle": "login2"}, {"student_id": "0071001", "handle": "login1"}]
    words = await refusal(import_rows(arena, *swapped))
    assert "0071000 would be unlinked from login1 and linked to login2" in words
    taken = [{"student_id": "0071000"}, {"student_id": "0071001"}, {"student_id": "3", "handle": "login1"}]
    assert "0071000 would be unlinked from login1" in await refusal(import_rows(arena, *taken))
    assert await links(arena) == LINKED
    await import_rows(arena, *swapped, override=True)
    assert await links(arena) == {"0071000": "login2", "0071001": "login1"}


async def test_ids_that_have_changed_places_are_refused(arena):
    await import_rows(
        arena, {"student_id": "1", "username": "a", "handle": "login1"}, {"student_id": "2", "username": "b"}
    )
    sorted_apart = {"student_id": "1", "username": "b"}, {"student_id": "2", "username": "a"}
    assert "1 would get the username of 2" in await refusal(import_rows(arena, *sorted_apart))


async def test_another_class_replaces_this_one_only_with_override(arena, tmp_path):
    arena.admin_json("roster", "import", FILES / "first.csv", *BY_LOGIN)
    (file := tmp_path / "other.csv").write_text("Student ID\n1\n2\n")
    words = one_line_error(arena.admin("roster", "import", file))
    rehearsal = arena.admin("roster", "import", file, "--dry-run")
    for text in (words, rehearsal.stdout):
        assert all(each in text for each in ("0071000 One, Student", "0071001 Two, Student", "--override"))
    assert (rehearsal.returncode, await links(arena)) == (0, LINKED)
    assert arena.admin_json("roster", "import", file, "--override")["removed"] == list(LINKED)


async def test_a_few_may_drop_the_course_but_not_many_nor_one_with_uploads(arena):
    uploader, _ = await arena.entrant()
    students = [{"student_id": str(number), "name": "李" * 100} for number in range(120)]
    students[0]["handle"], students[119]["handle"] = uploader.handle, "login1"
    await import_rows(arena, *students)
    assert (await import_rows(arena, *students[:116])).removed == ["116", "117", "118", "119"]
    assert f"has uploads as {uploader.handle}" in await refusal(import_rows(arena, *students[1:116]))
    words = await refusal(import_rows(arena, *students[:60]))
    assert all(each in words for each in ("56 of the 116 students", "more.", "--override"))


async def test_staff_link_students_whatever_their_logins_and_it_lasts(arena, tmp_path):
    for handle in ("otter", "heron"):
        await sign_up(arena, handle, f"{handle}-gh")
    arena.admin_json("roster", "import", FILES / "dotted-logins.csv")
    linked = arena.admin("roster", "link", "Student.One", "OTTER").stdout
    assert linked == "0071000 One, Student is linked to otter, which is pending.\n"
    (file := tmp_path / "survey.csv").write_text("Username,Handle\nstudent.one,\ntwo@school.example,heron\n")
    [student] = arena.admin_json("roster", "link", "--file", file, "--approve")["students"]
    assert student["account"]["status"] == "approved"

    await import_rows(arena, {"student_id": "0071001"})
    arena.admin_json("roster", "import", FILES / "first.csv", *BY_LOGIN)
    assert await links(arena) == {"0071000": "otter", "0071001": "heron"}
    assert "linked to login2" in arena.admin("roster", "unlink", "0071001").stdout  # which its row names
    assert "has no account" in arena.admin("roster", "unlink", "0071001").stdout
    entries = arena.staff.people.ListAudit(pb.AuditRequest(actor="operator", action="roster", about="heron"))
    assert [(each.action, json.loads(each.details)["student_id"]) async for each in entries] == [
        ("roster.link", "0071001"),
        ("roster.unlink", "0071001"),
    ]


async def test_an_unlinked_account_stays_unlinked_and_the_right_one_can_come(arena):
    await sign_up(arena, "stranger", "handed-on")
    row = {"student_id": "1", "github_login": "handed-on"}
    await import_rows(arena, row)
    assert (await unlink(arena, "1")).students[0].problem == "staff unlinked stranger"
    await import_rows(arena, row)
    assert await links(arena) == {"1": None}
    await sign_up(arena, "rightful", "handed-on")
    assert await links(arena) == {"1": "rightful"}


async def test_a_link_in_doubt_links_nobody(arena):
    twins = [{"student_id": key, "email": "home@example.edu"} for key in "12"]
    await import_rows(arena, *twins, {"student_id": "3", "handle": "login2"})
    for pair, words in (
        (("home@example.edu", "operator"), "give the student id"),
        (("4", "operator"), "No student has"),
        (("2", "nobody"), "No account has"),
        (("2", "login1"), "roster unlink 1"),
        (("2", "login2"), "roster unlink 3"),
        (("3", "operator"), "roster unlink 3"),
    ):
        assert words in await refusal(link(arena, ("1", "login1"), pair))
    assert await links(arena) == {"1": None, "2": None, "3": "login2"}


async def test_signing_up_under_a_listed_handle_gets_nobody_a_row_or_an_approval(arena):
    rows = [
        {"student_id": "1", "name": "Student One", "handle": "early"},
        {"student_id": "2", "handle": "late", "github_login": "real-gh"},
    ]
    await sign_up(arena, "early", "squatter-1")
    assert (await import_rows(arena, *rows, approve=True)).approved == []
    await sign_up(arena, "late", "squatter-2")
    await sign_up(arena, "real", "real-gh")
    assert await links(arena) == {"1": None, "2": "real"}

    staff = await Surfer.signed_in(await arena.student(staff=True))
    page = (await staff.get("/staff/approvals")).text
    ticked = {handle for handle in ("early", "late", "real") if f'value="{handle}" checked' in page}
    assert (ticked, "May be Student One" in page) == ({"real"}, True)
    await staff.post("/staff/approvals", handles="early")
    assert (await import_rows(arena, *rows, approve=True)).approved == ["real"]
    assert await links(arena) == {"1": None, "2": "real"}
    assert (
        "<strong>early</strong>"
        in (await staff.get("/staff/approvals")).text.partition("linked to no student")[2]
    )
