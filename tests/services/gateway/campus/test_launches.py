"""Who gets in from the course, and as whom."""

import json
import re
import time
from urllib.parse import urlencode, urlsplit

import pytest

from arena_common.lms.roles import role_of
from arena_proto.v1.people_pb2 import SetStaffRequest, StatusRequest, UnlinkStudentRequest
from arena_proto.v1.registry_pb2 import AccountRequest
from tests.support.arena import Caller, one_line_error
from tests.support.campus.canvas import OTHER_CLIENT, OTHER_DEPLOYMENT, Canvas
from tests.support.campus.course import (
    OPERATOR,
    choose_handle,
    connect,
    connected_course,
    handle_of,
    import_rows,
    launch,
    launch_form,
    register,
    roster_of,
    says,
    sign_up,
)
from tests.support.campus.keys import unpublished_key
from tests.support.campus.lms import VOCABULARY, lms_stand_in
from tests.support.campus.moodle import Moodle
from tests.support.data.dumps import whole_database
from tests.support.site.web import Surfer
from tests.support.spare_arenas import empty_arena


@pytest.fixture(scope="module")
async def arena():
    async with empty_arena() as arena:
        yield arena


@pytest.fixture
async def canvas(arena):
    async with connected_course(arena, Canvas) as lms:
        yield lms


@pytest.fixture
def surfer(arena):
    return Surfer(arena.url)


async def account(arena, handle):
    return (await arena.accounts())[handle]


async def test_a_student_chooses_a_handle_and_is_approved_and_linked(arena, canvas, surfer):
    ada = canvas.add(name="Ada <b>Lovelace", login="alovelace", teaches_elsewhere=True)
    await launch(canvas, surfer, ada)
    page = (await surfer.get("/sign-up")).text
    assert 'name="handle" value=""' in page
    assert "Ada &lt;b&gt;Lovelace" in page
    await choose_handle(surfer, "engine")
    row = (await roster_of(arena))[ada.sis_id]
    assert (row.account.handle, row.account.status, row.account.role) == ("engine", "approved", "student")
    assert (row.name, row.username, row.canvas_id) == (ada.name, "alovelace", str(ada.canvas_id))

    canvas.keys.rotate()
    other_device = Surfer(arena.url)
    assert (await launch(canvas, other_device, ada)).headers["Location"] == "/"
    assert await handle_of(other_device) == "engine"
    assert "from your course" in (await Surfer(arena.url).get("/sign-in")).text


async def test_a_launch_that_is_not_the_courses_own_is_refused_with_its_reason(arena, canvas, surfer):
    ada = canvas.add()
    await sign_up(canvas, ada, "refused")
    for overrides, words in [
        ({"exp": int(time.time()) - 300}, "has expired"),
        ({"exp": None}, "has expired"),
        ({"iat": int(time.time()) + 3000}, "dated in the future"),
        ({"key": unpublished_key()}, "not signed with a key of your campus"),
        ({"header": {"kid": "unknown"}}, "not signed with a key of your campus"),
        ({"iss": "https://elsewhere.example"}, "not registered with"),
        ({"aud": OTHER_CLIENT}, "meant for another application"),
        ({"aud": [canvas.client_id, OTHER_CLIENT], "azp": OTHER_CLIENT}, "meant for another application"),
        ({"sub": None}, "does not say who you are"),
        ({"deployment_id": OTHER_DEPLOYMENT}, "belongs to another course"),
        ({"context": {"id": "other", "title": "Botany"}}, 'another course than "Botany"'),
        ({"context": None}, "not inside a course"),
        ({"roles": [f"{VOCABULARY}institution/person#Instructor"]}, "Only the course's students"),
    ]:
        assert says(await launch(canvas, surfer, ada, **overrides), 403, words)
    assert says(await launch(canvas, surfer, ada, message_type="LtiDeepLinkingRequest"), 400, "plain link")
    form = await launch_form(canvas, surfer, ada)
    for token in ("", "a.b.c", "eyJhbGciOiJub25lIn0." + form["id_token"].split(".")[1] + "."):
        reply = await surfer.request(
            "POST", "/lti/enter", data=await launch_form(canvas, surfer, ada) | {"id_token": token}
        )
        assert says(reply, 403, "not signed")
    assert await handle_of(surfer) is None


