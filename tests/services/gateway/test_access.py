"""Every route and page, as each kind of person. The things asked for are the owner's."""

import re

import pytest

from arena_gateway.api import ROUTES
from arena_gateway.api.openapi import errors_of
from arena_gateway.api.routing import PREFIX
from arena_gateway.pages import PAGES
from arena_proto.v1.matches_pb2 import OpenOpponentRequest
from tests.support.agents import FIRST
from tests.support.arena import Caller, arena_without_worker, shorten
from tests.support.data.results import play_league
from tests.support.site.web import Surfer

PEOPLE = ("visitor", "unapproved", "other", "owner", "staff")
TABLE = """
GET    /                                       200 200 200 200 200
GET    /envs                                   200 200 200 200 200
GET    /final                                  200 200 200 200 200
POST   /final                                  401 403 409 409 409
GET    /docs                                   200 200 200 200 200
GET    /kit                                    401 403 200 200 200
GET    /kit/version                            200 200 200 200 200
GET    /leaderboard                            200 200 200 200 200
GET    /leaderboard.csv                        200 200 200 200 200
GET    /leaderboard/head-to-head               200 200 200 200 200
GET    /leaderboard/conditions                 200 200 200 200 200
GET    /leaderboard/rounds                     200 200 200 200 200
GET    /sign-in                                200 303 303 303 303
GET    /sign-in/{secret}                       200 200 200 200 200
POST   /sign-in/{secret}                       401 401 401 401 401
GET    /sign-up                                401 303 303 303 303
POST   /sign-up                                401 401 401 401 401
POST   /sign-out                               401 303 303 303 303
GET    /github/sign-in                         404 404 404 404 404
GET    /github/callback                        400 400 400 400 400
GET    /github/link                            401 403 403 403 403
GET    /account                                401 200 200 200 200
POST   /account                                401 403 200 200 200
POST   /account/tokens/{token}/revoke          401 404 404 303 404
GET    /submissions                            401 403 200 200 200
POST   /submissions                            401 403 303 303 303
GET    /submissions/{submission}               401 403 404 200 200
POST   /submissions/{submission}/acknowledge   401 403 404 303 404
POST   /submissions/{submission}/activate      401 403 404 303 404
POST   /submissions/{submission}/runs          401 403 404 303 403
POST   /submissions/{submission}/gauntlet      401 403 404 409 403
GET    /gauntlet                               200 200 200 200 200
GET    /play                                   200 200 200 200 200
POST   /play/mystery                           303 303 303 303 303
GET    /play/mystery/{secret}                  404 404 404 404 404
POST   /play/mystery/{secret}                  400 400 400 400 400
GET    /play/agents                            401 403 200 200 200
POST   /play/agents                            401 403 400 400 400
GET    /playoff                                200 200 200 200 200
GET    /matches/{friendly}                     404 404 404 200 200
POST   /matches/{friendly}                     401 403 404 303 403
GET    /staff/matches/{friendly}               401 403 403 403 200
POST   /staff/matches/{friendly}               401 403 403 403 409
GET    /runs                                   401 403 200 200 200
GET    /runs/{run}                             401 403 404 200 200
POST   /runs/{run}/cancel                      401 403 404 303 303
GET    /rounds/{run}/games                     404 404 404 403 200
GET    /games/{game}                           404 404 404 403 200
GET    /final/bundle.zip                       403 403 403 403 403
GET    /staff                                  401 403 403 403 200
POST   /staff/approve                          401 403 403 403 303
GET    /staff/review                           401 403 403 403 200
GET    /staff/review/{submission}              401 403 403 403 200
GET    /staff/review/{submission}/download     401 403 403 403 200
POST   /staff/review/{submission}/read         401 403 403 403 303
GET    /staff/copying                          401 403 403 403 200
GET    /staff/copying/{submission}             401 403 403 403 400
POST   /staff/copying/looks                    401 403 403 403 400
GET    /staff/rounds                           401 403 403 403 200
GET    /staff/rounds/{run}                     401 403 403 403 200
GET    /staff/rounds/{run}/stderr              401 403 403 403 400

GET    /api/v1/envs                                  200 200 200 200 200
GET    /api/v1/competition                           200 200 200 200 200
GET    /api/v1/final                                 200 200 200 200 200
GET    /api/v1/final/entry                           401 403 200 200 200
POST   /api/v1/final/entry                           401 403 409 409 409
GET    /api/v1/final/bundle                          403 403 403 403 403
GET    /api/v1/leaderboard                           200 200 200 200 200
GET    /api/v1/leaderboard.csv                       200 200 200 200 200
GET    /api/v1/leaderboard/head-to-head              200 200 200 200 200
GET    /api/v1/leaderboard/conditions                200 200 200 200 200
GET    /api/v1/leaderboard/rounds                    200 200 200 200 200
GET    /api/v1/me                                    401 200 200 200 200
GET    /api/v1/tokens                                401 200 200 200 200
POST   /api/v1/tokens                                401 403 201 201 201
DELETE /api/v1/tokens/{token}                        401 404 404 204 404
GET    /api/v1/submissions                           401 403 200 200 200
POST   /api/v1/submissions                           401 403 201 201 201
GET    /api/v1/submissions/{submission}              401 403 404 200 200
POST   /api/v1/submissions/{submission}/acknowledge  401 403 404 200 404
POST   /api/v1/submissions/{submission}/activate     401 403 404 200 404
POST   /api/v1/submissions/{submission}/runs         401 403 404 202 403
POST   /api/v1/submissions/{submission}/gauntlet     401 403 404 409 403
GET    /api/v1/gauntlet                              200 200 200 200 200
POST   /api/v1/mysteries                             201 201 201 201 201
GET    /api/v1/mysteries/{secret}                    404 404 404 404 404
POST   /api/v1/mysteries/{secret}                    400 400 400 400 400
GET    /api/v1/ratings                               200 200 200 200 200
GET    /api/v1/matches                               200 200 200 200 200
GET    /api/v1/matches/{friendly}                    404 404 404 200 200
POST   /api/v1/matches/{friendly}                    401 403 404 200 403
GET    /api/v1/matches/{friendly}/log                401 403 403 403 200
POST   /api/v1/matches/{friendly}/replays            401 403 403 403 409
GET    /api/v1/opponents                             401 403 200 200 200
POST   /api/v1/friendlies                            401 403 400 400 400
GET    /api/v1/quota                                 401 403 200 200 200
GET    /api/v1/runs                                  401 403 200 200 200
GET    /api/v1/runs/{run}                            401 403 404 200 200
GET    /api/v1/rounds/{run}                          401 403 404 200 200
POST   /api/v1/rounds/{run}/cancel                   401 403 404 200 200
GET    /api/v1/rounds/{run}/games                    404 404 404 403 200
GET    /api/v1/games/{game}                          404 404 404 403 200
"""
ROWS = {
    (method, path): dict(zip(PEOPLE, map(int, statuses), strict=True))
    for method, path, *statuses in map(str.split, filter(None, TABLE.splitlines()))
}
# Nobody can sign out twice, or have two tokens of one name.
ONLY_ONCE = {("POST", "/sign-out"), ("POST", "/account")}
# Enough for any form or body that the table expects to be understood.
FIELDS = {
    "name": "laptop",
    "handle": "someone",
    "step": "leave",
    "game_id": 0,
    "turns": 0,
    "game": 1,
    "reason": "why",
    "show_handle": True,
}
ADD_GAME = """
INSERT INTO scheduler.games (played_in, black, checkpoint, number, actions, black_discs, white_discs, winner,
                             ending, black_illegal, white_illegal, black_seconds, white_seconds)
SELECT min(id), $2, 0, 0, '{}', 2, 2, -1, 'out_of_time', 0, 0, 0, 0 FROM scheduler.heats WHERE round_id = $1
RETURNING id
"""


