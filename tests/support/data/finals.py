"""Staff's and students' steps around the final, in an arena that has no worker."""

from datetime import timedelta

import grpc
import pytest

from arena_proto.v1.competition_pb2 import ChangeTermsRequest, ExtendDeadlineRequest
from arena_proto.v1.final_pb2 import FinalRequest
from arena_proto.v1.people_pb2 import ImportRosterRequest, RosterStudent
from arena_proto.v1.registry_pb2 import SubmissionRequest
from tests.support.agents import FIRST
from tests.support.data import edits

STAFF = FinalRequest(actor="operator")
FAR_AHEAD = "2999-03-16 23:59 UTC"


async def refusal(call):
    with pytest.raises(grpc.aio.AioRpcError) as caught:
        await call
    assert caught.value.code() == grpc.StatusCode.FAILED_PRECONDITION
    return caught.value.details()


async def mark_read(arena, submission):
    await arena.staff.submissions.MarkRead(SubmissionRequest(actor="operator", id=submission["id"]))


async def passed_upload(arena, student, content=FIRST):
    reply = await student.upload(content)
    assert reply.status == 201, reply.text
    await arena.report_smoke_test(reply["id"])
    return reply.json


async def set_deadline(arena, when):
    await arena.staff.competition.ChangeTerms(ChangeTermsRequest(actor="operator", values={"deadline": when}))


async def let_the_deadline_pass(arena):
    """All that has happened moves a day back, and the deadline is an hour ago."""
    await edits.age_uploads(arena, timedelta(days=1))
    await arena.sql("UPDATE registry.choices SET at = at - interval '1 day'")
    [(now,)] = await arena.sql("SELECT now()")
    await set_deadline(arena, f"{now - timedelta(hours=1):%Y-%m-%d %H:%M} UTC")


async def extend(arena, handle, until=FAR_AHEAD, **options):
    """None removes the extension."""
    request = ExtendDeadlineRequest(actor="operator", handle=handle, until=until, **options)
    await arena.staff.competition.ExtendDeadline(request)


async def import_roster(arena, *handles):
    request = ImportRosterRequest(actor="operator")
    for line, handle in enumerate(handles, 2):
        request.rows.add(line=line, student=RosterStudent(student_id=f"id-{handle}", handle=handle))
    await arena.staff.people.ImportRoster(request)


async def aliases(arena):
    """By handle, as staff are told them."""
    final = await arena.staff.final.GetFinal(STAFF)
    league = await arena.staff.rounds.GetRound(arena.staff.round_request(final.round_id))
    return {row.handle: row.alias for row in league.standings}
