"""The roster comes from the course, and released grades go back to it."""

import asyncio
import json
import re
from contextlib import asynccontextmanager

import grpc
import pytest

from arena_common.errors import ArenaError
from arena_common.lms import sending
from arena_common.lms.members import read_class
from arena_common.lms.sending import Choices
from arena_proto.v1.grades_pb2 import AdjustGradeRequest, ExportGradesRequest
from arena_proto.v1.people_pb2 import ImportRosterRequest, UnlinkStudentRequest
from tests.support.arena import eventually, one_line_error
from tests.support.campus.canvas import Canvas
from tests.support.campus.course import (
    OPERATOR,
    connected_course,
    finish_final,
    import_rows,
    release,
    roster_of,
    says,
    sign_up,
)
from tests.support.campus.lms_services import SCOPES
from tests.support.campus.moodle import Moodle
from tests.support.spare_arenas import empty_arena

SKILLS = {"best": 1, "weak": 0.1}
COLUMN = "Othello Arena"


@pytest.fixture(scope="module")
async def arena():
    async with empty_arena() as arena:
        uploads = [(await arena.entrant(handle))[1] for handle in SKILLS]
        await finish_final(arena, uploads, SKILLS)
        await release(arena)
        yield arena


@asynccontextmanager
async def synced_course(arena, flavour, size):
    """The first two students played in the final."""
    async with connected_course(arena, flavour) as lms:
        lms.students, lms.retry_after = [lms.add() for _ in range(size)], "0"
        played = zip(lms.students, SKILLS, strict=False)
        rows = ({"student_id": each.sis_id, "email": each.email, "handle": handle} for each, handle in played)
        await import_rows(arena, *rows)
        await sync(arena)
        await arena.sql("DELETE FROM scheduler.adjustments")
        yield lms


async def sync(arena, **options):
    rows = await read_class(arena.staff, "operator")
    return await arena.staff.people.ImportRoster(ImportRosterRequest(actor="operator", rows=rows, **options))


async def send(arena, **choices):
    """How many the LMS took, and the report."""
    begun = await sending.begin(arena.staff, "operator", Choices(**choices))
    return await begun.run(), await sending.report(arena.staff, "operator")


async def admin(arena, *arguments):
    """In a thread, since the command calls the stand-in, which this thread serves."""
    return await asyncio.to_thread(arena.admin, *arguments)


async def adjust(arena, handle, score):
    request = AdjustGradeRequest(actor="operator", handle=handle, score=score, reason="An appeal.")
    await arena.staff.grades.AdjustGrade(request)


def scores(lms, column=COLUMN):
    return [lms.gradebook.get((column, each.user_id)) for each in lms.students]


