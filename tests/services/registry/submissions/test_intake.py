"""An upload is on record from its last byte, and is judged whatever happens next."""

import asyncio
import io
import os
from datetime import UTC, datetime, timedelta

import pytest
from google.protobuf.empty_pb2 import Empty

from arena_client.screen.bundle import pack
from arena_common.database import open_pool
from arena_common.net.rpc import open_channel
from arena_grading.uploads.screening import ScreenFailed
from arena_proto.v1 import registry_pb2 as pb
from arena_proto.v1.competition_pb2 import ChangeTermsRequest
from arena_proto.v1.registry_pb2_grpc import SubmissionsStub
from arena_registry.service import serve
from arena_registry.submissions import intake, service
from tests.support.agents import FIRST, WARNED
from tests.support.arena import arena_without_worker, eventually
from tests.support.data import stored
from tests.support.data.finals import refusal
from tests.support.data.uploads import zipped
from tests.support.machine.shortcuts import screen_small_files_here


class Screen:
    """The screen, behind a gate."""

    def __init__(self):
        self.gate, self.broken, self.running, self.most = asyncio.Event(), False, 0, 0
        self.begun = []

    async def __call__(self, *arguments):
        self.begun.append(arguments[0])
        self.running += 1
        self.most = max(self.most, self.running)
        try:
            await self.gate.wait()
            if self.broken:
                raise ScreenFailed("as the test asked")
            return await screen_small_files_here(*arguments)
        finally:
            self.running -= 1


