"""Every signed call, made with `arena admin`'s certificate in a student's name.

A command often makes a harmless call first, whose refusal would hide a missing check on the next.
"""

import pytest
from google.protobuf import message_factory
from grpc import StatusCode
from grpc.aio import AioRpcError

from arena_common.net.rpc import open_channel
from arena_proto.v1 import (
    competition_pb2,
    final_pb2,
    gauntlet_pb2,
    matches_pb2,
    people_pb2,
    registry_pb2,
    review_pb2,
    scheduler_pb2,
)

PROTOS = {
    "registry": (competition_pb2, people_pb2, registry_pb2, review_pb2),
    "scheduler": (final_pb2, gauntlet_pb2, matches_pb2, scheduler_pb2),
}
FOR_STUDENTS_TOO = {
    "CancelRound",
    "GetFinal",
    "GetMatch",
    "GetRound",
    "GetSubmission",
    "ListOpponents",
    "ListSubmissions",
}


def signed_methods(protos):
    services = (service for proto in protos for service in proto.DESCRIPTOR.services_by_name.values())
    methods = (method for service in services for method in service.methods)
    return [method for method in methods if "actor" in method.input_type.fields_by_name]


async def refusal(channel, method, **fields):
    kind = message_factory.GetMessageClass(method.input_type)
    # Each shape of call is a stream on the wire.
    call = channel.unary_stream(
        f"/{method.containing_service.full_name}/{method.name}", kind.SerializeToString
    )
    known = {name: value for name, value in fields.items() if name in method.input_type.fields_by_name}
    try:
        await call(kind(**known)).read()
    except AioRpcError as error:
        return error.details() if error.code() == StatusCode.PERMISSION_DENIED else None


@pytest.mark.parametrize("service", PROTOS)
async def test_a_student_is_refused_whatever_is_for_staff(still_arena, service):
    student, submission = await still_arena.entrant()
    run = await student.start_run(submission)
    async with open_channel(still_arena.settings, role="admin", to=service) as channel:
        refusals = {
            method.name: await refusal(channel, method, actor=student.handle, id=run, status="approved")
            for method in signed_methods(PROTOS[service])
            if method.name not in FOR_STUDENTS_TOO
        }
    assert [name for name, words in refusals.items() if not words] == []
    assert any("is not staff" in words for words in refusals.values())
