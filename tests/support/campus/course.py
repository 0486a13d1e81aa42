"""Staff's and students' steps with a stand-in LMS, for tests that have no browser."""

import html
import re
from contextlib import asynccontextmanager

from arena_common.lms.addresses import CUSTOM_PARAMETERS
from arena_proto.v1.final_pb2 import StartFinalRequest
from arena_proto.v1.grades_pb2 import ReleaseGradesRequest
from arena_proto.v1.lti_pb2 import ConnectCourseRequest, SetPlatformRequest
from arena_proto.v1.people_pb2 import ImportRosterRequest
from arena_proto.v1.registry_pb2 import StaffRequest
from tests.support.campus.lms import lms_stand_in
from tests.support.data import edits
from tests.support.data.finals import mark_read
from tests.support.data.looks import look_at_matches
from tests.support.data.played_final import draw_small_final
from tests.support.data.results import finish_league
from tests.support.site.web import Surfer

OPERATOR = StaffRequest(actor="operator")


def says(reply, status, words):
    text = html.unescape(reply.text)
    assert (reply.status, words in text) == (status, True), re.findall(r'role="alert">(.*?)</p>', text, re.S)
    return True


async def launch_form(lms, surfer, person, **overrides):
    """What the LMS has the browser post."""
    opened = await surfer.request("POST", "/lti/login", data=lms.login_parameters(person, **overrides))
    start = await surfer.get(html.unescape(re.search(r'href="(/lti/start[^"]+)"', opened.text)[1]))
    return lms.answer(start.headers["Location"])


async def launch(lms, surfer, person, **overrides):
    form = await launch_form(lms, surfer, person, **overrides)
    return await surfer.request("POST", "/lti/enter", data=form)


async def choose_handle(surfer, handle):
    await surfer.get("/sign-up")
    reply = await surfer.post("/sign-up", handle=handle)
    assert reply.status == 303, reply.text
    await surfer.get("/account")  # for the session's form token
    return surfer


async def sign_up(lms, person, handle):
    surfer = Surfer(lms.tool_url)
    assert (await launch(lms, surfer, person)).headers["Location"].startswith("/sign-up")
    return await choose_handle(surfer, handle)


async def handle_of(surfer):
    found = re.search(r"Signed in as </span>([\w-]+)", (await surfer.get("/docs?doc=api")).text)
    return found and found[1]


async def register(arena, values):
    values = {name: value for name, value in values.items() if name != "deployment_id"}
    await arena.staff.lti.SetPlatform(SetPlatformRequest(actor="operator", **values))


async def connect(arena, lms):
    lms.custom, lms.teacher = dict(CUSTOM_PARAMETERS), lms.add("teacher")
    await register(arena, lms.values)
    offer = await launch(lms, Surfer(arena.url), lms.teacher)
    code = re.search(r"lti connect (\w+)", offer.text)[1]
    await arena.staff.lti.ConnectCourse(ConnectCourseRequest(actor="operator", code=code))


@asynccontextmanager
async def connected_course(arena, flavour):
    """On the way out the arena forgets it, and its roster."""
    async with lms_stand_in(flavour, arena.url) as lms:
        await connect(arena, lms)
        try:
            yield lms
        finally:
            await arena.staff.lti.RemovePlatform(OPERATOR)
            await edits.forget_roster(arena)


async def import_rows(arena, *rows, **options):
    numbered = [{"line": line, "student": row} for line, row in enumerate(rows, 2)]
    return await arena.staff.people.ImportRoster(
        ImportRosterRequest(actor="operator", rows=numbered, **options)
    )


async def roster_of(arena):
    return {each.student_id: each for each in (await arena.staff.people.GetRoster(OPERATOR)).students}


async def finish_final(arena, uploads, skills):
    for upload in uploads:
        await mark_read(arena, upload)
    await draw_small_final(arena)
    final = await arena.staff.final.StartFinal(StartFinalRequest(actor="operator"))
    await finish_league(arena, final.id, skills)
    await look_at_matches(arena)


async def release(arena):
    await arena.staff.grades.ReleaseGrades(ReleaseGradesRequest(actor="operator"))
