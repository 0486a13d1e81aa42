"""Admitting, replacing and withdrawing, with games that are really played, for the bundle to verify."""

import json
from collections import defaultdict

import pytest

from arena_proto.v1.final_pb2 import ChangeEntryRequest, StartFinalRequest
from arena_proto.v1.scheduler_pb2 import RerunRequest
from tests.support.agents import WARNED
from tests.support.arena import cli
from tests.support.data.finals import STAFF, aliases, extend, mark_read, passed_upload, refusal
from tests.support.data.looks import look_at_matches
from tests.support.data.played_final import ENVIRONMENTS, draw_small_final, fetch_bundle, play_heats
from tests.support.site.sweep import as_text
from tests.support.site.web import Surfer
from tests.support.spare_arenas import empty_arena

REASON = "what-staff-told-each-other"


@pytest.fixture
async def arena():
    """Its final has finished, with three entrants."""
    async with empty_arena() as arena:
        arena.students = {"late": await arena.student("late")}
        for handle in ("ada", "cy", "auditor"):
            arena.students[handle], submission = await arena.entrant(handle)
            await mark_read(arena, submission)
        await draw_small_final(arena)
        arena.final = await arena.staff.final.StartFinal(StartFinalRequest(actor="operator"))
        assert "once it has finished" in await refusal(change(arena, "withdrawn", "ada"))
        await play_heats(arena, arena.final.id)
        yield arena


def change(arena, what, handle, submission=None):
    request = ChangeEntryRequest(
        actor="operator", handle=handle, change=what, submission_id=submission, reason=REASON
    )
    return arena.staff.final.ChangeEntry(request)


async def upload_by_extension(arena, handle, **options):
    await extend(arena, handle)
    submission = await passed_upload(arena, arena.students[handle], **options)
    await extend(arena, handle, None, end_now=True)
    return submission


async def standings(arena):
    league = await arena.staff.rounds.GetRound(arena.staff.round_request(arena.final.id))
    return {row.handle: row for row in league.standings}


async def evaluations(arena, round_id):
    """The games against the random mover, by handle."""
    games = defaultdict(list)
    async for game in arena.staff.rounds.ListGames(arena.staff.round_request(round_id)):
        if "" in (game.black, game.white):
            games[game.black or game.white].append(game)
    return dict(games)


async def test_changed_entries_play_under_the_same_key_are_listed_and_verify(arena, tmp_path):
    old_games = await evaluations(arena, arena.final.id)
    admitted = await upload_by_extension(arena, "late")
    replacement = await upload_by_extension(arena, "cy")
    await mark_read(arena, admitted)

    rerun = arena.admin_json("final", "admit", "LATE", "--reason", REASON)
    assert "has not ended" in await refusal(arena.staff.final.PublishFinal(STAFF))
    await play_heats(arena, rerun["id"], faults={("ada", 1)})
    rerun = arena.admin_json("final", "replace", "cy", "--reason", REASON)
    await play_heats(arena, rerun["id"])
    names = await aliases(arena)
    arena.admin_json("final", "withdraw", "auditor", "--reason", REASON)

    after = await standings(arena)
    assert {handle: row.wins + row.draws + row.losses for handle, row in after.items()} == dict.fromkeys(
        ("ada", "cy", "late"), 2 * 2 * len(ENVIRONMENTS)
    )
    assert dict(after["ada"].faults) == {"load_error": 1}  # its crash costs two games, and not that heat
    new_games = await evaluations(arena, arena.final.id)
    assert new_games["ada"] == old_games["ada"]
    assert new_games["cy"] != old_games["cy"]
    assert (await evaluations(arena, rerun["id"]))["cy"] == old_games["cy"]
    assert (await arena.students["cy"].get("final/entry"))["submission_id"] == replacement["id"]
    assert (
        "ada lost its two games with a new entry in final-01"
        in arena.admin("rounds", "show", arena.final.id).stdout
    )
    page = await (await Surfer.signed_in(await arena.student(staff=True))).get(
        f"/staff/rounds/{arena.final.id}"
    )
    assert "It plays a new entry" in page.text

    assert f"{replacement['id']} (cy)" in await refusal(arena.staff.final.PublishFinal(STAFF))
    assert (await arena.visitor.get("final"))["entry_changes"] == []
    await mark_read(arena, replacement)
    await look_at_matches(arena)
    final = await arena.staff.final.PublishFinal(STAFF)
    assert "its entries can't change" in await refusal(change(arena, "admitted", "auditor"))
    await arena.staff.final.RevealFinal(STAFF)
    changes = [(names["late"], "admitted"), (names["cy"], "replaced"), (names["auditor"], "withdrawn")]
    assert [tuple(each.values()) for each in (await arena.visitor.get("final"))["entry_changes"]] == changes

    (tmp_path / "bundle.zip").write_bytes(bundle := await fetch_bundle(arena))
    assert REASON not in as_text(bundle) + (await arena.visitor.get("/final")).text
    hashes = ("--commitment", final.commitment, "--games-hash", final.games_hash)
    verdict = json.loads(cli("verify", tmp_path / "bundle.zip", *hashes, "--json").stdout)
    assert (verdict["verified"], verdict["problems"]) == (True, [])
    assert [tuple(each.values()) for each in verdict["attested"]["entry_changes"]] == changes
    assert verdict["attested"]["forfeits"] == [
        {"environment": "final-01", "handle": names["ada"], "opponent": names["late"], "fault": "crash"}
    ]
    assert {row["handle"]: row["points"] for row in verdict["standings"]} == {
        names[handle]: row.points for handle, row in after.items()
    }


