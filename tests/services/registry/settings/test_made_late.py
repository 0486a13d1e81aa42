"""Nothing that changes whose deadline holds makes an upload late, unless staff override the refusal."""

from datetime import UTC, datetime, timedelta

import pytest

from arena_common.net.rpc import open_channel
from arena_proto.v1.sign_in_pb2 import GitHubUser, LinkGitHubRequest
from arena_proto.v1.sign_in_pb2_grpc import SignInsStub
from tests.support.arena import one_line_error
from tests.support.data import edits
from tests.support.data.finals import passed_upload
from tests.support.site.web import Surfer
from tests.support.spare_arenas import empty_arena

OVERRIDE_BOX = 'name="override"'


def hours_ago(hours):
    return f"{datetime.now(UTC) - timedelta(hours=hours):%Y-%m-%d %H:%M} UTC"


@pytest.fixture(scope="module")
async def own_arena():
    async with empty_arena() as arena:
        arena.teacher = await arena.student(staff=True)
        arena.console = await Surfer.signed_in(arena.teacher)
        yield arena


@pytest.fixture
async def arena(own_arena):
    yield own_arena
    await edits.forget_terms(own_arena)
    await edits.forget_roster(own_arena)
    await edits.age_uploads(own_arena, timedelta(days=365))
    await own_arena.sql("DELETE FROM registry.choices")


async def uploader(arena, student=None):
    """A student with an upload that arrived ten hours ago."""
    student = student or await arena.student()
    student.upload_id = (await passed_upload(arena, student))["id"]
    await edits.age_uploads(arena, timedelta(hours=10), student.upload_id)
    return student


async def lateness(student):
    upload = await student.get(f"submissions/{student.upload_id}")
    return "late" if upload["late"] else upload["days_late"]


def named(student):
    return f"{student.handle}'s submission {student.upload_id} late"


async def staff(arena, path, **body):
    reply = await arena.teacher.post(f"staff/{path}", json=body)
    assert reply.status == 200, reply.text
    return reply


async def refusal(arena, path, **body):
    reply = await arena.teacher.post(f"staff/{path}", json=body)
    assert reply.status == 409, reply.text
    return reply["detail"]


async def in_section(arena, until, **row):
    """A roster of one row, `s1`, whose section has its own deadline."""
    await staff(arena, "roster", rows=[{"student": {"student_id": "s1", "section": "Lab", **row}}])
    await staff(arena, "sections", section="Lab", until=until)


@pytest.mark.parametrize(
    ("before", "change", "outcome"),
    [
        ({}, {"values": {"deadline": hours_ago(20)}}, "late"),
        ({"deadline": hours_ago(5)}, {"values": {"deadline": hours_ago(20)}}, "late"),
        ({"deadline": hours_ago(5), "late_days": "3"}, {"values": {"deadline": hours_ago(20)}}, 1),
        ({"deadline": hours_ago(20), "late_days": "3"}, {"values": {"deadline": hours_ago(40)}}, 2),
        ({"deadline": hours_ago(40), "late_days": "3"}, {"values": {"late_days": "1"}}, "late"),
        ({"deadline": hours_ago(20), "late_days": "3"}, {"reset": ["late_days"]}, "late"),
    ],
    ids=["first", "earlier", "into the late period", "a day later", "shorter period", "no period"],
)
async def test_a_setting_makes_an_upload_later_only_with_override(arena, before, change, outcome):
    student = await uploader(arena)
    await staff(arena, "settings", values=before, override=True)
    was = await lateness(student)
    assert named(student) in await refusal(arena, "settings", **change)
    assert await lateness(student) == was
    await staff(arena, "settings", **change, override=True)
    assert await lateness(student) == outcome


async def test_the_penalty_of_a_late_upload_rises_only_with_override(arena):
    student = await uploader(arena)
    await staff(arena, "settings", values={"late_days": "3", "late_penalty": "10"})
    await staff(arena, "settings", values={"deadline": hours_ago(20)}, override=True)
    assert f"{student.handle}'s submission" in await refusal(arena, "settings", values={"late_penalty": "11"})
    assert arena.admin_json("settings", "show")["late_penalty"] == 10
    await staff(arena, "settings", values={"late_penalty": "5"})
    assert (await staff(arena, "settings", values={"late_penalty": "11"}, override=True))[
        "late_penalty"
    ] == 11


@pytest.mark.parametrize(
    ("before", "change", "outcome"),
    [({"late_days": "3"}, {"deadline": hours_ago(5)}, 0), ({}, {"late_days": "3"}, 1)],
    ids=["a later deadline", "a first late period"],
)
async def test_a_higher_penalty_that_costs_nobody_needs_no_override(arena, before, change, outcome):
    student = await uploader(arena)
    await staff(arena, "settings", values={"deadline": hours_ago(20), **before}, override=True)
    await staff(arena, "settings", values={"late_penalty": "10", **change})
    assert await lateness(student) == outcome


async def test_a_deadline_that_costs_no_student_anything_needs_no_override(arena):
    student = await uploader(arena)
    await passed_upload(arena, arena.teacher)
    await staff(arena, "settings", values={"deadline": hours_ago(5)})
    await staff(arena, f"extensions/{student.handle}", until=hours_ago(4))
    await staff(arena, "settings", values={"deadline": hours_ago(20)})
    assert await lateness(student) == 0


