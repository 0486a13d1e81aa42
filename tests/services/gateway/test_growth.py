"""The site of a large class."""

import re

import pytest

from arena_proto.v1.final_pb2 import DisqualifyRequest
from tests.support.arena import shorten
from tests.support.data.results import play_league
from tests.support.site.growth import GrowingArena
from tests.support.site.queries import quiet_arena, readable_paths
from tests.support.site.web import Surfer

# Steps of signing in, and downloads of one thing.
NOT_COUNTED = {"/github/callback", "/github/link", "/github/sign-in", "/sign-in", "/sign-up"}
NOT_COUNTED |= {"/oidc/start", "/oidc/callback", "/lti/login", "/lti/start"}
NOT_COUNTED |= {"/api/v1/final/bundle", "/final/bundle.zip", "/staff/rounds/{id}/stderr"}
NOT_COUNTED |= {"/account/data", "/api/v1/me/data", "/api/v1/staff/rounds/{id}/stderr"}
# These need a final, which this arena lacks.
NOT_COUNTED |= {"/staff/copying/{id}", "/api/v1/grade", "/api/v1/staff/grades"}


@pytest.fixture(scope="module")
async def arena(tmp_path_factory):
    async with quiet_arena(tmp_path_factory.mktemp("growth")) as arena:
        await shorten(arena)
        yield arena


async def test_no_page_makes_more_queries_for_more_rows(arena):
    growing = await GrowingArena(arena).begin()
    before = await growing.queries()
    await growing.grow("more", accounts=30, entrants=6, uploads_each=4, runs=3)
    assert await growing.queries() == before
    assert set(readable_paths()) - {view.split()[1] for view in before} == NOT_COUNTED
    lists = ("leaderboard", "submissions", "runs", "staff", "staff/review", "staff/rounds/{id}")
    assert all(before[f"staff /{path}"] >= 3 for path in lists)


async def test_the_kept_leaderboard_marks_only_the_readers_row_and_shows_a_change_at_once(arena):
    people = [(await arena.entrant(handle))[0] for handle in ("kept-one", "kept-two")]
    await play_league(arena)
    for person in (*people, arena.visitor):
        reader = await Surfer.signed_in(person) if person.handle else person
        marked = re.findall(r'title="([\w-]+)">[^\n]*>you<', (await reader.get("/leaderboard")).text)
        assert marked == ([person.handle] if person.handle else [])
    cheat = DisqualifyRequest(actor="operator", handle="kept-two", reason="why", publicly=True)
    await arena.staff.final.Disqualify(cheat)
    page = (await arena.visitor.get("/leaderboard")).text
    assert ("kept-one" in page, "kept-two" in page) == (True, False)
