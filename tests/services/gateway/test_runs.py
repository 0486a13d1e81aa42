import json

import pytest
from grpc.aio import AioRpcError
from playwright.async_api import expect

from arena_client.boards.conditions import condition_of
from arena_client.boards.presets import CONDITIONS, PRESETS
from arena_client.environment import Environment
from arena_client.limits import MIB
from arena_gateway.display.groups import size_of
from tests.support.data import stored
from tests.support.data.results import AGENTS_WORDS, fail_run, finish_run
from tests.support.site.browser import browser_page
from tests.support.site.web import Surfer


def test_an_environment_is_grouped_with_the_condition_that_it_was_drawn_around():
    assert [condition_of(each) for each in PRESETS] == [each.name for each in CONDITIONS for _ in range(7)]
    drawn = [Environment("x", PRESETS[0].board, *rules) for rules in ((0.55,), (0.45,), (0.85,), (-0.01, 20))]
    assert [condition_of(each) for each in drawn] == [CONDITIONS[kind].name for kind in (3, 4, 2, 7)]
    unlike = [Environment("x", PRESETS[0].board, *rules) for rules in ((0.7,), (-0.01, 37), (0.6, 16))]
    assert {condition_of(each) for each in unlike} == {"All discs"}
    boards = [Environment("x", ("." * cols,) * rows, 0.6) for rows, cols in ((8, 8), (9, 10), (8, 12))]
    assert [size_of(each) for each in boards] == ["small", "medium", "large"]


async def test_the_page_says_what_blocks_a_run(still_arena):
    student = await still_arena.student()
    surfer = await Surfer.signed_in(student)
    assert "no active upload" in (await surfer.get("/runs")).text
    submission = await student.upload()
    await still_arena.report_smoke_test(submission["id"])
    start = f"/submissions/{submission['id']}/runs"
    for _ in range(3):
        assert f'action="{start}"' in (await surfer.get("/runs")).text
        address = (await surfer.post(start)).headers["Location"]
        assert "has not ended" in (await surfer.get("/runs?page=2")).text
        assert (await surfer.post(f"{address}/cancel")).headers["Location"] == address
    text = (await surfer.get("/runs")).text
    assert ("no runs left" in text, "The next frees <time" in text, start in text) == (True, True, False)
    assert (await surfer.post(start)).status == 429


async def test_a_run_moves_up_the_queue_as_earlier_ones_end(still_arena):
    (first, its_upload), (second, submission) = await still_arena.entrant(), await still_arena.entrant()
    earlier, run = await first.start_run(its_upload), await second.start_run(submission)
    place = (await first.get(f"runs/{earlier}"))["queue_place"]
    await finish_run(still_arena, earlier, heats=1)
    assert (await first.get(f"runs/{earlier}"))["queue_place"] is None
    assert (await second.get(f"runs/{run}"))["queue_place"] == place + 1
    await first.post(f"rounds/{earlier}/cancel")
    assert (await second.get(f"runs/{run}"))["queue_place"] == place


async def test_a_finished_run_is_added_up_and_compared_with_the_last_that_finished(still_arena):
    student, submission = await still_arena.entrant()
    surfer = await Surfer.signed_in(student)
    await finish_run(still_arena, first := await student.start_run(submission), faults={0: "load_error"})
    await fail_run(still_arena, failed := await student.start_run(submission))
    run = await student.start_run(submission)
    await finish_run(still_arena, run, skill=1, faults={1: "crash", 2: "crash"}, illegal={"too_slow": 2})

    report, before = await student.get(f"runs/{run}"), await student.get(f"runs/{first}")
    assert (report["previous"]["id"], report["previous"]["score"]) == (first, before["score"])
    assert before["previous"] is None
    totals, trials = report["totals"], report["score"]["environments"]
    assert (totals["faults"], totals["illegal_by_cause"]) == ({"crash": 2}, {"too_slow": 56})
    assert totals["most_clock_seconds"] == max(trial["clock_seconds"] for trial in trials)
    cells = [cell for cell in report["heat_map"] if cell["condition"] and cell["size"]]
    assert sum(cell["environments"] for cell in cells) == 28
    assert sum(cell["sae"] * cell["environments"] for cell in cells) / 28 == pytest.approx(report["sae"])

    text = (await surfer.get(f"/runs/{run}")).text
    assert f"Run {first} had a fault here: load_error" in text
    assert "<code>python -m arena_client.debug --env ladder-01</code>" in text
    assert "Replays open when the competition closes" in text
    assert AGENTS_WORDS not in text + report.text
    assert "It was refunded" in (await surfer.get(f"/runs/{failed}")).text

    pages = [await student.get(f"runs?per_page=2&page={number}") for number in (1, 2)]
    assert [page["page"]["next"] for page in pages] == [2, None]
    assert [(each["id"], each["sae"]) for page in pages for each in page["runs"]] == [
        (run, report["sae"]),
        (failed, None),
        (first, before["sae"]),
    ]

    other = await Surfer.signed_in(await still_arena.student())
    staff = await Surfer.signed_in(await still_arena.student(staff=True))
    assert (await other.get(f"/runs/{run}")).status == 404
    assert f'href="/rounds/{run}/games?environment=ladder-00"' in (await staff.get(f"/runs/{run}")).text


async def test_a_run_reports_each_ladder_environment_as_it_was_stored_and_does_not_rank(still_arena):
    student, submission = await still_arena.entrant()
    await finish_run(still_arena, run := await student.start_run(submission))
    report = await student.get(f"rounds/{run}")
    trials = report["score"]["environments"]
    assert [each["id"] for each in trials] == [each["id"] for each in (await student.get("envs"))["ladder"]]
    assert [(each["curve"], each["clock_seconds"], each["peak_memory_mib"] * MIB) for each in trials] == [
        (json.loads(trial.curve), trial.clock_seconds, trial.peak_memory_bytes)
        for trial in await stored.trials(still_arena, run)
    ]
    assert (report["standings"], (await student.get(f"leaderboard?round={run}")).status) == ([], 404)
    with pytest.raises(AioRpcError, match="only a finished league round"):
        await still_arena.staff.rounds.PublishRound(still_arena.staff.round_request(run))


@pytest.mark.long
async def test_in_a_browser_a_run_is_followed_live_and_cancelling_asks_first(still_arena):
    student, _ = await still_arena.entrant()
    cookies = (await Surfer.signed_in(student)).cookies
    async with browser_page(base_url=still_arena.url) as page:
        await page.context.add_cookies(
            [{"name": name, "value": value, "url": still_arena.url} for name, value in cookies.items()]
        )
        await page.goto("/runs")
        await page.get_by_role("button", name="Start a scored run").click()
        await expect(page.get_by_role("status")).to_contain_text("in the queue")
        questions = []
        page.once("dialog", lambda dialog: questions.append(dialog.message) or dialog.dismiss())
        await page.get_by_role("button", name="Cancel the run").click()
        assert "not refunded" in questions[0]

        run = (await student.get("runs"))["live_id"]
        await finish_run(still_arena, run, heats=3)
        await expect(page.get_by_role("status")).to_contain_text("3 of 28")
        await finish_run(still_arena, run)
        await expect(page.get_by_role("img", name="Win rate in ladder-")).to_have_count(28)
