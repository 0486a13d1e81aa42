"""Nothing public ties a handle to a result in the final, or to a disqualification."""

import re
import string

import pytest

from arena_proto.v1.competition_pb2 import ChangeTermsRequest
from arena_proto.v1.final_pb2 import DisqualifyRequest, StartFinalRequest
from arena_proto.v1.matches_pb2 import StartPlayoffRequest
from tests.support.arena import arena_without_worker, shorten
from tests.support.data.finals import STAFF, aliases, mark_read, refusal
from tests.support.data.looks import look_at_matches
from tests.support.data.played_final import draw_small_final
from tests.support.data.results import finish_league, play_league
from tests.support.site.sweep import read_everything
from tests.support.site.web import Surfer
from tests.support.spare_arenas import empty_arena

HANDLES = [f"pupil-{letter}" for letter in string.ascii_lowercase[:12]]


@pytest.fixture
async def arena():
    async with empty_arena() as arena:
        await draw_small_final(arena)
        yield arena


@pytest.fixture
async def small_playoffs(tmp_path):
    async with arena_without_worker(tmp_path, playoff_opponents=2) as arena:
        await draw_small_final(arena)
        yield arena


async def publish_final(arena, handles, faults=None):
    students = {}
    for handle in handles:
        students[handle], submission = await arena.entrant(handle)
        await mark_read(arena, submission)
    final = await arena.staff.final.StartFinal(StartFinalRequest(actor="operator"))
    await finish_league(arena, final.id, faults=faults)
    await look_at_matches(arena)
    await arena.staff.final.PublishFinal(STAFF)
    await arena.staff.final.RevealFinal(STAFF)
    return final.id, students


async def names(reader, path="leaderboard"):
    return [row["handle"] for row in (await reader.get(path))["standings"]]


async def test_no_page_reply_or_order_of_rows_gives_a_handle_away(arena):
    tied = HANDLES[:10]  # faults everywhere leave them equal
    faults = {(handle, heat): "crash" for handle in tied for heat in range(6)}
    final, _ = await publish_final(arena, HANDLES, faults)
    by_handle = await aliases(arena)
    await arena.staff.final.Disqualify(
        DisqualifyRequest(actor="operator", handle=HANDLES[0], reason="copied")
    )
    await arena.staff.competition.ChangeTerms(ChangeTermsRequest(actor="operator", values={"closed": "yes"}))

    classmate = await arena.student("classmate")
    seen = await read_everything(classmate, await Surfer.signed_in(classmate), (final, 2))
    assert [place for place, text in seen.items() if "pupil-" in text] == []
    for address in ("/leaderboard.csv", f"/rounds/{final}/games", "/final/bundle.zip"):
        assert by_handle[HANDLES[-1]] in seen["visitor", address]
    assert by_handle[HANDLES[0]] not in seen["visitor", f"/rounds/{final}/games"]
    assert (await arena.visitor.get(f"rounds/{final}/games?entrant={HANDLES[-1]}"))["games"] == []

    in_order = sorted(by_handle[handle] for handle in tied[1:])
    assert (await names(arena.visitor))[2:] == (await names(classmate, f"rounds/{final}"))[2:] == in_order
    listed = re.findall(r"Entrant \w{6}", seen["visitor", "/final/bundle.zip"].partition('"head_to_head"')[2])
    assert listed[:10] == sorted(listed[:10])


@pytest.fixture(scope="module")
async def revealed():
    async with empty_arena() as arena:
        await draw_small_final(arena)
        yield arena, *await publish_final(arena, HANDLES[:7])


async def test_games_are_played_and_numbered_in_the_order_of_the_aliases(revealed):
    arena, final, _ = revealed
    games = (await arena.visitor.get(f"rounds/{final}/games?environment=final-00&per_page=100"))["games"]
    pairs = [(game["black"]["handle"], game["white"]["handle"]) for game in games if game["number"] == 0]
    assert (len(pairs), pairs) == (7 * 6 // 2, sorted(pairs))
    assert all(black < white for black, white in pairs)


async def test_a_student_sees_their_alias_and_may_show_their_handle(revealed):
    arena, final, students = revealed
    others = await aliases(arena)
    handle, alias = others.popitem()
    student, surfer = students[handle], await Surfer.signed_in(students[handle])
    assert (
        (await student.get("final/entry"))["alias"]
        == (await student.get("leaderboard"))["own"]["handle"]
        == alias
    )
    assert alias in (await surfer.get("/final")).text
    for path in ("/leaderboard", "/leaderboard/head-to-head", "/leaderboard/conditions"):
        assert re.search(rf'{alias}</span> <small class="badge good">you', (await surfer.get(path)).text)
        assert ">you<" not in (await arena.visitor.get(path)).text

    assert (await surfer.post("/final", show_handle="yes")).status == 303
    assert set(await names(arena.visitor)) == {handle, *others.values()}
    assert (await student.get("leaderboard"))["own"]["handle"] == handle
    assert (await arena.visitor.get(f"rounds/{final}/games?entrant={handle}"))["games"]
    assert not (await student.post("final/entry", json={"show_handle": False}))["shows_handle"]
    assert set(await names(arena.visitor)) == {alias, *others.values()}


async def test_a_disqualification_changes_nothing_that_is_public_under_a_handle(small_playoffs):
    arena = small_playoffs
    await shorten(arena, heats=5)  # for the 20 games that a playoff asks of each
    for handle in HANDLES[:3]:
        await arena.entrant(handle)
    published, unpublished = await play_league(arena), await play_league(arena, publish=False)
    await arena.staff.competition.ChangeTerms(ChangeTermsRequest(actor="operator", values={"closed": "yes"}))
    classmate = await arena.student("classmate")
    sweep = classmate, await Surfer.signed_in(classmate), (published, unpublished)
    before = await read_everything(*sweep)
    for path in ("/account", "/account/data", "/api/v1/tokens"):  # they say when the token was last used
        del before["student", path]

    cheat = HANDLES[0]
    assert arena.admin_json("accounts", "disqualify", cheat, "--reason", "copied")["round_ids"] == [
        unpublished
    ]
    after = await read_everything(*sweep)
    assert [place for place in before if after[place] != before[place]] == []
    playoff = StartPlayoffRequest(actor="operator", time_control="1/1", environments={"names": ["0"]})
    assert "would show everyone" in await refusal(arena.staff.playoffs.StartPlayoff(playoff))
    await arena.staff.rounds.PublishRound(arena.staff.round_request(unpublished))
    assert set(await names(arena.visitor)) == set(HANDLES[1:3])
    assert cheat not in (await arena.visitor.get(f"rounds/{unpublished}/games?per_page=100")).text

    arena.admin_json("accounts", "disqualify", cheat, "--reason", "copied", "--publicly")
    assert [place for place, text in (await read_everything(*sweep)).items() if cheat in text] == []