async def test_a_launch_works_once_and_only_in_the_browser_that_began_it(arena, canvas, surfer):
    ada, thief = canvas.add(), Surfer(arena.url)
    await sign_up(canvas, ada, "replayed")
    form, cookies = await launch_form(canvas, surfer, ada), dict(surfer.cookies)
    assert says(await thief.request("POST", "/lti/enter", data=form), 400, "another tab or browser")
    own_state = (await launch_form(canvas, thief, canvas.add()))["state"]
    assert says(await thief.request("POST", "/lti/enter", data=form | {"state": own_state}), 403, "elsewhere")
    assert (await surfer.request("POST", "/lti/enter", data=form)).status == 303
    thief.cookies = cookies
    assert says(await thief.request("POST", "/lti/enter", data=form), 403, "used already")
    assert await handle_of(thief) is None


async def test_only_pages_with_no_session_may_be_framed(canvas):
    surfer = await sign_up(canvas, canvas.add(), "framed")
    given = canvas.login_parameters(canvas.teacher)
    for reply in (
        await surfer.get(f"/lti/login?{urlencode(given)}"),
        refused := await surfer.get(f"/lti/login?{urlencode(given | {'client_id': OTHER_CLIENT})}"),
    ):
        assert "frame-ancestors" not in reply.headers["Content-Security-Policy"]
        assert "framed" not in reply.text
    assert says(refused, 403, "another client id")
    assert "frame-ancestors 'none'" in (await surfer.post("/lti/enter")).headers["Content-Security-Policy"]


async def test_the_courses_roles_become_ours_and_a_role_given_here_stays(arena, canvas, surfer):
    people = {role: canvas.add(role) for role in ("teacher", "ta", "test_student", "student")}
    for role, person in people.items():
        await sign_up(canvas, person, f"a-{role}")
    roles = [(await account(arena, f"a-{role}")).role for role in people]
    assert roles == ["instructor", "assistant", "student", "student"]
    assert [row.account.handle for row in (await roster_of(arena)).values()] == ["a-student"]
    for role in ("observer", "designer", "admin"):
        assert says(await launch(canvas, surfer, canvas.add(role)), 403, "Only the course's")

    people["ta"].role = "student"
    await arena.staff.people.SetStaff(
        SetStaffRequest(actor="operator", handles=["a-teacher"], staff=True, assistant=True)
    )
    await arena.staff.people.SetStatus(
        StatusRequest(actor="operator", handles=["a-student"], status="suspended")
    )
    for person in people.values():
        await launch(canvas, surfer, person)
    assert [(await account(arena, f"a-{role}")).role for role in ("teacher", "ta")] == [
        "assistant",
        "student",
    ]
    assert (await account(arena, "a-student")).status == "suspended"


async def test_moodles_other_teachers_are_assistants_until_staff_promote_them(arena, surfer):
    async with connected_course(arena, Moodle) as moodle:
        people = {
            "connected": moodle.teacher,
            "non-editing": moodle.add("ta"),
            "second": moodle.add("teacher"),
        }
        for handle, person in people.items():
            await sign_up(moodle, person, handle)
        await arena.staff.people.SetStaff(SetStaffRequest(actor="operator", handles=["second"], staff=True))
        for person in people.values():
            await launch(moodle, surfer, person)
        roles = [(await account(arena, handle)).role for handle in people]
        assert roles == ["instructor", "assistant", "instructor"]


@pytest.mark.parametrize(
    ("roles", "ours"),
    [
        (["Learner"], "student"),
        (["Instructor", "Learner"], "instructor"),
        (
            [f"{VOCABULARY}membership#Learner", f"{VOCABULARY}membership/Instructor#TeachingAssistant"],
            "assistant",
        ),
        ([f"{VOCABULARY}system/person#Administrator", f"{VOCABULARY}institution/person#Student"], None),
    ],
)
def test_roles(roles, ours):
    assert role_of(roles) == ours


