import csv
import json
import re

import pytest

from tests.support.agents import ROOT
from tests.support.arena import shorten
from tests.support.data import edits
from tests.support.data.results import AGENTS_WORDS, play_league
from tests.support.site.web import Surfer
from tests.support.spare_arenas import empty_arena

VIEWS = ("leaderboard", "leaderboard/head-to-head", "leaderboard/conditions", "leaderboard.csv")
HEATS = 10  # more than there are conditions, so that some share one
SKILLS = {"best": 1, "middle": 0.5, "worst": 0}
FAULTS = {("middle", 0): "crash", ("worst", 0): "crash", ("worst", 1): "out_of_memory"}


@pytest.fixture(scope="module")
async def arena():
    """Rounds 1, of one entrant, and 2 are published. Round 3 is not, and 4 is a scored run."""
    async with empty_arena() as arena:
        await shorten(arena, heats=HEATS)
        arena.worst, submission = await arena.entrant("worst")
        await play_league(arena)
        await arena.entrant("best")
        await arena.entrant("middle")
        await play_league(arena, SKILLS, faults=FAULTS)
        await play_league(arena, publish=False)
        await arena.worst.start_run(submission)
        yield arena


def record(*results):
    return [sum(each[name] for each in results) for name in ("wins", "draws", "losses", "points")]


async def test_every_view_is_empty_before_a_round_is_published(still_arena):
    reply = await still_arena.visitor.get("leaderboard")
    assert (reply["round"], reply["standings"], reply["page"]["total"]) == (None, [], 0)
    for view in (*VIEWS[:3], "leaderboard/rounds"):
        assert "No league round has been published" in (await still_arena.visitor.get(f"/{view}")).text
    assert len((await still_arena.visitor.get("leaderboard.csv")).text.splitlines()) == 1


async def test_the_matrix_and_the_conditions_add_up_to_the_standings(arena):
    board, matrix, breakdown = [await arena.visitor.get(view) for view in VIEWS[:3]]
    assert [row["handle"] for row in board["standings"]] == list(SKILLS)
    assert board["standings"][2]["faults"] == {"crash": 1, "out_of_memory": 1}
    for row, against, under in zip(board["standings"], matrix["rows"], breakdown["rows"], strict=True):
        assert record(row) == record(*against["records"]) == record(*under["conditions"])
        assert sum(record(row)[:3]) == HEATS * 4
        saes = [each["sae"] * each["environments"] for each in under["conditions"]]
        assert row["sae_low"] < sum(saes) / HEATS == pytest.approx(row["sae"])
    # Where both faulted, neither has the heat's two points.
    assert (
        matrix["rows"][1]["records"][2]["points"] + matrix["rows"][2]["records"][1]["points"] == 2 * HEATS - 2
    )


async def test_the_matrix_comes_in_blocks(arena):
    whole = await arena.visitor.get("leaderboard/head-to-head")
    block = await arena.visitor.get("leaderboard/head-to-head?per_page=2&opponents_page=2")
    assert block["opponents"] == [{"rank": 3, "handle": "worst"}]
    assert [row["records"] for row in block["rows"]] == [row["records"][2:] for row in whole["rows"][:2]]


async def test_the_readers_row_is_marked_on_every_page(arena):
    reply = await arena.worst.get("leaderboard?per_page=1")
    assert ([row["handle"] for row in reply["standings"]], reply["own"]["rank"]) == (["best"], 3)
    surfer = await Surfer.signed_in(arena.worst)
    for path in (*VIEWS[:3], "leaderboard?per_page=1"):
        text = (await surfer.get(f"/{path}")).text
        assert re.findall(r'class="own".*?title="(\w+)"', text, re.DOTALL) == ["worst"]
        assert ("/games" in text, AGENTS_WORDS in text) == (False, False)


async def test_earlier_rounds_stay_readable(arena):
    assert [each["id"] for each in (await arena.visitor.get("leaderboard/rounds"))["rounds"]] == [2, 1]
    assert 'href="/leaderboard?round=1"' in (await arena.visitor.get("/leaderboard/rounds")).text
    for view in VIEWS:
        text = (await arena.visitor.get(f"/{view}?round=1")).text
        assert ("worst" in text, "middle" in text) == (True, False)


@pytest.mark.parametrize("view", VIEWS)
async def test_only_staff_see_an_unpublished_round_and_a_run_has_no_standings(arena, view):
    staff, waiting = await arena.student(staff=True), await arena.student(approved=False)
    for reader, unpublished in ((arena.visitor, 404), (waiting, 404), (arena.worst, 404), (staff, 200)):
        statuses = [(await reader.get(f"{view}?round={number}")).status for number in (2, 3, 4, 999)]
        assert statuses == [200, unpublished, 404, 404]


@pytest.mark.parametrize("view", VIEWS[:3])
async def test_a_wrong_query_is_refused_and_a_page_past_the_end_is_empty(arena, view):
    for query in ("round=-1", f"round={2**32}", "round=%00", "per_page=101"):
        assert (await arena.visitor.get(f"/{view}?{query}")).status == 400
    assert "past the last entrant" in (await arena.visitor.get(f"/{view}?page=1000000")).text


async def test_a_league_round_is_not_a_run(arena):
    assert (await arena.worst.get("runs/2")).status == 404


async def test_the_csv_has_the_standings_and_its_columns_are_documented(arena):
    reply = await arena.visitor.get("/leaderboard.csv")
    assert 'filename="leaderboard-round-2.csv"' in reply.headers["Content-Disposition"]
    rows = list(csv.DictReader(reply.text.splitlines()))
    assert [(row["handle"], float(row["sae_high"]), float(row["win_rate_at_100"])) for row in rows] == [
        (row["handle"], row["sae_high"], row["curve"][-1])
        for row in (await arena.visitor.get("leaderboard"))["standings"]
    ]
    assert [row["crash"] for row in rows] == ["0", "1", "1"]
    document = (ROOT / "docs/student/results.md").read_text()
    assert not [head for head in rows[0] if f"`{head}`" not in document]


async def test_an_environment_that_is_not_public_counts_in_the_standings_and_not_in_the_breakdown(arena):
    await edits.hide_environments(arena, 1)
    assert (await arena.visitor.get("leaderboard?round=1"))["standings"][0]["sae"] > 0
    assert (await arena.visitor.get("leaderboard/conditions?round=1"))["rows"][0]["conditions"] == []


async def test_a_round_of_300_entrants_is_read_in_pages_and_downloaded_whole(arena):
    league = await play_league(arena, publish=False)
    handles = [f"{number:039}" for number in range(297)]
    await arena.sql("INSERT INTO scheduler.entrants SELECT $1, unnest($2::text[]), 1", league, handles)
    await arena.sql(
        """INSERT INTO scheduler.standings
        SELECT $1, unnest($2::text[]), 4, 0, 0, 0, 0, 0, 0, 0, '{}', 0, 0, '[0, 0, 0, 0, 0]', $3""",
        league,
        handles,
        json.dumps(dict.fromkeys(handles, (20, 16, 20))),
    )
    staff = await arena.student(staff=True)
    block = await staff.get(f"leaderboard/head-to-head?round={league}&per_page=100&page=3&opponents_page=2")
    assert [[each["points"] for each in row["records"]] for row in block["rows"]] == [[28] * 100] * 100
    assert len((await staff.get(f"leaderboard.csv?round={league}")).text.splitlines()) == 301
    page = await (await Surfer.signed_in(staff)).get(f"/leaderboard/head-to-head?round={league}")
    assert page.text.count(">281\N{EN DASH}300<") == 2