@pytest.fixture(scope="module")
async def arena(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(intake, "RETRY_SECONDS", 0.1)
        patch.setattr(service, "SCREEN_WAIT_SECONDS", 0)
        async with arena_without_worker(tmp_path_factory.mktemp("intake"), registry=serve) as arena:
            yield arena


@pytest.fixture
async def screen(arena, monkeypatch):
    monkeypatch.setattr(intake, "screen_streamed", screen := Screen())
    yield screen
    await arena.staff.competition.ChangeTerms(ChangeTermsRequest(actor="operator", reset=["deadline"]))


async def set_deadline(arena, moment):
    values = {"deadline": f"{moment:%Y-%m-%d %H:%M:%S} UTC"}
    await arena.staff.competition.ChangeTerms(
        ChangeTermsRequest(actor="operator", values=values, override=True)
    )


async def screened(arena, number):
    await stored.until_an_upload(arena, number, lambda each: each.has_files)


async def test_an_upload_whose_screen_outlasts_the_deadline_is_answered_and_counts(arena, screen):
    student = await arena.student()
    reply = await student.upload(WARNED)
    assert (reply.status, reply["status"], reply["findings"]) == (201, "testing", [])
    await set_deadline(arena, datetime.fromisoformat(reply["created_at"]))
    entries = await arena.staff.rounds.PreviewLeague(pb.StaffRequest(actor="operator"))
    assert str(reply["id"]) in {each.handle: each.reason for each in entries.pending}[student.handle]
    request = pb.SubmissionRequest(actor="operator", id=reply["id"])
    assert "has no files" in await refusal(arena.staff.submissions.MarkRead(request))

    async def has_passed():
        return (await arena.staff.competition.GetTerms(Empty())).deadline.passed

    await eventually(has_passed)
    screen.gate.set()
    await screened(arena, reply["id"])
    await arena.report_smoke_test(reply["id"])
    judged = await student.post(f"submissions/{reply['id']}/acknowledge")
    assert (judged["active"], judged["late"], judged["created_at"]) == (True, False, reply["created_at"])
    assert judged["findings"]


async def test_its_time_is_when_the_gateway_had_its_last_byte(arena, screen):
    student, now = await arena.student(), datetime.now(UTC)
    await set_deadline(arena, now - timedelta(seconds=5))
    screen.gate.set()
    async with open_channel(arena.settings, role="gateway", to="registry") as channel:

        def upload(seconds_ago):
            moment = now - timedelta(seconds=seconds_ago)
            piece = pb.UploadPiece(
                actor=student.handle, filename="agent.py", data=FIRST.encode(), received_at=moment
            )
            return SubmissionsStub(channel).Upload(iter([piece]))

        assert "Your deadline was" in await refusal(upload(3))
        accepted = (await upload(6)).submission
    assert not accepted.late
    await screened(arena, accepted.id)


async def test_a_rejection_that_its_sender_did_not_wait_for_stays_on_record(arena, screen):
    student = await arena.student()
    number = (await student.upload(FIRST + "eval('1')\n"))["id"]
    screen.gate.set()
    judged = await student.wait(f"submissions/{number}", "testing")
    assert (judged["status"], judged["arena_failed"]) == ("failed", False)
    assert judged["findings"][0]["remedy"] in judged["smoke"]["problem"]
    assert "refused by the screen" in judged["blocker"]
    request = pb.SubmissionRequest(actor="operator", id=number)
    assert "has no files" in await refusal(arena.staff.submissions.Retest(request))


async def test_a_broken_screen_keeps_the_upload_for_staff_to_retest(arena, screen):
    student, screen.broken = await arena.student(), True
    screen.gate.set()
    number = (await student.upload())["id"]
    assert (await student.wait(f"submissions/{number}", "testing"))["arena_failed"]
    screen.broken = False
    await arena.staff.submissions.Retest(pb.SubmissionRequest(actor="operator", id=number))
    await screened(arena, number)
    await arena.report_smoke_test(number)
    assert (await student.get(f"submissions/{number}"))["active"]


async def test_what_a_stopped_registry_left_unscreened_is_taken_up(arena, screen):
    student = await arena.student()
    screen.gate.set()
    async with open_pool(arena.settings, "registry") as pool, pool.acquire() as connection:
        arrival = (student.handle, "agent.py", io.BytesIO(FIRST.encode()), intake.Limits(), datetime.now(UTC))
        await screened(arena, await intake.record_arrival(connection, *arrival))


async def test_at_most_two_are_screened_at_once(arena, screen):
    numbers = [(await (await arena.student()).upload())["id"] for _ in range(5)]
    screen.gate.set()
    for number in numbers:
        await screened(arena, number)
    assert screen.most == 2


async def until_begun(screen, filename):
    async def has_begun():
        return filename in screen.begun

    await eventually(has_begun)


async def test_a_student_has_one_screen_at_a_time_and_holds_up_nobody(arena, screen):
    eager, other = await arena.student(), await arena.student()
    numbers = [(await eager.upload(filename="eager.py"))["id"] for _ in range(3)]
    await other.upload(filename="other.py")
    await until_begun(screen, "other.py")
    assert sorted(screen.begun) == ["eager.py", "other.py"]
    screen.gate.set()
    for number in numbers:
        await screened(arena, number)


async def test_large_uploads_hold_up_no_small_one_and_come_back_whole(arena, screen):
    files = {"agent.py": FIRST.encode(), "weights.bin": os.urandom(intake.LARGE_BYTES + 12345)}
    numbers = [(await (await arena.student()).upload(zipped(files), "large.zip"))["id"] for _ in range(3)]
    await (await arena.student()).upload(filename="small.py")
    await until_begun(screen, "small.py")
    screen.gate.set()
    for number in numbers:
        await screened(arena, number)
    pieces = [piece.data async for piece in arena.as_worker.Download(pb.SubmissionId(id=numbers[0]))]
    assert b"".join(pieces) == pack(files)


async def test_a_students_next_smoke_test_joins_the_back_of_the_queue(arena, screen):
    eager, other = await arena.student(), await arena.student()
    screen.gate.set()
    numbers = []
    for student in (eager, eager, eager, other):
        numbers.append((await student.upload())["id"])
        await screened(arena, numbers[-1])

    async def queued():
        jobs = await arena.sql("SELECT payload FROM pgqueuer WHERE entrypoint = 'smoke_test' ORDER BY id")
        return [numbers.index(int(payload)) for (payload,) in jobs if int(payload) in numbers]

    assert await queued() == [0, 3]
    await arena.report_smoke_test(numbers[0])
    assert await queued() == [0, 3, 1]
