"""One final with copies and thrown games, from its start to a reinstatement. The tests run in order."""

import re
from types import SimpleNamespace

import grpc
import pytest
from playwright.async_api import expect

from arena_client.limits import MIB
from arena_common.database import open_pool
from arena_common.net.rpc import Refusal, open_channel
from arena_proto.v1 import copying_pb2 as pb
from arena_proto.v1.final_pb2 import DisqualifyRequest, FinalRequest, StartFinalRequest
from arena_scheduler.copying import looks
from arena_scheduler.peers import Peers
from tests.support.arena import eventually, one_line_error
from tests.support.data import edits
from tests.support.data.copies import BASE, ORIGINAL, PART_OF_THE_CHAMPION, UNRELATED, renamed
from tests.support.data.finals import extend, passed_upload
from tests.support.data.looks import copying_report, look_at_matches
from tests.support.data.results import finish_league
from tests.support.site.browser import browser_page
from tests.support.site.web import Surfer
from tests.support.spare_arenas import empty_arena

MARKUP = "x = len([1, 2, 3])  # </div><script>alert(1)</script>\u202e\n"
COMMENTS = "#" * (3 * MIB // 2)
MODULES = {
    "ada": [ORIGINAL + MARKUP],
    "bo": [renamed(ORIGINAL)],
    "cy": [ORIGINAL + MARKUP],
    "di": [renamed(PART_OF_THE_CHAMPION)],
    "ed": [COMMENTS] * 3,
    "flo": [UNRELATED],
    **{f"plain-{number}": [] for number in range(6)},
}
THROW = """
WITH friends AS (SELECT scheduler.player_id('plain-0') AS gainer, scheduler.player_id('plain-1') AS loser)
UPDATE scheduler.pairings
SET winner_1 = CASE first_player WHEN gainer THEN 1 ELSE -1 END, ending_1 = 'out_of_time',
    winner_2 = CASE second_player WHEN gainer THEN 1 ELSE -1 END, ending_2 = 'illegal_moves'
FROM friends WHERE ARRAY[first_player, second_player] <@ ARRAY[gainer, loser]
"""
# Copies of the first entry, and of its skeleton, which spares 299 uploads and processes.
MULTIPLY = """
WITH people AS (
    INSERT INTO registry.accounts (handle, status, staff)
    SELECT rpad('copier-' || number || '-', 39, 'x'), 'approved', false FROM generate_series(2, 300) AS number
    RETURNING handle
), uploads AS (
    INSERT INTO registry.submissions (handle, filename, entry, findings, has_warnings, read_by)
    SELECT handle, 'agent.py', 'agent.py', '[]', false, 'operator' FROM people RETURNING handle, id
), tokenised AS (
    INSERT INTO registry.skeletons SELECT id, method, skeleton FROM uploads, registry.skeletons
)
INSERT INTO scheduler.entrants (round_id, handle, submission_id) SELECT $1, handle, id FROM uploads
"""


async def hand_in(arena, student, modules):
    files = {"agent.py": BASE, **{f"part_{number}.py": text for number, text in enumerate(modules)}}
    number = (await passed_upload(arena, student))["id"]
    await edits.replace_files(arena, number, files)
    return number


async def hand_in_after_the_start(course, handle, modules):
    await extend(course.arena, handle)
    submission_id = await hand_in(course.arena, course.students[handle], modules)
    await extend(course.arena, handle, until=None, override=True)
    return submission_id


@pytest.fixture(scope="module")
async def course():
    async with empty_arena() as arena:
        students = {handle: await arena.student(handle) for handle in MODULES}
        ids = {handle: await hand_in(arena, students[handle], MODULES[handle]) for handle in MODULES}
        arena.admin_json("submissions", "mark-read", *ids.values())
        assert "has not started" in one_line_error(arena.admin("final", "matches"))
        arena.admin_json("final", "draw")
        final = await arena.staff.final.StartFinal(StartFinalRequest(actor="operator", override=True))
        async with (
            open_pool(arena.settings, "scheduler") as pool,
            open_channel(arena.settings, role="scheduler", to="registry") as registry,
        ):
            yield SimpleNamespace(
                arena=arena,
                students=students,
                ids=ids,
                final=final,
                pool=pool,
                peers=Peers(registry, registry),
            )


async def refusal(call, code=grpc.StatusCode.FAILED_PRECONDITION):
    with pytest.raises(grpc.aio.AioRpcError) as caught:
        await call
    assert caught.value.code() == code
    return caught.value.details()


def publish(course):
    return course.arena.staff.final.PublishFinal(FinalRequest(actor="operator"))


def verdict(handle):
    return DisqualifyRequest(actor="operator", handle=handle, reason="copied")


async def waiting(course):
    report = await copying_report(course.arena)
    return [
        (each.first.name, each.second.name) for each in (*report.matches, *report.uncompared) if each.waiting
    ]


async def compared_unasked(course, submission_id):
    query = "SELECT true FROM registry.comparison WHERE $1 = ANY(submission_ids)"
    await eventually(lambda: course.arena.sql(query, submission_id))


async def test_the_entries_are_compared_unasked_whatever_is_uploaded_later(course):
    await compared_unasked(course, course.ids["bo"])
    later = await hand_in_after_the_start(course, "bo", [])
    assert (await course.students["bo"].get(f"submissions/{later}"))["active"]
    pairs = {("ada", "bo"), ("ada", "cy"), ("bo", "cy")}
    assert set(await waiting(course)) == {*pairs, ("di", "champion"), ("ed", "")}

    listed = course.arena.admin_json("submissions", "similarity")
    assert {(each["first"]["name"], each["second"]["name"]) for each in listed["pairs"]} == {
        *pairs,
        ("di", "reference: champion"),
    }
    assert (listed["compared"], listed["skipped"]) == (len(MODULES), [{"name": "ed", "file": "part_2.py"}])


async def test_games_lost_to_one_friend_are_listed_and_faults_are_not(course):
    assert not course.arena.admin_json("final", "matches")["games_finished"]
    faults = {("flo", heat): "crash" for heat in range(14)} | {("plain-1", 0): "crash"}
    await finish_league(course.arena, course.final.id, {"flo": 0.9, "ed": 0.1}, faults=faults)
    assert course.arena.admin_json("final", "matches")["unusual_pairs"] == []

    await course.arena.sql(THROW)
    for decide in (course.arena.staff.final.Disqualify, course.arena.staff.final.Reinstate):  # to recount
        await decide(verdict("ada"))
    [pair] = course.arena.admin_json("final", "matches")["unusual_pairs"]
    assert [pair[name] for name in ("gainer", "loser", "games", "points")] == ["plain-0", "plain-1", 54, 54]
    assert re.search(r"plain-0 +plain-1 +54 +54.0", course.arena.admin("final", "matches").stdout)
    assert [line.split(". ")[0] for line in await looks.copying_summary(course.pool, course.peers)] == [
        "Matches that wait for a look: 4",
        "Entries not compared in full that wait for a look: 1",
        "Pairs with unusual results: 1",
    ]


async def test_reading_an_upload_is_no_look_at_its_matches(course):
    said, ids = await refusal(publish(course)), course.ids
    assert f"{ids['ada']} (ada) and {ids['bo']} (bo)" in said
    assert f"{ids['di']} (di) and champion" in said
    assert f"{ids['ed']} (ed), which was not compared in full" in said
    assert "arena admin final mark-looked" in said


async def test_only_staff_see_matches_and_mark_them(course):
    staff, denied = course.arena.staff, grpc.StatusCode.PERMISSION_DENIED
    await refusal(staff.copying.GetCopyingReport(pb.CopyingRequest(actor="ada")).read(), denied)
    await refusal(staff.copying.ListComparedEntries(pb.CopyingRequest(actor="ada")), denied)
    sides = [str(course.ids["di"]), "champion"]
    await refusal(staff.similarity.MarkLooked(pb.MarkLookedRequest(actor="di", sides=sides)), denied)


async def test_a_wrong_side_or_note_marks_nothing(course):
    before, pair = await waiting(course), (course.ids["ada"], course.ids["bo"])
    for stray in ("chamipon", course.ids["ed"], 10**30, ""):
        assert "Nothing was marked" in one_line_error(
            course.arena.admin("final", "mark-looked", *pair, stray)
        )
    assert "printable" in one_line_error(
        course.arena.admin("final", "mark-looked", *pair, "--note=\x1b[2J"), 2
    )
    assert await waiting(course) == before


async def test_the_pages_show_a_pair_as_text_and_have_the_button(course):
    reader = await course.arena.student("reader", staff=True)
    surfer, ids = await Surfer.signed_in(reader), course.ids
    for other in (ids["flo"], "ppo", "%00", "9" * 30):
        assert (await surfer.get(f"/staff/copying/{ids['ada']}?other={other}")).status == 404
    assert "Group 1" not in (await surfer.get("/staff/copying?group=2")).text
    async with browser_page() as page:
        await page.context.add_cookies(
            [{"name": name, "value": value, "url": surfer.url} for name, value in surfer.cookies.items()]
        )
        await page.goto(f"{surfer.url}/staff/copying")
        await expect(page.get_by_role("row").filter(has_text="plain-0")).to_contain_text("plain-1")
        await (
            page.get_by_role("row")
            .filter(has_text="ada")
            .filter(has_text="cy")
            .get_by_text("Side by")
            .click()
        )
        await expect(page.locator("mark", has_text="<script>alert(1)</script><U+202E>")).to_have_count(2)
        await page.get_by_label("A note").fill("<b>Both</b> took it from a tutorial")
        await page.get_by_role("button", name="Mark as looked at").click()
        await expect(page.get_by_role("row").filter(has_text="by reader")).to_contain_text("<b>Both</b>")
    assert "<mark" in (await surfer.get(f"/staff/copying/{ids['di']}?other=champion")).text
    assert ("ada", "cy") not in await waiting(course)


async def test_one_command_marks_a_group_and_each_look_is_audited(course):
    listing = course.arena.admin("final", "matches").stdout
    ids = [course.ids[handle] for handle in ("ada", "bo", "cy")]
    assert "Once you have looked: arena admin final mark-looked {} {} {}\n".format(*ids) in listing
    marked = course.arena.admin_json("final", "mark-looked", *ids, "--note", "allowed")
    assert marked == {"marked": 2, "already_marked": 1}
    matches = course.arena.admin_json("final", "matches")["matches"]
    assert sorted(each["look"]["by"] for each in matches if "look" in each) == [
        "operator",
        "operator",
        "reader",
    ]
    [entry] = course.arena.admin_json("audit", "list", "--about=bo", "--action=final")["entries"]
    assert entry["details"] == {
        "handle": "bo",
        "id": ids[1],
        "others": [str(ids[0]), str(ids[2])],
        "note": "allowed",
    }

    course.arena.admin_json("final", "mark-looked", "--uncompared", course.ids["ed"])
    assert await waiting(course) == [("di", "champion")]


async def test_a_replaced_entry_is_compared_and_holds_publication_meanwhile(course, monkeypatch):
    arena = course.arena
    monkeypatch.setattr(looks, "PATIENCE_SECONDS", 0)
    copy = await hand_in_after_the_start(course, "plain-5", [UNRELATED])
    arena.admin_json("submissions", "mark-read", copy)
    async with open_pool(arena.settings, "registry") as pool, pool.acquire() as lock, lock.transaction():
        await lock.execute("LOCK TABLE skeletons IN SHARE MODE")  # so that it can't finish
        await arena.sql("UPDATE scheduler.entrants SET submission_id = $1 WHERE handle = 'plain-5'", copy)
        with pytest.raises(Refusal, match="still running: it has tokenised 11 of 12"):
            await looks.refuse_while_matches_wait(course.pool, course.peers)
    await compared_unasked(course, copy)
    assert set(await waiting(course)) == {("di", "champion"), ("flo", "plain-5")}


async def test_a_match_waits_while_either_side_keeps_a_grade(course):
    final = course.arena.staff.final
    for handle in ("di", "plain-5"):
        await final.Disqualify(verdict(handle))
    assert await waiting(course) == [("flo", "plain-5")]
    await final.Disqualify(verdict("flo"))
    await publish(course)

    assert "(di) and champion" in await refusal(final.Reinstate(verdict("DI")))
    assert (await course.arena.accounts())["di"].status == "disqualified"
    course.arena.admin_json("final", "mark-looked", course.ids["di"], "champion")
    await final.Reinstate(verdict("di"))
    assert "(flo) and" in await refusal(final.Reinstate(verdict("flo")))
    await look_at_matches(course.arena)
    await final.Reinstate(verdict("flo"))


@pytest.mark.long
@pytest.mark.extra
async def test_300_copies_of_one_source_give_a_short_refusal_and_take_one_command():
    async with empty_arena() as arena:
        first = await hand_in(arena, await arena.student(), [ORIGINAL])
        arena.admin_json("submissions", "mark-read", first)
        arena.admin_json("final", "draw")
        final = await arena.staff.final.StartFinal(StartFinalRequest(actor="operator", override=True))
        await finish_league(arena, final.id)
        await copying_report(arena)
        await arena.sql(MULTIPLY, final.id)
        [group] = (await copying_report(arena)).groups
        assert group.waiting == 300 * 299 // 2
        copiers = [handle for (handle,) in await arena.sql("SELECT handle FROM scheduler.entrants")]
        request = FinalRequest(actor="operator", without=copiers)  # their uploads were never tested
        said = await refusal(arena.staff.final.PublishFinal(request, timeout=300))
        assert len(said) < 4000
        assert "and 44,830 more" in said
        assert arena.admin_json("final", "mark-looked", *group.sides)["marked"] == group.waiting
        assert "Waiting for a look: 0." in arena.admin("final", "matches").stdout