ADA_LOSES_TO_CY_ON_TIME = """pairings SET ending_1 = 'out_of_time',
    black_seconds_1 = CASE first_player WHEN scheduler.player_id('ada') THEN 9 ELSE 0 END, white_seconds_1 = 1
WHERE id IN (SELECT pairing_id FROM scheduler.games WHERE (black, white) = ('ada', 'cy'))"""


@pytest.mark.parametrize(
    ("loss", "forfeits"),
    [
        ("""trials SET illegal = '{"too_slow": 1}' WHERE handle = 'ada'""", 0),
        (ADA_LOSES_TO_CY_ON_TIME, 1),
    ],
    ids=["whole heat", "one pairing"],
)
async def test_after_a_rerun_a_forfeited_pairing_counts_once(arena, loss, forfeits):
    await mark_read(arena, await upload_by_extension(arena, "late"))
    await play_heats(arena, (await change(arena, "admitted", "late")).id, faults={("ada", 1)})
    await arena.sql(f"UPDATE scheduler.{loss} AND heat_id = (SELECT heat_id FROM scheduler.forfeits)")
    request = RerunRequest(actor="operator", id=arena.final.id, entrant="ada", reason=REASON)
    await play_heats(arena, (await arena.staff.rounds.Rerun(request)).id)

    detail = await arena.staff.rounds.InspectRound(arena.staff.round_request(arena.final.id))
    assert {row.wins + row.draws + row.losses for row in detail.round.standings} == {
        2 * 3 * len(ENVIRONMENTS)
    }
    assert (len(detail.forfeits), len(detail.time_losses)) == (forfeits, 0)
    assert await arena.sql("SELECT count(*) FROM scheduler.forfeits") == [(1,)]


async def test_only_a_students_tested_and_read_upload_is_admitted_and_cancelling_changes_nothing(arena):
    before = await standings(arena)
    assert "Nothing has been uploaded" in await refusal(change(arena, "admitted", "late"))
    assert "Staff's uploads never play" in await refusal(change(arena, "admitted", "operator"))
    assert "use `final replace`" in await refusal(change(arena, "admitted", "ada"))
    assert "entry already" in await refusal(change(arena, "replaced", "ada"))
    assert "is ada's" in await refusal(change(arena, "admitted", "late", 1))
    assert arena.admin("final", "admit", "late", "--reason", " ").returncode == 2

    warned = await upload_by_extension(arena, "late", content=WARNED)
    assert "must acknowledge" in await refusal(change(arena, "admitted", "late"))
    assert "mark-read" in await refusal(change(arena, "admitted", "late", warned["id"]))
    await mark_read(arena, warned)
    rerun = await change(arena, "admitted", "late", warned["id"])
    await arena.staff.rounds.CancelRound(arena.staff.round_request(rerun.id))
    final = await arena.staff.final.GetFinal(STAFF)
    assert (await standings(arena), list(final.entry_changes), len(final.unsettled)) == (before, [], 1)

    await play_heats(arena, (await change(arena, "admitted", "late", warned["id"])).id)
    await look_at_matches(arena)
    assert (await arena.staff.final.PublishFinal(STAFF)).stage == "published"
