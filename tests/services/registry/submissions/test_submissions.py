import asyncio
import random
import zipfile

import asyncpg
import pytest

from arena_client.screen.bundle import pack
from arena_proto.v1.registry_pb2 import StaffRequest, SubmissionId
from tests.support.agents import FIRST, WARNED


async def uploads(student, count, content=FIRST):
    return [(await student.upload(content))["id"] for _ in range(count)]


async def active(student):
    return [each["id"] for each in (await student.get("submissions"))["submissions"] if each["active"]]


async def test_an_upload_is_testing_with_its_job_queued(still_arena):
    reply = await (await still_arena.student()).upload()
    assert (reply.status, reply["status"], reply["active"]) == (201, "testing", False)
    assert await still_arena.sql("SELECT 1 FROM pgqueuer WHERE dedupe_key = $1", f"smoke_test:{reply['id']}")


async def test_a_rejected_upload_gives_its_findings_and_is_not_kept(still_arena):
    student = await still_arena.student()
    reply = await student.upload(FIRST + "eval('1')\n")
    assert (reply.status, reply.headers["Content-Type"]) == (422, "application/problem+json")
    [finding] = reply["findings"]
    assert (finding["file"], finding["line"]) == ("agent.py", FIRST.count("\n") + 1)
    assert finding["remedy"] in reply["detail"]
    assert (await student.get("submissions"))["submissions"] == []


async def test_an_upload_larger_than_a_grpc_message_is_kept_whole(still_arena, tmp_path):
    files = {"agent.py": FIRST.encode(), "weights.bin": random.Random(0).randbytes(6_000_000)}
    reply = await (await still_arena.student()).upload(pack(files), "big.zip")
    still_arena.admin_json("submissions", "download", reply["id"], tmp_path / "saved.zip")
    with zipfile.ZipFile(tmp_path / "saved.zip") as saved:
        assert {name: saved.read(name) for name in saved.namelist()} == files


async def test_an_upload_over_the_limit_is_refused(still_arena):
    reply = await (await still_arena.student()).upload(b"PK\3\4" + bytes(21 * 2**20), "huge.zip")
    assert (reply.status, "20 MiB" in reply["detail"]) == (422, True)


async def test_the_last_that_passed_is_active_and_a_failure_changes_nothing(still_arena):
    student = await still_arena.student()
    first, second, third = await uploads(student, 3)
    await still_arena.report_smoke_test(first)
    assert await active(student) == [first]
    await still_arena.report_smoke_test(second)
    await still_arena.report_smoke_test(third, passed=False)
    assert await active(student) == [second]
    assert (await student.get("runs"))["runs"] == []  # only asking starts one


async def test_an_older_upload_that_passes_late_does_not_displace_a_newer(still_arena):
    student = await still_arena.student()
    older, newer = await uploads(student, 2)
    await still_arena.report_smoke_test(newer)
    await still_arena.report_smoke_test(older)
    assert await active(student) == [newer]


async def test_results_that_come_together_leave_the_newest_active(still_arena):
    student = await still_arena.student()
    ids = await uploads(student, 5)
    await asyncio.gather(*(still_arena.report_smoke_test(each) for each in reversed(ids)))
    assert await active(student) == ids[-1:]
    with pytest.raises(asyncpg.UniqueViolationError):
        await still_arena.sql("UPDATE registry.submissions SET active = true WHERE id = $1", ids[0])


async def test_a_student_can_go_back_but_only_to_one_that_passed(still_arena):
    student = await still_arena.student()
    first, failed, last = await uploads(student, 3)
    for each in (first, failed, last):
        await still_arena.report_smoke_test(each, passed=each != failed)
    assert (await student.post(f"submissions/{failed}/activate")).status == 409
    assert (await student.post(f"submissions/{first}/activate"))["active"]
    await still_arena.report_smoke_test(last, attempt=1)  # a repeated report
    assert await active(student) == [first]


async def test_warnings_need_acknowledging_and_then_reading(still_arena):
    student, clean = await still_arena.entrant()
    [warned] = await uploads(student, 1, WARNED)
    await still_arena.report_smoke_test(warned)
    assert await active(student) == [clean["id"]]
    assert "acknowledge" in (await student.post(f"submissions/{warned}/activate"))["detail"]

    assert (await student.post(f"submissions/{warned}/acknowledge"))["active"]
    refused = await student.post(f"submissions/{warned}/runs")
    assert (refused.status, "staff must read" in refused["detail"]) == (409, True)
    entries = await still_arena.staff.rounds.PreviewLeague(StaffRequest(actor="operator"))
    assert "staff must read" in {each.handle: each.reason for each in entries.left_out}[student.handle]

    still_arena.admin_json("submissions", "mark-read", warned)
    assert (await student.post(f"submissions/{warned}/runs")).status == 202
    entries = await still_arena.staff.rounds.PreviewLeague(StaffRequest(actor="operator"))
    assert {each.handle: each.submission_id for each in entries.entrants}[student.handle] == warned


async def test_only_the_current_attempt_at_a_smoke_test_counts(still_arena):
    student = await still_arena.student()
    [submission] = await uploads(student, 1)
    stale, current = [
        await still_arena.as_worker.BeginSmokeTest(SubmissionId(id=submission)) for _ in range(2)
    ]
    await still_arena.report_smoke_test(submission, passed=False, attempt=stale.attempt)
    assert (await student.get(f"submissions/{submission}"))["status"] == "testing"
    await still_arena.report_smoke_test(submission, attempt=current.attempt)
    assert (await student.get(f"submissions/{submission}"))["status"] == "passed"
    assert (await still_arena.as_worker.BeginSmokeTest(SubmissionId(id=submission))).attempt == 0


async def test_three_errors_end_a_smoke_test_without_blaming_the_upload(still_arena):
    student = await still_arena.student()
    [submission] = await uploads(student, 1)
    for expected in ("testing", "testing", "failed"):
        attempt = await still_arena.as_worker.BeginSmokeTest(SubmissionId(id=submission))
        for _ in range(2):
            await still_arena.as_worker.ReportSmokeError(attempt)
        reply = await student.get(f"submissions/{submission}")
        assert reply["status"] == expected
    assert "not this upload" in reply["smoke"]["problem"]