async def test_a_vouched_id_leads_to_the_account_that_the_student_has(arena, canvas, surfer):
    ada, bo, old, helper = canvas.add(), canvas.add(sis_id=None), await arena.student(), await arena.student()
    await import_rows(
        arena,
        {"student_id": ada.sis_id, "handle": old.handle},
        {"student_id": "bo", "canvas_id": str(bo.canvas_id), "handle": helper.handle},
    )
    await launch(canvas, surfer, ada)
    assert await handle_of(surfer) == old.handle
    assert (await roster_of(arena))[ada.sis_id].lti_id == ada.user_id
    twin = canvas.add(sis_id=ada.sis_id)
    assert (await launch(canvas, Surfer(arena.url), twin)).headers["Location"].startswith("/sign-up")

    await arena.staff.people.SetStaff(SetStaffRequest(actor="operator", handles=[helper.handle], staff=True))
    assert (await launch(canvas, Surfer(arena.url), bo)).headers["Location"].startswith("/sign-up")


async def test_what_a_user_can_type_joins_no_accounts_but_signing_in_to_both_does(arena, surfer):
    async with connected_course(arena, Moodle) as moodle:
        old = await arena.student()
        await import_rows(arena, {"student_id": "007", "email": "ada@example.edu", "handle": old.handle})
        await sign_up(moodle, moodle.add(sis_id="007", email="ada@example.edu"), "impostor")
        assert [row.account.handle for row in (await roster_of(arena)).values()] == [old.handle, "impostor"]
        assert not (await roster_of(arena))["007"].lti_id
        await arena.sql("DELETE FROM registry.roster WHERE account = 'impostor'")

        await launch(moodle, surfer, ada := moodle.add(sis_id="007", email="ada@example.edu"))
        assert "seem to have an account" in (await surfer.get("/sign-up")).text
        link = urlsplit(old.sign_in_url).path
        assert (await surfer.post(link)).headers["Location"] == "/sign-up"
        assert f"Keep using {old.handle}" in (await surfer.get("/sign-up")).text
        assert (await surfer.post("/sign-up/join")).status == 303
        await launch(moodle, again := Surfer(arena.url), ada)
        assert await handle_of(again) == old.handle
        assert (await roster_of(arena))["007"].lti_id == ada.user_id

        await launch(moodle, again, moodle.add())  # the next person at the same computer
        await again.get("/sign-up")
        assert says(await again.post("/sign-up/join"), 409, "belongs to another user")


async def test_a_files_row_with_no_account_is_taken_and_staffs_unlinking_lasts(arena, surfer):
    async with connected_course(arena, Moodle) as moodle:
        ada = moodle.add()
        await import_rows(arena, {"student_id": ada.sis_id, "email": ada.email, "section": "B"})
        await sign_up(moodle, ada, "from-a-file")
        [row] = (await roster_of(arena)).values()
        assert (row.section, row.account.handle) == ("B", "from-a-file")
        await import_rows(arena, {"student_id": ada.sis_id, "name": "Renamed"})
        assert (await roster_of(arena))[ada.sis_id].lti_id == ada.user_id

        await arena.staff.people.UnlinkStudent(UnlinkStudentRequest(actor="operator", student=ada.sis_id))
        await launch(moodle, surfer, ada)
        assert [row.account.handle for row in (await roster_of(arena)).values()] == [""]
        assert arena.admin_json("accounts", "unlink-campus", "from-a-file")["campus_ways"] == []
        assert await handle_of(surfer) is None
        assert (await launch(moodle, surfer, ada)).headers["Location"].startswith("/sign-up")


async def test_a_student_view_is_no_way_into_a_staff_account(arena, canvas):
    surfer = await Surfer.signed_in(await arena.student(staff=True))
    for role in ("test_student", "student"):
        await launch(canvas, surfer, canvas.add(role))
        assert says(await surfer.post("/sign-up/join"), 409, "must not get into")


async def test_a_teacher_who_tries_the_students_role_leaves_the_roster_again(arena, surfer):
    async with connected_course(arena, Moodle) as moodle:
        await sign_up(moodle, moodle.teacher, "switches")
        for moodle.teacher.role, rows in (("student", 1), ("teacher", 0)):
            await launch(moodle, surfer, moodle.teacher)
            assert len(await roster_of(arena)) == rows


