"""What a student's pages say of their own place in the term. They show even while the scheduler is down."""

from collections.abc import Awaitable
from typing import TypeVar

import grpc

from arena_gateway.models.competition import OwnDeadline
from arena_gateway.models.final import OwnEntry
from arena_gateway.models.submissions import Faults, Submission
from arena_gateway.pages.routing import Visit
from arena_proto.v1.competition_pb2 import OwnDeadlineRequest
from arena_proto.v1.final_pb2 import FinalRequest
from arena_proto.v1.registry_pb2 import SubmissionRequest

NOTICE_SECONDS = 2

Reply = TypeVar("Reply")


async def if_answered(call: Awaitable[Reply]) -> Reply | None:
    try:
        return await call
    except grpc.aio.AioRpcError:
        return None


async def own_deadline(visit: Visit) -> OwnDeadline:
    return OwnDeadline.of(
        await visit.backend.competition.GetOwnDeadline(OwnDeadlineRequest(actor=visit.actor))
    )


async def own_entry(visit: Visit) -> OwnEntry | None:
    entry = await if_answered(
        visit.backend.final.GetOwnEntry(FinalRequest(actor=visit.actor), timeout=NOTICE_SECONDS)
    )
    return OwnEntry.of(entry) if entry else None


async def own_faults(visit: Visit, submission: Submission | None) -> Faults | None:
    request = SubmissionRequest(actor=visit.actor, id=submission.id if submission else 0)
    faults = await if_answered(visit.backend.classroom.GetOwnFaults(request, timeout=NOTICE_SECONDS))
    return Faults.of(faults) if faults else None