@pytest.fixture(scope="module")
async def arena(tmp_path_factory):
    async with arena_without_worker(tmp_path_factory.mktemp("access")) as arena:
        await shorten(arena, heats=2)
        entrant, _ = await arena.entrant()
        await play_league(arena)
        await arena.staff.friendlies.OpenOpponent(
            OpenOpponentRequest(actor="operator", handle=entrant.handle, names=["0"], time_control="1/1")
        )
        yield arena


async def new_owner(arena, path):
    """A student who has the things that the path names, and their ids."""
    ids = {"secret": "unknown"}
    if re.search("{(submission|run|game)}", path):
        owner, submission = await arena.entrant()
        ids["submission"] = submission["id"]
    else:
        owner = await arena.student()
    if re.search("{(run|game)}", path):
        ids["run"] = await owner.start_run(submission)
        [(ids["game"],)] = await arena.sql(ADD_GAME, ids["run"], owner.handle)
    if "{friendly}" in path:
        started = await owner.post("friendlies", json={"opponent_id": 1, "environment": "preset-0"})
        ids["friendly"] = started["match"]["id"]
    ids["token"] = (await owner.get("tokens"))["tokens"][0]["id"]
    return owner, ids


async def new_bystanders(arena):
    return {
        "visitor": Caller(arena.url),
        "unapproved": await arena.student(approved=False),
        "other": await arena.student(),
        "staff": await arena.student(staff=True),
    }