async def test_a_deadline_does_not_silently_undo_going_back_to_an_earlier_upload(arena):
    student = await uploader(arena)
    first = student.upload_id
    await uploader(arena, student)
    assert (await student.post(f"submissions/{first}/activate")).status == 200
    refused = await refusal(arena, "settings", values={"deadline": hours_ago(5)})
    assert f"{student.handle}'s choice of submission {first} late" in refused
    assert (await student.get("final/entry"))["submission_id"] == first


async def test_the_settings_commands_and_form_can_override(arena):
    student = await uploader(arena)
    for command in (("set", f"deadline={hours_ago(20)}", "late_days=1"), ("reset", "late_days")):
        refused = one_line_error(arena.admin("settings", *command))
        assert (named(student) in refused, "--override" in refused) == (True, True)
        arena.admin_json("settings", *command, "--override")
    assert await lateness(student) == "late"

    arena.admin_json("settings", "reset", "deadline")
    form = {"was.deadline": "", "deadline": hours_ago(20)}
    assert OVERRIDE_BOX not in (await arena.console.get("/staff/settings")).text
    page = await arena.console.post("/staff/settings", **form)
    assert (page.status, OVERRIDE_BOX in page.text, await lateness(student)) == (409, True, 0)
    assert (await arena.console.post("/staff/settings", **form, override="yes")).status == 303
    assert await lateness(student) == "late"


@pytest.mark.parametrize("step", ["link", "unlink"])
@pytest.mark.parametrize("way", ["command", "console"])
async def test_linking_or_unlinking_makes_an_upload_late_only_with_override(arena, step, way):
    student = await uploader(arena)
    if step == "link":
        form = {"student": "s1", "handle": student.handle}
        await in_section(arena, hours_ago(20))
    else:
        form = {"student": "s1"}
        await in_section(arena, hours_ago(5), handle=student.handle)
        await staff(arena, "settings", values={"deadline": hours_ago(20)})

    if way == "command":
        assert named(student) in one_line_error(arena.admin("roster", step, *form.values()))
        assert await lateness(student) == 0
        arena.admin_json("roster", step, *form.values(), "--override")
    else:
        page = await arena.console.post(f"/staff/roster/{step}", **form)
        assert (page.status, page.text.count(OVERRIDE_BOX), await lateness(student)) == (409, 1, 0)
        assert all(f'value="{each}" selected' in page.text for each in form.values()) == (step == "link")
        assert (await arena.console.post(f"/staff/roster/{step}", **form, override="yes")).status == 303
    assert await lateness(student) == "late"


async def link_github(arena, student, login):
    user = GitHubUser(id=student.upload_id, login=login)
    async with open_channel(arena.settings, role="gateway", to="registry") as channel:
        await SignInsStub(channel).LinkGitHub(LinkGitHubRequest(actor=student.handle, user=user))


async def row(arena):
    [only] = (await arena.teacher.get("staff/roster"))["students"]
    return only


@pytest.mark.parametrize("cause", ["link GitHub", "unlink GitHub"])
async def test_an_automatic_link_that_would_make_an_upload_late_is_left_to_staff(arena, cause):
    student = await uploader(arena)
    await staff(arena, "settings", values={"deadline": hours_ago(8)})
    if cause == "link GitHub":
        await in_section(arena, hours_ago(20), github_login="octocat")
        await link_github(arena, student, "octocat")
    else:
        await link_github(arena, student, "someone-else")
        await in_section(arena, hours_ago(20), handle=student.handle, github_login="mistyped")
        await staff(arena, f"accounts/{student.handle}/unlink-github")
    waiting = await row(arena)
    assert (await lateness(student), waiting.get("account")) == (0, None)
    assert f"linking {student.handle} would have made an upload late" in waiting["problem"]

    links = [{"student": "s1", "handle": student.handle}]
    assert named(student) in await refusal(arena, "roster/link", links=links)
    await staff(arena, f"extensions/{student.handle}", until=hours_ago(5))
    await staff(arena, "roster/link", links=links)
    assert (await lateness(student), (await row(arena))["account"]["handle"]) == (0, student.handle)


async def test_an_automatic_link_that_costs_nothing_is_made(arena):
    student = await uploader(arena)
    await in_section(arena, hours_ago(5), github_login="in-time")
    await link_github(arena, student, "in-time")
    assert (await row(arena))["account"]["handle"] == student.handle


async def test_the_console_can_remove_an_extension_that_an_upload_needs(arena):
    student = await uploader(arena)
    await staff(arena, "settings", values={"deadline": hours_ago(20)}, override=True)
    await staff(arena, f"extensions/{student.handle}", until=hours_ago(5))
    path = f"/staff/class/{student.handle}/extension"
    page = await arena.console.post(path)
    assert (page.status, page.text.count(OVERRIDE_BOX), await lateness(student)) == (409, 1, 0)
    assert (await arena.console.post(path, override="yes")).status == 303
    assert await lateness(student) == "late"


async def test_a_row_that_an_erasure_leaves_in_no_doubt_gets_its_account_and_deadline(arena):
    student, namesake = await uploader(arena), await uploader(arena)
    for each in (student, namesake):
        await link_github(arena, each, "shared")
    await in_section(arena, hours_ago(5), github_login="shared")
    assert "have both been" in (await row(arena))["problem"]
    await staff(arena, f"accounts/{namesake.handle}/erase")
    assert (await row(arena))["account"]["handle"] == student.handle
    assert (await student.upload()).status == 409
