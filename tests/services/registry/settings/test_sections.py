"""Sections' deadlines and the late period."""

from datetime import UTC, datetime, timedelta

import pytest

from arena_proto.v1.final_pb2 import DrawFinalRequest
from tests.support.agents import FIRST
from tests.support.arena import one_line_error
from tests.support.data.finals import passed_upload
from tests.support.site.web import Surfer
from tests.support.spare_arenas import empty_arena


def hours_from_now(hours):
    return f"{datetime.now(UTC) + timedelta(hours=hours):%Y-%m-%d %H:%M} UTC"


@pytest.fixture(scope="module")
async def arena():
    async with empty_arena() as arena:
        arena.teacher, rows = await arena.student(staff=True), []
        for handle, section in (("early", "Monday"), ("later", "Friday"), ("usual", "")):
            setattr(arena, handle, await arena.student(handle))
            rows.append({"student": {"student_id": handle, "handle": handle, "section": section}})
        await arena.teacher.post("staff/roster", json={"rows": rows})
        await arena.staff.final.DrawFinal(DrawFinalRequest(actor="operator"), timeout=150)
        yield arena


async def change(arena, *, override=False, **values):
    reply = await arena.teacher.post("staff/settings", json={"values": values, "override": override})
    assert reply.status == 200, reply.text


async def uploads(arena):
    return [(await getattr(arena, handle).upload(FIRST)).status for handle in ("early", "later", "usual")]


async def test_a_section_has_its_own_deadline_and_the_final_waits_for_the_last(arena):
    assert "it has Friday; Monday" in one_line_error(
        arena.admin("settings", "section", "Mon", hours_from_now(1))
    )
    assert arena.admin("settings", "section", "monday", hours_from_now(-30)).returncode == 0
    assert await uploads(arena) == [409, 201, 201]
    await change(arena, deadline=hours_from_now(-1), override=True)
    await arena.teacher.post("staff/sections", json={"section": "Friday", "until": hours_from_now(5)})
    assert await uploads(arena) == [409, 201, 409]
    assert "(section Friday)" in (await arena.teacher.post("staff/final/start"))["detail"]
    assert (
        "section&#39;s deadline is" in (await (await Surfer.signed_in(arena.later)).get("/submissions")).text
    )
    too_early = await arena.teacher.post("staff/extensions/later", json={"until": hours_from_now(2)})
    assert "their section's deadline" in too_early["detail"]
    refused = await arena.teacher.post("staff/sections", json={"section": "Friday"})
    assert "later's submission" in refused["detail"]
    moved = [{"student": {"student_id": each, "section": "Monday"}} for each in ("early", "later", "usual")]
    assert "later's submission" in (await arena.teacher.post("staff/roster", json={"rows": moved}))["detail"]
    preview = await arena.teacher.post("staff/roster", json={"rows": moved, "dry_run": True})
    assert ("change of section" in preview["objections"][0], await uploads(arena)) == (True, [409, 201, 409])
    await arena.teacher.post("staff/sections", json={"section": "Friday", "override": True})
    assert await uploads(arena) == [409, 409, 409]


async def test_the_late_period_runs_from_each_students_deadline(arena):
    await change(arena, late_days="1", late_penalty="10")
    assert "The late period ended" in (await arena.early.upload(FIRST))["detail"]
    upload, page = await passed_upload(arena, arena.usual), await Surfer.signed_in(arena.usual)
    assert (upload["late"], upload["days_late"]) == (False, 1)
    assert (await arena.usual.get("final/entry"))["submission_id"] == upload["id"]
    assert "costs 10 of" in (await page.get(f"/submissions/{upload['id']}")).text
    assert "in the late period" in (await arena.teacher.post("staff/final/start"))["detail"]
    await change(arena, late_days="2")
    assert (await arena.early.upload(FIRST))["days_late"] == 2


async def test_the_finals_start_ends_the_late_period(arena):
    assert (await arena.teacher.post("staff/final/start", json={"override": True})).status == 200
    assert await uploads(arena) == [409, 409, 409]
    reopened = await arena.teacher.post(
        "staff/sections", json={"section": "Friday", "until": hours_from_now(5)}
    )
    assert "would not reopen" in reopened["detail"]