async def test_the_same_number_at_another_lms_is_another_person(arena, surfer):
    async with connected_course(arena, Moodle) as first, lms_stand_in(Moodle, arena.url) as second:
        await sign_up(first, first.add(user_id="5", sis_id=None), "at-the-first")
        await arena.staff.lti.RemovePlatform(OPERATOR)
        await connect(arena, second)
        reply = await launch(second, surfer, second.add(user_id="5", sis_id=None))
        assert reply.headers["Location"].startswith("/sign-up")


async def test_no_course_gets_in_until_an_instructor_here_connects_it(arena, surfer):
    async with lms_stand_in(Canvas, arena.url) as canvas:
        assert says(await surfer.get("/lti/login?iss=x&login_hint=y"), 404, "No LMS is registered")
        values = [f"--{name.replace('_', '-')}={value}" for name, value in canvas.values.items()]
        values = [each for each in values if "deployment" not in each]
        assert "https://" in one_line_error(
            arena.admin("lti", "set", *values, "--jwks-url=http://lms.example"), 2
        )
        assert "open the arena from the course" in arena.admin("lti", "set", *values).stdout
        assert says(await launch(canvas, surfer, canvas.add()), 403, "not connected to a course yet")
        teacher = canvas.add("teacher")
        offers = [await launch(canvas, surfer, teacher, context={"id": name, "title": name}) for name in "AB"]
        first, second = (re.search(r"lti connect (\w+)", each.text)[1] for each in offers)
        assert await handle_of(surfer) is None
        assert "Connected to A" in arena.admin("lti", "connect", first).stdout
        assert "lti remove" in one_line_error(arena.admin("lti", "connect", second))
        assert "lti remove" in one_line_error(arena.admin("lti", "set", *values, "--client-id=other"))
        assert f"{arena.url}/lti/jwks" in arena.admin("lti", "show").stdout
        assert "No LMS is registered" in arena.admin("lti", "remove", "--yes").stdout
        await register(arena, canvas.values)
        assert "not known" in one_line_error(arena.admin("lti", "connect", second))
        await arena.staff.lti.RemovePlatform(OPERATOR)


@pytest.mark.parametrize("flavour", [Canvas, Moodle])
async def test_dynamic_registration_takes_a_one_time_address(arena, surfer, flavour):
    async with lms_stand_in(flavour) as lms:
        query = urlencode(lms.registration_parameters())
        assert says(await surfer.get(f"/lti/register/guess?{query}"), 403, "has been used or has expired")
        assert lms.registration is None
        path = urlsplit((await arena.staff.lti.BeginRegistration(OPERATOR)).url).path
        assert says(await surfer.get(path), 400, "paste it where the LMS")
        assert says(await surfer.get(f"{path}?{query}"), 200, "is registered")
        assert (await surfer.get(f"{path}?{query}")).status == 403
        assert (await arena.staff.lti.GetLtiSetup(OPERATOR)).platform.client_id == lms.client_id
        assert (lms.privacy, len(lms.scopes) >= 4) == ("public", True)
        assert says(await launch(lms, surfer, lms.add("teacher")), 200, "Connect this course?")
        await arena.staff.lti.RemovePlatform(OPERATOR)


async def test_the_key_set_has_no_private_half(arena):
    [key] = (await Caller(arena.url).get("/lti/jwks"))["keys"]
    assert key.keys() == {"kty", "n", "e", "kid", "alg", "use"}
    assert (await Caller(arena.url).get("/lti/jwks"))["keys"] == [key]


async def test_a_student_can_download_and_lose_all_that_the_course_told(arena, canvas):
    ada = canvas.add(name="Augusta King", login="aking", sis_id=None)
    await launch(canvas, Surfer(arena.url), ada)  # a ticket that is never used
    await sign_up(canvas, ada, "to-be-erased")
    await arena.sql(
        "INSERT INTO registry.lti_deliveries VALUES ('column', $1, '50', '', now(), true, '')", ada.user_id
    )
    [(subjects,)] = await arena.sql("SELECT json_agg(subject) FROM registry.campus_users")
    assert ada.user_id in json.loads(subjects)
    await arena.staff.identities.Erase(AccountRequest(actor="operator", handle="to-be-erased"))
    stored = await whole_database(arena)
    assert [each for each in (ada.user_id, ada.name, "aking") if each in stored] == []