@pytest.fixture(scope="module")
async def bystanders(arena):
    return await new_bystanders(arena)


@pytest.fixture(scope="module")
async def owner_of_everything(arena):
    """Shared by the rows that only read."""
    return await new_owner(arena, "{game} {friendly}")


async def browser_of(person):
    if not person.handle:
        surfer = Surfer(person.url)
        await surfer.get("/sign-in/unknown")
        return surfer
    if not hasattr(person, "surfer"):
        person.surfer = await Surfer.signed_in(person)
    return person.surfer


async def ask(person, method, path):
    client = person if path.startswith(PREFIX) else await browser_of(person)
    if method == "POST" and path.endswith("/submissions"):
        return await client.upload(FIRST)
    if method == "POST" and client is not person:
        return await client.post(path, **FIELDS)
    return await client.request(method, path, json=FIELDS if method == "POST" else None)


def declared(path):
    return re.sub("{(submission|run|game|token|friendly)}", "{id}", path)


def test_the_table_has_every_route_and_page():
    served = [(route.method, PREFIX + route.path) for route in ROUTES]
    served += [(page.method, page.path) for page in PAGES]
    assert sorted((method, declared(path)) for method, path in ROWS) == sorted(served)


@pytest.mark.parametrize(("method", "path"), ROWS)
async def test_each_person_gets_what_the_table_says(arena, bystanders, owner_of_everything, method, path):
    people = await new_bystanders(arena) if (method, path) in ONLY_ONCE else bystanders
    owner, ids = owner_of_everything if method == "GET" else await new_owner(arena, path)
    seen = {}
    for who in PEOPLE:
        reply = await ask(owner if who == "owner" else people[who], method, path.format(**ids))
        seen[who] = reply.status
        if who in ("visitor", "unapproved", "other"):
            assert owner.handle not in reply.text
        if who == "unapproved" and reply.status == 403 and not re.search("github|bundle", path):
            assert "not approved" in reply.text
        if who == "owner" and method != "GET" and "{" in path:  # staff need a thing that is unchanged
            owner, ids = await new_owner(arena, path)
    assert seen == ROWS[method, path]
    for route in ROUTES:
        if (route.method, PREFIX + route.path) == (method, declared(path)):
            assert set(seen.values()) <= {route.status, *errors_of(route)}


@pytest.mark.parametrize("path", [page.path for page in PAGES if page.method == "POST"])
async def test_no_form_works_without_its_token_or_from_another_site(bystanders, path):
    surfer, other = [await browser_of(bystanders[who]) for who in ("staff", "other")]
    path = path.format(id=1, secret="unknown")
    for forgery in ({"csrf": ""}, {"csrf": other.csrf}, {"headers": {"Sec-Fetch-Site": "same-site"}}):
        assert (await surfer.post(path, **forgery)).status == 403


async def test_a_session_is_no_token_and_a_token_is_no_session(arena):
    student = await arena.student()
    assert (await (await Surfer.signed_in(student)).get(f"{PREFIX}/me")).status == 401
    assert (await student.get("/account")).status == 401
