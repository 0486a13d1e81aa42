"""A class with neither an LMS nor a provider."""

import csv
import re
from datetime import timedelta
from urllib.parse import urlsplit

import pytest

from tests.support.arena import one_line_error
from tests.support.campus.course import OPERATOR, choose_handle, handle_of, import_rows, roster_of, says
from tests.support.data import stored
from tests.support.site.web import Surfer
from tests.support.spare_arenas import empty_arena


@pytest.fixture(scope="module")
async def arena():
    async with empty_arena() as arena:
        yield arena


async def invited(arena, *rows):
    await import_rows(arena, *rows, override=True)
    content = (await arena.staff.people.Invite(OPERATOR)).content
    return [urlsplit(row["link"]).path for row in csv.DictReader(content.splitlines())]


async def test_an_import_writes_invitations_that_each_work_once(arena, tmp_path):
    roster, links = tmp_path / "class.csv", tmp_path / "links.csv"
    roster.write_text("Student ID,Name,Email\n001,Zoë Ñ,zoe@example.edu\n002,=cmd(),\n")
    assert "can't be written" in one_line_error(
        arena.admin("roster", "import", roster, "--invite", links / "x")
    )
    assert "never overwritten" in one_line_error(arena.admin("roster", "import", roster, "--invite", roster))
    assert arena.admin("roster", "import", roster, "--invite", links, "--dry-run").returncode == 0
    assert (await roster_of(arena), links.exists()) == ({}, False)

    said = arena.admin("roster", "import", roster, "--invite", links).stdout
    assert "Wrote 2 invitations" in said
    assert "With no email address (1): 002" in said
    zoe, other = csv.DictReader(links.read_text("utf-8-sig").splitlines())
    assert (zoe["name"], zoe["email"], other["name"]) == ("Zoë Ñ", "zoe@example.edu", "'=cmd()")
    assert links.stat().st_mode & 0o077 == 0

    surfer, link = Surfer(arena.url), urlsplit(zoe["link"]).path
    await Surfer(arena.url).get(link)  # a mail program's preview
    assert arena.admin_json("roster", "invite", tmp_path / "again.csv")["invited"] == 2
    await surfer.get(link)
    assert says(await surfer.get("/sign-up"), 200, "Zoë Ñ")
    assert says(await surfer.post("/sign-up", handle="operator"), 409, "is taken")
    await choose_handle(surfer, "zed")
    account = (await roster_of(arena))["001"].account
    assert (account.handle, account.status) == ("zed", "approved")
    second = urlsplit(
        next(csv.DictReader((tmp_path / "again.csv").read_text("utf-8-sig").splitlines()))["link"]
    )
    for path in (link, second.path):
        assert says(await Surfer(arena.url).get(path), 401, "An invitation works once")
    assert arena.admin_json("roster", "import", roster, "--invite", tmp_path / "third.csv")["invited"] == 1
    assert (await roster_of(arena))["001"].account.handle == "zed"


async def test_an_invitation_follows_its_student_and_never_their_id(arena):
    stays, leaves = await invited(arena, {"student_id": "a", "email": "a@example.edu"}, {"student_id": "b"})
    await import_rows(arena, {"student_id": "new", "email": "a@example.edu"}, override=True)
    await import_rows(arena, {"student_id": "new"}, {"student_id": "b", "name": "Another"}, override=True)
    surfer = Surfer(arena.url)
    assert (await surfer.get(leaves)).status == 401
    await surfer.get(stays)
    await choose_handle(surfer, "renumbered")
    assert (await roster_of(arena))["new"].account.handle == "renumbered"


async def test_someone_with_an_account_keeps_it_but_takes_no_second_row(arena):
    student = await arena.student(approved=False)
    first, second = await invited(arena, {"student_id": "x"}, {"student_id": "y"})
    surfer = await Surfer.signed_in(student)
    await surfer.get(first)
    assert (await surfer.post("/sign-up/join")).status == 303
    await surfer.get(second)
    assert says(await surfer.post("/sign-up/join"), 409, "another student's")
    await surfer.post("/sign-up/join", decline="")
    assert (await surfer.get("/sign-up")).headers["Location"] == "/submissions"
    assert [row.account.handle for row in (await roster_of(arena)).values()] == [student.handle, ""]


async def test_a_student_signs_in_a_second_device_by_a_short_lived_link(arena):
    student = await arena.student()
    laptop, phone = await Surfer.signed_in(student), Surfer(arena.url)
    link = re.search(r"/sign-in/\w+", (await laptop.post("/account/device")).text)[0]
    credentials = await stored.credentials(arena, student.handle)
    assert [each.lifetime for each in credentials if each.kind == "link"] == [timedelta(minutes=10)]
    await phone.get(link)
    await phone.post(link)
    assert await handle_of(phone) == await handle_of(laptop) == student.handle
    assert (await laptop.post(link)).status == 401
    assert (await student.post("/account/device")).status == 401  # a token is no session
