"""Every route and page, as each kind of person. The things asked for are the owner's.

access.txt has a status for each of PEOPLE. For staff, a 400, 404 or 409 means that they got in.
"""

import re
from pathlib import Path
from urllib.parse import quote

import pytest

from arena_gateway.api import ROUTES
from arena_gateway.api.openapi import errors_of
from arena_gateway.api.routing import PREFIX
from arena_gateway.pages import PAGES
from arena_proto.v1.matches_pb2 import OpenOpponentRequest
from arena_scheduler.results.actions import pack_actions
from tests.support.agents import FIRST
from tests.support.arena import Caller, shorten
from tests.support.data.results import play_league
from tests.support.site.web import Surfer
from tests.support.spare_arenas import empty_arena

PEOPLE = ("visitor", "unapproved", "other", "owner", "assistant", "staff")
TABLE = Path(__file__).with_name("access.txt").read_text()
ROWS = {
    (method, path): dict(zip(PEOPLE, map(int, statuses), strict=True))
    for method, path, *statuses in map(str.split, filter(None, TABLE.splitlines()))
}
# Nobody can sign out twice, or have two tokens of one name.
ONLY_ONCE = {("POST", "/sign-out"), ("POST", "/account")}
# A launch's signature and state guard these, as campus/test_launches.py shows.
FROM_THE_LMS = {"/lti/login", "/lti/launch", "/lti/enter"}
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
INSERT INTO scheduler.pairings (played_in, first_player, checkpoint, number,
    actions_1, black_discs_1, white_discs_1, winner_1, ending_1, black_seconds_1, white_seconds_1,
    actions_2, black_discs_2, white_discs_2, winner_2, ending_2, black_seconds_2, white_seconds_2)
SELECT min(id), scheduler.player_id($2), 0, 0,
       $3, 2, 2, -1, 'out_of_time', 0, 0, $3, 2, 2, 1, 'out_of_time', 0, 0
FROM scheduler.heats WHERE round_id = $1
RETURNING id
"""


@pytest.fixture(scope="module")
async def arena():
    async with empty_arena() as arena:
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
        [(ids["game"],)] = await arena.sql(ADD_GAME, ids["run"], owner.handle, pack_actions(()))
    if "{friendly}" in path:
        started = await owner.post("friendlies", json={"opponent_id": 1, "environment": "preset-0"})
        ids["friendly"] = started["match"]["id"]
    ids["handle"] = owner.handle
    ids["token"] = (await owner.get("tokens"))["tokens"][0]["id"]
    return owner, ids


async def new_bystanders(arena):
    return {
        "visitor": Caller(arena.url),
        "unapproved": await arena.student(approved=False),
        "other": await arena.student(),
        "assistant": await arena.student(assistant=True),
        "staff": await arena.student(staff=True),
    }


@pytest.fixture(scope="module")
async def bystanders(arena):
    return await new_bystanders(arena)


class Owners:
    """One serves every row that names the same things, until a request may have changed those."""

    def __init__(self, arena):
        self._arena, self._unchanged = arena, {}

    async def of(self, path):
        if (things := self._things(path)) not in self._unchanged:
            self._unchanged[things] = await new_owner(self._arena, path)
        return self._unchanged[things]

    def retire(self, path):
        del self._unchanged[self._things(path)]

    def _things(self, path):
        return tuple(re.findall("{(submission|run|game|friendly)}", path))


@pytest.fixture(scope="module")
def owners(arena):
    return Owners(arena)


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
async def test_each_person_gets_what_the_table_says(arena, bystanders, owners, method, path):
    people = await new_bystanders(arena) if (method, path) in ONLY_ONCE else bystanders
    seen = {}
    for who in PEOPLE:
        owner, ids = await owners.of(path)
        reply = await ask(owner if who == "owner" else people[who], method, path.format(**ids))
        seen[who] = reply.status
        if who in ("visitor", "unapproved", "other"):
            assert owner.handle not in reply.text.replace(
                quote(path.format(**ids), safe=""), ""
            )  # where signing in leads
        if (
            who == "unapproved"
            and reply.status == 403
            and not re.search("github|lti/register|bundle|v1/grade", path)
        ):
            assert "not approved" in reply.text
        if method != "GET" and reply.status < 400 and (who == "owner" or "{" in path):
            owners.retire(path)
    assert seen == ROWS[method, path]
    for route in ROUTES:
        if (route.method, PREFIX + route.path) == (method, declared(path)):
            assert set(seen.values()) <= {route.status, *errors_of(route)}


@pytest.mark.parametrize(
    "path", [page.path for page in PAGES if page.method == "POST" and page.path not in FROM_THE_LMS]
)
async def test_no_form_works_without_its_token_or_from_another_site(bystanders, path):
    surfer, other = [await browser_of(bystanders[who]) for who in ("staff", "other")]
    path = path.format(id=1, secret="unknown", handle="someone")
    for forgery in ({"csrf": ""}, {"csrf": other.csrf}, {"headers": {"Sec-Fetch-Site": "same-site"}}):
        assert (await surfer.post(path, **forgery)).status == 403


async def test_a_session_is_no_token_and_a_token_is_no_session(arena):
    student = await arena.student()
    assert (await (await Surfer.signed_in(student)).get(f"{PREFIX}/me")).status == 401
    assert (await student.get("/account")).status == 401