@pytest.mark.parametrize(
    ("flavour", "status", "size"),
    [
        (Canvas, 403, 8),
        (Moodle, 429, 8),
        pytest.param(Canvas, 429, 300, marks=pytest.mark.long),
        pytest.param(Moodle, 429, 300, marks=pytest.mark.long),
    ],
)
async def test_a_class_arrives_whole_through_paging_throttling_and_an_outage(arena, flavour, status, size):
    async with synced_course(arena, flavour, 2) as lms:
        lms.MEMBERS_A_PAGE = 3 if size < 50 else 50
        lms.students += [lms.add() for _ in range(size - 2)]
        lms.throttle_every, lms.throttle_status, lms.down_after_scores = 4, status, size // 2
        assert f"Students: {size}, of whom 2 linked" in (await admin(arena, "roster", "sync")).stdout

        stopped = await admin(arena, "grades", "send", "--json")
        assert stopped.returncode == 1
        assert f"is down (status 503); try again later. The gradebook lacks {size // 2}" in stopped.stderr
        results = [each["result"] for each in json.loads(stopped.stdout)["results"]]
        assert results == ["sent"] * (size // 2) + ["waiting"] * (size // 2)

        lms.down_after_scores = None
        lms.expire_tokens()
        assert (
            f"has {size} of {size} grades, {size // 2} of them new"
            in (await admin(arena, "grades", "send")).stdout
        )
        exported = await arena.staff.grades.ExportGrades(
            ExportGradesRequest(actor="operator", format=flavour.FAMILY)
        )
        rows = [line.split(",") for line in exported.content.splitlines()[-size:]]
        assert scores(lms) == pytest.approx([float(row[-1 if flavour is Canvas else -2]) for row in rows])
        assert scores(lms)[0] > scores(lms)[1] > scores(lms)[2] == 0

        posts = len(lms.score_posts)
        assert (await send(arena))[0] == 0
        assert (len(lms.score_posts), len(lms.line_items), lms.most_in_flight) == (posts, 1, 1)


async def test_an_adjustment_is_sent_within_the_same_second_and_a_lost_reply_loses_nothing(arena):
    async with synced_course(arena, Moodle, 3) as moodle:
        await send(arena, raw=True)
        for score in ("50", "61.5"):
            await adjust(arena, "weak", score)
            assert (await send(arena))[0] == 1
            assert scores(moodle)[1] == float(score)  # still raw
        await adjust(arena, "weak", "99")
        moodle.replies_to_drop = 3
        assert "can't be reached" in (await send(arena))[1].problem
        assert scores(moodle)[1] == 99
        await adjust(arena, "weak", "61.5")
        moodle.replies_to_drop = 1
        assert (await send(arena))[0] == 1
        assert scores(moodle)[1] == 61.5
        assert (await send(arena, again=True))[0] == 3
        assert (await send(arena, scale="A 90, B 80, C 70, D 60, F 0"))[1].results[1].score == "84.33"


async def test_each_student_has_a_result_and_one_refusal_stops_no_other(arena):
    async with synced_course(arena, Canvas, 3) as canvas:
        canvas.students[1].role = "observer"
        await arena.sql("UPDATE registry.roster SET lti_id = '' WHERE position = 2")
        _, report = await send(arena)
        assert [each.result for each in report.results] == ["sent", "refused", "not in the course"]
        assert "status 422" in report.results[1].reason
        assert "not a student" in report.results[1].reason
        canvas.students[1].role = "student"
        await sync(arena)
        assert (await send(arena))[0] == 2


async def test_a_column_is_never_guessed(arena):
    async with synced_course(arena, Canvas, 2) as canvas:
        for number in range(11):
            canvas.add_line_item(f"Week {number}")
        final = canvas.add_line_item("The final", maximum=20)
        with pytest.raises(ArenaError, match=r'unclear which column.*"The final"'):
            await send(arena)
        assert canvas.score_posts == []
        _, report = await send(arena, column="the FINAL")
        assert scores(canvas, "The final") == pytest.approx(
            [float(each.score) / 5 for each in report.results]
        )
        assert (await send(arena))[1].column == "The final"
        del canvas.line_items[final]
        with pytest.raises(ArenaError, match="unclear which column"):
            await send(arena)


async def test_nothing_is_sent_unreleased_unsettled_twice_at_once_or_without_the_service(arena):
    async with synced_course(arena, Moodle, 2) as moodle:
        await arena.staff.grades.WithholdGrades(OPERATOR)
        assert "Only released grades" in one_line_error(await admin(arena, "grades", "send"))
        await release(arena)
        await arena.staff.people.UnlinkStudent(
            UnlinkStudentRequest(actor="operator", student=moodle.students[1].email)
        )
        with pytest.raises(grpc.aio.AioRpcError, match=r"(?s)Nothing was sent.*weak"):
            await send(arena)
        assert (moodle.score_posts, moodle.line_items) == ([], {})

        slow = await sending.begin(arena.staff, "operator", Choices(allow_missing=["weak"]))
        with pytest.raises(grpc.aio.AioRpcError, match="being sent already"):
            await send(arena)
        await arena.sql("UPDATE registry.lti_setup SET sending_until = now()")
        assert (await send(arena))[0] == 2
        with pytest.raises(grpc.aio.AioRpcError, match="has taken over"):
            await slow.run()

        moodle.scopes.remove(SCOPES["scores"])
        with pytest.raises(ArenaError, match="does not let the arena use score"):
            await send(arena)


async def test_a_sync_has_the_guards_of_a_file_and_takes_only_students(arena):
    async with synced_course(arena, Canvas, 3) as canvas:
        canvas.lists_inactive = True
        for role in ("ta", "observer", "test_student"):
            canvas.add(role)
        canvas.students[0].status = "Inactive"
        assert "has uploads as best" in one_line_error(await admin(arena, "roster", "sync"))
        assert "dry run" in (await admin(arena, "roster", "sync", "--dry-run")).stdout
        assert len(await roster_of(arena)) == 3
        await sync(arena, override=True)
        assert list(await roster_of(arena)) == [each.sis_id for each in canvas.students[1:]]

        canvas.privacy = "anonymous"
        report = await sync(arena)
        assert (report.added, report.removed, report.changed) == ([], [], [])


async def test_a_sync_hands_no_account_over_on_what_can_be_typed(arena):
    async with connected_course(arena, Moodle) as moodle:
        await import_rows(arena, {"student_id": "007", "email": "ada@example.edu", "handle": "best"})
        moodle.add(sis_id=None, email="ada@example.edu")
        await sign_up(moodle, moodle.add("ta"), "listed-as-a-learner")
        report = await sync(arena, dry_run=True)
        assert len(report.roster.students) == 1
        assert "would get the account best, on details" in report.objections[0]
        moodle.people[1].sis_id, moodle.people[1].email = "007", "eve@example.edu"
        assert "on details that they could have typed" in (await sync(arena, dry_run=True)).objections[0]
        moodle.people[1].email = "ada@example.edu"
        assert (await sync(arena, dry_run=True)).objections == []


async def test_no_zero_is_sent_for_a_student_whose_entry_is_under_another_row(arena):
    async with connected_course(arena, Moodle) as moodle:
        ada = moodle.add()
        await import_rows(
            arena, {"student_id": ada.sis_id, "handle": "best"}, {"student_id": "w", "handle": "weak"}
        )
        await sign_up(moodle, ada, "second-account")
        _, report = await send(arena)
        assert [each.result for each in report.results] == ["not in the course"] * 2 + ["held"]
        assert ada.sis_id in report.results[2].reason
        assert moodle.score_posts == []


async def test_the_console_syncs_by_a_preview_and_sends(arena):
    async with synced_course(arena, Canvas, 2) as canvas:
        console = await sign_up(canvas, canvas.teacher, "teacher")
        canvas.students.append(canvas.add(name="=Late <Add>"))
        preview = await console.post("/staff/roster/sync")
        assert "=Late &lt;Add&gt;" in preview.text
        assert len(await roster_of(arena)) == 2
        await console.post(
            "/staff/roster", previewed=re.search(r'"previewed" value="(.*?)"', preview.text)[1]
        )
        assert says(await console.get("/staff/grades/gradebook"), 200, "has 0 of 3 grades")
        assert says(await console.post("/staff/grades/gradebook", scale="A 1"), 400, "end the scale at 0")
        assert (await console.post("/staff/grades/gradebook")).status == 303

        async def is_done():
            return "has 3 of 3 grades" in (await console.get("/staff/grades/gradebook")).text

        await eventually(is_done)
        assert None not in scores(canvas)
