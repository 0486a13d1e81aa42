"""An account that is over its storage loses the files of uploads that nothing needs, and no others."""

import os
from datetime import UTC, datetime, timedelta

import pytest

from arena_client.screen.upload import screen_upload
from arena_common.database import open_pool, transaction
from arena_grading.uploads.screening import Verdict
from arena_proto.v1 import registry_pb2 as pb
from arena_proto.v1.competition_pb2 import ChangeTermsRequest, Terms
from arena_registry.service import serve
from arena_registry.submissions import intake, storage
from arena_registry.submissions.final_entries import final_entries
from tests.support.agents import FIRST, WARNED
from tests.support.arena import arena_without_worker
from tests.support.data import edits, stored
from tests.support.data.finals import refusal
from tests.support.data.uploads import zipped


@pytest.fixture(scope="module")
async def arena(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(intake, "screen_streamed", screen_here)
        path = tmp_path_factory.mktemp("storage")
        async with arena_without_worker(path, registry=serve, stored_mib_per_account=1) as arena:
            yield arena


async def screen_here(filename, upload, limits, spool):
    """With no new interpreter for each zip."""
    screened = screen_upload(filename, b"".join([piece async for piece in upload]), limits)
    spool.write(screened.code.bundle)
    spool.seek(0)
    return Verdict(screened.code.entry, tuple(screened.findings))


async def upload(arena, student, source=FIRST, *, passed=True, kib=300):
    """With `passed` None it stays untested. Whatever it displaces counts as displaced long ago."""
    reply = await student.upload(zipped({"agent.py": source, "data": os.urandom(kib * 1024)}), "agent.zip")
    assert reply.status == 201, reply.text
    if passed is not None:
        await arena.report_smoke_test(reply["id"], passed=passed)
    await arena.sql("UPDATE registry.submissions SET active_until = active_until - interval '1 hour'")
    return reply["id"]


async def with_files(arena, student):
    return {
        each.id for each in await stored.uploads(arena) if each.handle == student.handle and each.has_files
    }


async def test_what_was_played_or_is_active_stays_and_what_is_removed_says_so(arena):
    student = await arena.student()
    played = await upload(arena, student)
    await student.start_run({"id": played})
    unused, active = await upload(arena, student), await upload(arena, student)
    failed = [await upload(arena, student, passed=False) for _ in range(storage.KEEP_NEWEST + 1)]
    assert await with_files(arena, student) == {played, active, *failed[1:]}

    record = await student.get(f"submissions/{unused}")
    assert (record["status"], record["may_be_active"]) == ("passed", False)
    assert "upload it again" in record["blocker"]
    assert (await student.post(f"submissions/{unused}/activate")).status == 409
    request = pb.SubmissionRequest(actor="operator", id=failed[0])
    assert "were removed" in await refusal(arena.staff.submissions.Retest(request))


async def test_only_as_much_goes_as_must_and_a_failed_upload_goes_first(arena):
    student = await arena.student()
    passed = await upload(arena, student, kib=400)
    await upload(arena, student, passed=False, kib=400)
    rest = [await upload(arena, student, kib=kib) for kib in (1, 1, 1, 1, 1, 400)]
    assert await with_files(arena, student) == {passed, *rest}


async def test_what_the_final_takes_or_waits_for_stays_whatever_follows(arena):
    student = await arena.student()
    entry, unread, unacknowledged = [await upload(arena, student, each) for each in (FIRST, WARNED, WARNED)]
    await student.post(f"submissions/{unread}/acknowledge")
    for _ in range(storage.KEEP_NEWEST):
        await upload(arena, student, passed=False)
    await edits.age_uploads(arena, timedelta(hours=2))
    late = await upload(arena, student, kib=1)  # so the active one is late, and is not the final's

    deadline = f"{datetime.now(UTC) - timedelta(hours=1):%Y-%m-%d %H:%M:%S} UTC"
    change = ChangeTermsRequest(actor="operator", values={"deadline": deadline}, override=True)
    await arena.staff.competition.ChangeTerms(change)
    try:
        async with open_pool(arena.settings, "registry") as pool, transaction(pool) as connection:
            before = await final_entries(connection, Terms(), student.handle)
            await storage.make_room(connection, late, max_bytes=0)
            assert await final_entries(connection, Terms(), student.handle) == before
    finally:
        await arena.staff.competition.ChangeTerms(ChangeTermsRequest(actor="operator", reset=["deadline"]))
    assert [each.submission_id for each in before.entrants] == [entry]
    assert {entry, unread, unacknowledged} <= await with_files(arena, student)


async def test_uploads_that_wait_for_their_tests_are_bounded_too(arena):
    student = await arena.student()
    numbers = [await upload(arena, student, passed=None) for _ in range(storage.KEEP_NEWEST + 2)]
    assert await with_files(arena, student) == set(numbers) - {numbers[1]}
    assert (await student.get(f"submissions/{numbers[1]}"))["smoke"]["problem"] == storage.NOT_TESTED
