"""Every gRPC method of the registry and the scheduler, as each process and as each kind of person."""

import re
from contextlib import AsyncExitStack
from pathlib import Path

import grpc
import pytest
from google.protobuf import descriptor_pool, message_factory

from arena_common.net.certificates import ROLES
from arena_common.net.rpc import open_channel, open_staff_channel
from arena_common.net.stubs import ArenaStubs
from tests.support.spare_arenas import empty_arena

PEOPLE = ["student", "assistant", "instructor"]
# The method, the least role of its actor, and the certificates that may call it.
TABLE = {
    method: (least, certificates)
    for method, least, *certificates in map(
        str.split, Path(__file__).with_name("roles.txt").read_text().splitlines()
    )
}
TURNED_AWAY = re.compile(r"may not call|Only staff may|Only an instructor may|That token is not known")


@pytest.fixture(scope="module")
async def arena():
    async with empty_arena() as arena, AsyncExitStack() as stack:
        address = arena.settings.staff_address

        async def stubs(channel):
            return ArenaStubs(
                *[await stack.enter_async_context(channel(to)) for to in ("registry", "scheduler")]
            )

        authority = (arena.settings.tls_dir / "authority.crt").read_text()
        arena.people = {
            role: await arena.student(staff=role == "instructor", assistant=role == "assistant")
            for role in PEOPLE
        }
        tokens = {"nobody": "unknown"} | {role: person.token for role, person in arena.people.items()}
        arena.by_token, arena.by_certificate = {}, {}
        for who, token in tokens.items():
            arena.by_token[who] = await stubs(
                lambda to, token=token: open_staff_channel(address, authority, token, to=to)
            )
        for role in ROLES:
            arena.by_certificate[role] = await stubs(
                lambda to, role=role: open_channel(arena.settings, role=role, to=to)
            )
        yield arena


def method_of(name):
    return descriptor_pool.Default().FindMethodByName(f"arena.v1.{name}")


async def gets_in(stubs, name, actor):
    """An empty request is mostly refused by the handler, which is as good as a reply."""
    rpc = method_of(name)
    request = message_factory.GetMessageClass(rpc.input_type)()
    if hasattr(request, "actor"):
        request.actor = actor
    call = getattr(getattr(stubs, rpc.containing_service.name.lower()), rpc.name)
    try:
        reply = call(iter([request]) if rpc.client_streaming else request, timeout=120)
        _ = [each async for each in reply] if rpc.server_streaming else await reply
    except grpc.aio.AioRpcError as error:
        if error.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.UNIMPLEMENTED):
            raise
        return not TURNED_AWAY.search(error.details())
    return True


async def test_the_table_has_every_method(arena):
    stubs = vars(arena.by_certificate["admin"]).values()
    served = [
        f"{type(stub).__name__.removesuffix('Stub')}.{method}" for stub in stubs for method in vars(stub)
    ]
    assert sorted(TABLE) == sorted(served)


@pytest.mark.parametrize("name", TABLE)
async def test_each_caller_gets_what_the_table_says(arena, name):
    least, certificates = TABLE[name]
    allowed = PEOPLE[PEOPLE.index(least) :]
    teacher = arena.people["instructor"].handle
    admitted = [role for role, stubs in arena.by_certificate.items() if await gets_in(stubs, name, teacher)]
    assert admitted == sorted(certificates)
    if "actor" in method_of(name).input_type.fields_by_name:
        stubs = arena.by_certificate[certificates[-1]]
        assert [role for role in PEOPLE if await gets_in(stubs, name, arena.people[role].handle)] == allowed

    # With a credential, the request's own actor counts for nothing.
    with_credentials = [who for who, stubs in arena.by_token.items() if await gets_in(stubs, name, teacher)]
    is_for_staff = "admin" in certificates and name != "Final.ExportSealed"
    assert with_credentials == [role for role in allowed if role != "student" and is_for_staff]
