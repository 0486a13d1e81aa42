import asyncio
from datetime import datetime, timedelta

import asyncpg
import pytest

from arena_scheduler.runs import quota


async def spend(student, submission):
    run = await student.start_run(submission)
    return (await student.post(f"rounds/{run}/cancel")).json


async def test_three_runs_a_week_and_cancelling_refunds_nothing(still_arena):
    student, submission = await still_arena.entrant()
    assert (await student.get("quota")).json == {"remaining": 3, "next_free_at": None}
    runs = [await spend(student, submission) for _ in range(3)]
    assert [run["status"] for run in runs] == ["cancelled"] * 3

    left = await student.get("quota")
    frees = datetime.fromisoformat(runs[0]["created_at"]) + timedelta(days=7)
    assert (left["remaining"], datetime.fromisoformat(left["next_free_at"])) == (0, frees)
    refused = await student.post(f"submissions/{submission['id']}/runs")
    assert (refused.status, f"{frees:%Y-%m-%d %H:%M}" in refused["detail"]) == (429, True)


async def test_each_run_frees_seven_days_after_it_was_queued(still_arena):
    student, submission = await still_arena.entrant()
    for age in (timedelta(days=7, seconds=1), timedelta(days=6, hours=23)):
        run = await spend(student, submission)
        await still_arena.sql(
            "UPDATE scheduler.rounds SET created_at = now() - $1::interval WHERE id = $2", age, run["id"]
        )
    assert (await student.get("quota"))["remaining"] == 2


async def test_twenty_requests_at_once_spend_one_run(still_arena):
    student, submission = await still_arena.entrant()
    replies = await asyncio.gather(*(student.post(f"submissions/{submission['id']}/runs") for _ in range(20)))
    assert sorted(reply.status for reply in replies) == [202] + [409] * 19
    assert (await student.get("quota"))["remaining"] == 2


async def test_the_database_itself_refuses_a_second_live_run(still_arena):
    student, submission = await still_arena.entrant()
    cancelled = await spend(student, submission)
    await student.start_run(submission)
    with pytest.raises(asyncpg.UniqueViolationError):
        await still_arena.sql("UPDATE scheduler.rounds SET status = 'queued' WHERE id = $1", cancelled["id"])


async def test_only_the_active_upload_can_be_scored_and_a_refusal_spends_nothing(still_arena):
    student, older = await still_arena.entrant()
    newer = (await student.upload()).json
    assert "smoke test" in (await student.post(f"submissions/{newer['id']}/runs"))["detail"]
    await still_arena.report_smoke_test(newer["id"])
    refused = await student.post(f"submissions/{older['id']}/runs")
    assert (refused.status, "not the active" in refused["detail"]) == (409, True)
    assert (await student.get("quota"))["remaining"] == 3


async def test_a_run_that_has_ended_cannot_be_cancelled(still_arena):
    student, submission = await still_arena.entrant()
    run = await spend(student, submission)
    assert (await student.post(f"rounds/{run['id']}/cancel")).status == 409


def test_after_the_quota_is_lowered_the_next_free_run_is_the_one_that_helps():
    assert quota(["mon", "tue", "wed"], 1) == (0, "wed")
    assert quota(["mon", "tue", "wed"], 3) == (0, "mon")
    assert quota(["mon"], 0) == (0, None)
