import asyncio
import hashlib
import json

import asyncpg
import pytest

from arena_proto.v1.final_pb2 import DisqualifyRequest, StartFinalRequest
from tests.support.agents import WARNED
from tests.support.arena import one_line_error, shorten
from tests.support.data import stored
from tests.support.data.finals import STAFF, aliases, extend, mark_read, refusal
from tests.support.data.looks import look_at_matches
from tests.support.data.played_final import draw_small_final
from tests.support.data.results import AGENTS_WORDS, fail_run, finish_league, play_league
from tests.support.site.sweep import read_everything
from tests.support.site.web import Surfer
from tests.support.spare_arenas import empty_arena


async def what_is_played(arena, round_id):
    heats = [(heat.position, heat.environment) for heat in await stored.heats(arena, round_id)]
    return (await stored.rounds(arena))[round_id].mover_key, heats, await stored.entrants(arena, round_id)


async def points(arena, query=""):
    return {
        row["handle"]: row["points"] for row in (await arena.visitor.get(f"leaderboard{query}"))["standings"]
    }


@pytest.fixture
async def arena():
    async with empty_arena() as arena:
        yield arena


async def test_it_is_drawn_once_inside_envd_waits_for_what_is_pending_and_runs_once(arena):
    start = StartFinalRequest(actor="operator")
    student, _ = await arena.entrant("ada")
    assert "final draw" in await refusal(arena.staff.final.StartFinal(start))

    drawn = arena.admin_json("final", "draw")
    sealed = (arena.home.path / "secret" / "final.json").read_bytes()
    assert (drawn["commitment"], drawn["environments"]) == (hashlib.sha256(sealed).hexdigest(), 28)
    assert arena.admin_json("final", "draw", "--variants") == drawn
    assert "already drawn" in arena.admin("final", "draw", "--suite=open").stderr
    assert drawn["commitment"] in (await arena.visitor.get("/final")).text
    public = (await arena.visitor.get("envs")).json
    boards = {tuple(each["board"]) for each in json.loads(sealed)["environments"]}
    assert (len(boards), public["final"]) == (28, [])
    assert not boards & {tuple(each["board"]) for tier in public.values() for each in tier}
    assert len(await stored.environments(arena)) == 56 + 28

    warned = await arena.student("bo")
    number = (await warned.upload(WARNED))["id"]
    assert f"Still being tested: bo (submission {number})" in await refusal(
        arena.staff.final.StartFinal(start)
    )
    await arena.report_smoke_test(number)
    await warned.post(f"submissions/{number}/acknowledge")
    assert "Warnings not read: bo" in await refusal(arena.staff.final.StartFinal(start))
    assert "no roster" in one_line_error(arena.admin("final", "start", "--roster-only", "--yes"))
    assert "Warnings not read: bo" in await refusal(arena.staff.final.PreviewFinal(start))
    notes = arena.admin("final", "start", "--override").stderr
    assert notes.index("Not waited for: bo.") < notes.index("add --yes")

    start.override = True
    attempts = await asyncio.gather(
        *(arena.staff.final.StartFinal(start) for _ in range(4)), return_exceptions=True
    )
    [final] = [each for each in attempts if not isinstance(each, Exception)]
    assert list(await stored.entrants(arena, final.id)) == ["ada"]
    [only] = (await stored.rounds(arena)).values()
    assert only.mover_key.hex() == json.loads(sealed)["mover_key"]
    assert (await student.get(f"rounds/{final.id}")).status == 404
    assert (await student.get("final"))["stage"] == "drawn"

    assert "can't be cancelled" in await refusal(
        arena.staff.rounds.CancelRound(arena.staff.round_request(final.id))
    )
    with pytest.raises(asyncpg.UniqueViolationError):
        await arena.sql(
            "INSERT INTO scheduler.rounds (kind, tier, started_by, limits, mover_key) "
            "VALUES ('final', 'final', 'operator', '{}', '')"
        )
    with pytest.raises(asyncpg.CheckViolationError):
        await arena.sql("UPDATE scheduler.rounds SET status = 'cancelled'")


