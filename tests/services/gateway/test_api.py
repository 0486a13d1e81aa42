import aiohttp
import pytest
from openapi_spec_validator import validate

from arena_gateway.api import ROUTES
from arena_gateway.backend import BUNDLES_AN_HOUR
from arena_gateway.web.calls import Access
from tests.support.arena import Caller

PRIVATE = [(route.method, route.path) for route in ROUTES if route.access is not Access.PUBLIC]
FOR_STAFF = [
    (route.method, route.path) for route in ROUTES if route.access in (Access.STAFF, Access.INSTRUCTOR)
]


def is_problem(reply, status):
    assert (reply.status, reply.headers["Content-Type"]) == (status, "application/problem+json"), reply.text
    return reply["status"] == status and reply["title"] and reply["detail"]


async def test_the_openapi_document_is_valid_and_has_the_promised_routes(still_arena):
    document = (await still_arena.visitor.get("openapi.json")).json
    validate(document)
    assert {(method, path) for path, methods in document["paths"].items() for method in methods} >= {
        ("post", "/submissions"),
        ("get", "/submissions/{id}"),
        ("post", "/submissions/{id}/runs"),
        ("get", "/rounds/{id}"),
        ("post", "/rounds/{id}/cancel"),
        ("get", "/quota"),
        ("get", "/leaderboard"),
        ("get", "/envs"),
    }


@pytest.mark.parametrize(("method", "path"), PRIVATE)
async def test_a_private_route_needs_a_known_token(still_arena, method, path):
    for caller in (still_arena.visitor, Caller(still_arena.url, token="unknown")):
        reply = await caller.request(method, path[1:].format(id=1, handle="someone"))
        assert is_problem(reply, 401)
        assert reply.headers["WWW-Authenticate"] == "Bearer"


@pytest.mark.parametrize(
    ("method", "path"), [route for route in PRIVATE if "{id}" in route[1] and route not in FOR_STAFF]
)
async def test_another_students_things_look_like_things_that_do_not_exist(still_arena, method, path):
    owner, submission = await still_arena.entrant()
    run = await owner.start_run(submission)
    other = await still_arena.student()
    for number in (run if "rounds" in path else submission["id"], 999_999_999, 10**30, "x"):
        body = {"step": "resign", "game_id": 1, "turns": 0, "text": "Mine."} if method == "POST" else None
        assert is_problem(await other.request(method, path[1:].format(id=number), json=body), 404)
    assert (await owner.get(f"rounds/{run}"))["status"] == "queued"


@pytest.mark.parametrize(("method", "path"), FOR_STAFF)
async def test_a_staff_route_refuses_a_student_before_it_looks_for_the_thing(still_arena, method, path):
    student = await still_arena.student()
    assert is_problem(await student.request(method, path[1:].format(id=999_999_999, handle="nobody")), 403)


async def test_a_students_lists_have_nothing_of_anothers(still_arena):
    owner, submission = await still_arena.entrant()
    run = await owner.start_run(submission)
    other = await still_arena.student()
    for name, own in (("submissions", submission["id"]), ("runs", run)):
        assert [each["id"] for each in (await owner.get(name))[name]] == [own]
        assert (await other.get(name))[name] == []


async def test_staff_can_read_a_students_submission_but_not_spend_their_runs(still_arena):
    _, submission = await still_arena.entrant()
    staff = await still_arena.student(staff=True)
    assert (await staff.get(f"submissions/{submission['id']}"))["status"] == "passed"
    assert is_problem(await staff.post(f"submissions/{submission['id']}/runs"), 403)


async def test_an_upload_that_is_not_a_form_with_a_file_is_told_how(still_arena):
    student = await still_arena.student()
    wrong_field = aiohttp.FormData()
    wrong_field.add_field("agent", b"pass", filename="agent.py")
    cut_off = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.py"\r\n\r\nclass Ag'
    for data, kind in (
        (b"class Agent: ...", None),
        (wrong_field, None),
        (b"nonsense", "multipart/form-data"),
        (cut_off, "multipart/form-data; boundary=x"),
    ):
        headers = {"Authorization": f"Bearer {student.token}"} | ({"Content-Type": kind} if kind else {})
        reply = await student.post("submissions", data=data, headers=headers)
        assert is_problem(reply, 400)
        assert "-F file=@" in reply["detail"]


async def test_a_file_name_as_people_have_them_is_kept(still_arena):
    reply = await (await still_arena.student()).upload(filename="mon agent é (2).py")
    assert (reply.status, reply["filename"]) == (201, "mon agent é (2).py")


async def test_a_wrong_method_names_the_right_one(still_arena):
    reply = await still_arena.visitor.post("leaderboard")
    assert is_problem(reply, 405)
    assert "GET" in reply.headers["Allow"]


async def test_the_bundle_is_limited_for_an_address_and_an_account_has_its_own_count(still_arena):
    student, proxied = await still_arena.student(), {"X-Forwarded-For": "192.0.2.30"}
    paths = ("final/bundle", "/final/bundle.zip")
    for number in range(BUNDLES_AN_HOUR):
        assert (await still_arena.visitor.get(paths[number % 2], headers=proxied)).status == 403
    for path in paths:
        refused = await still_arena.visitor.get(path, headers=proxied)
        assert (refused.status, "Retry-After" in refused.headers) == (429, True)
    signed = proxied | {"Authorization": f"Bearer {student.token}"}
    assert (await student.get(paths[0], headers=signed)).status == 403
