import asyncio
from datetime import datetime, timedelta

import asyncpg
import pytest
from grpc.aio import AioRpcError

from arena_proto.v1.scheduler_pb2 import RerunRequest
from arena_scheduler.rounds.runs import quota
from tests.support.data import edits
from tests.support.data.results import fail_run, finish_run
from tests.support.site.web import Surfer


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
        await edits.age_rounds(still_arena, age, run["id"])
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
    refused = await student.post(f"rounds/{run['id']}/cancel")
    assert (refused.status, refused["detail"].startswith(f"Run {run['id']} is cancelled")) == (409, True)
    assert "no run or round" in (await student.get("runs/999999999"))["detail"]


def test_after_the_quota_is_lowered_the_next_free_run_is_the_one_that_helps():
    assert quota(["mon", "tue", "wed"], 1) == (0, "wed")
    assert quota(["mon", "tue", "wed"], 3) == (0, "mon")
    assert quota(["mon"], 0) == (0, None)


async def rerun(arena, run):
    return (await arena.staff.rounds.Rerun(RerunRequest(actor="operator", id=run))).id


async def end(arena, run, how):
    if how == "cancelled":
        await arena.staff.rounds.CancelRound(arena.staff.round_request(run))
    else:
        await {"finished": finish_run, "failed": fail_run}[how](arena, run)


@pytest.mark.parametrize(
    ("endings", "cost"),
    [
        ("cancelled", 1),
        ("failed", 0),
        ("finished failed", 1),
        ("failed cancelled", 1),
        ("failed failed", 0),
        ("cancelled failed cancelled", 1),
    ],
)
async def test_a_run_and_its_reruns_cost_one_unless_the_arena_failed_them_all(still_arena, endings, cost):
    student, submission = await still_arena.entrant()
    run = None
    for how in endings.split():
        run = await rerun(still_arena, run) if run else await student.start_run(submission)
        assert (await student.get("quota"))["remaining"] == 2
        await end(still_arena, run, how)
    assert (await student.get("quota"))["remaining"] == 3 - cost


async def test_a_rerun_frees_when_the_original_would_have_and_needs_no_run_left(still_arena):
    student, submission = await still_arena.entrant()
    first, *_ = [await spend(student, submission) for _ in range(3)]
    before = (await student.get("quota")).json
    await end(still_arena, await rerun(still_arena, first["id"]), "cancelled")
    assert (await student.get("quota")).json == before
    await edits.age_rounds(still_arena, timedelta(hours=169), first["id"])
    assert (await student.get("quota"))["remaining"] == 1


async def test_a_rerun_has_the_same_submission_and_both_pages_say_so(still_arena):
    student, submission = await still_arena.entrant()
    old = (await spend(student, submission))["id"]
    await still_arena.report_smoke_test((await student.upload())["id"])
    new = await rerun(still_arena, old)
    assert (await student.get(f"runs/{new}"))["submission_id"] == submission["id"]
    surfer = await Surfer.signed_in(student)
    assert f're-run of <a href="/runs/{old}">' in (await surfer.get(f"/runs/{new}")).text
    assert f'again as <a href="/runs/{new}">' in (await surfer.get(f"/runs/{old}")).text


async def test_a_rerun_waits_for_the_live_run_and_only_the_last_of_a_chain_is_repeated(still_arena):
    student, submission = await still_arena.entrant()
    old = (await spend(student, submission))["id"]
    live = await student.start_run(submission)
    for run in (old, live):
        with pytest.raises(AioRpcError, match=f"run {live} has not ended"):
            await rerun(still_arena, run)
    await end(still_arena, live, "cancelled")
    new = await rerun(still_arena, old)
    assert (await student.post(f"submissions/{submission['id']}/runs")).status == 409
    with pytest.raises(AioRpcError, match=f"already, as run {new}"):
        await rerun(still_arena, old)