async def test_it_halts_resumes_and_is_published_read_then_revealed(arena):
    await shorten(arena, heats=4)
    students, uploads = {}, {}
    for handle in ("ada", "bo", "cy"):
        students[handle], uploads[handle] = await arena.entrant(handle)
    skills = {"ada": 0.3, "bo": 0.5, "cy": 0.9}
    league = await play_league(arena, skills, faults={("ada", 0): "crash"})
    await draw_small_final(arena)
    await mark_read(arena, uploads["ada"])
    drawn = (await arena.visitor.get("final")).json
    first_game = await stored.last_game_id(arena) + 1
    sweep = students["ada"], await Surfer.signed_in(students["ada"]), (league, league + 1, first_game)
    before_the_final = await read_everything(*sweep)
    assert [place for place, text in before_the_final.items() if AGENTS_WORDS in text] == []

    final = await arena.staff.final.StartFinal(StartFinalRequest(actor="operator"))
    started_with = await what_is_played(arena, final.id)
    await fail_run(arena, final.id)
    await extend(arena, "bo")
    await arena.report_smoke_test((await students["bo"].upload())["id"])
    await extend(arena, "bo", None, override=True)
    assert "is halted" in await refusal(arena.staff.final.PublishFinal(STAFF))
    await arena.staff.rounds.ResumeRound(arena.staff.round_request(final.id))
    await finish_league(arena, final.id, skills, faults={("ada", 1): "crash"})
    assert (final.id, await what_is_played(arena, final.id)) == (league + 1, started_with)
    after_it = await read_everything(*sweep)
    changed = {place for place in after_it if after_it[place] != before_the_final[place]}
    that_it_started = {"/api/v1/final", "/api/v1/competition", "/docs"}
    their_own_entry = {"/", "/api/v1/final/entry", "/final", "/submissions", "/submissions/1"}
    their_own_entry |= {"/account/data", "/api/v1/me/data"}
    assert after_it["student", "/api/v1/me/data"].count('"standing"') == 1  # the league's, not the final's
    assert changed == {("student", path) for path in that_it_started | their_own_entry} | {
        ("visitor", path) for path in that_it_started
    }
    for reader in (arena.visitor, students["ada"]):  # starting fixes the weight that grades use
        assert (await reader.get("final")).json == drawn | {"sae_weight": 0.5}

    assert "(bo), 3 (cy)" in await refusal(arena.staff.final.PublishFinal(STAFF))
    assert "final publish" in await refusal(
        arena.staff.rounds.PublishRound(arena.staff.round_request(final.id))
    )
    assert "not published" in await refusal(arena.staff.final.RevealFinal(STAFF))
    assert (await arena.visitor.get(f"leaderboard?round={final.id}")).status == 404

    before = await points(arena)
    cheat = DisqualifyRequest(actor="operator", handle="CY", reason="copied", publicly=True)
    assert (await arena.staff.final.Disqualify(cheat)).round_ids == [league, final.id]
    assert (set(await points(arena)), sum((await points(arena)).values())) == ({"ada", "bo"}, 2 * 4)
    await mark_read(arena, uploads["bo"])
    await look_at_matches(arena)
    published = await arena.staff.final.PublishFinal(STAFF)
    later = await play_league(arena)
    assert later > final.id == (await arena.visitor.get("leaderboard"))["round"]["id"]
    assert published.games_hash in (await arena.visitor.get("/final")).text

    assert "mark-read 3" in await refusal(arena.staff.final.Reinstate(cheat))
    assert set(await points(arena)) == {(await aliases(arena))[handle] for handle in ("ada", "bo")}
    assert (await arena.accounts())["cy"].status == "disqualified"
    await mark_read(arena, uploads["cy"])
    await arena.staff.final.Reinstate(cheat)
    assert await points(arena, f"?round={league}") == before
    assert (await arena.staff.final.GetFinal(STAFF)).games_hash == published.games_hash

    arena.admin_json("settings", "set", "closed=yes")
    assert [row["conditions"] for row in (await arena.visitor.get("leaderboard/conditions"))["rows"]] == [
        []
    ] * 3
    assert "until staff reveal" in (await arena.visitor.get("/leaderboard/conditions")).text
    assert (await arena.visitor.get(f"rounds/{final.id}/games")).status == 403
    arena.admin_json("settings", "reset", "closed")

    file = arena.home.path / "secret" / "final.json"
    sealed = file.read_bytes()
    file.write_bytes(sealed + b"\n")
    assert "not the one whose hash was published" in await refusal(arena.staff.final.RevealFinal(STAFF))
    file.write_bytes(sealed)
    await arena.staff.final.RevealFinal(STAFF)
    assert (await arena.visitor.get("envs"))["final"] == json.loads(sealed)["environments"]
    assert 'id="final-00"' in (await arena.visitor.get("/envs")).text
    assert (await arena.visitor.get(f"rounds/{final.id}/games")).status == 200
    assert (await arena.visitor.get("leaderboard/conditions"))["rows"][0]["conditions"]
    assert {actor for (actor,) in await arena.sql("SELECT actor FROM audit_log")} <= set(
        await arena.accounts()
    )
