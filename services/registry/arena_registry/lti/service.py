"""gRPC handlers for LTI."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta

from google.protobuf.empty_pb2 import Empty

from arena_common.database import Connection, Pool, audit, transaction
from arena_common.lms.addresses import REGISTER
from arena_common.net.roles import INSTRUCTOR, callers, for_staff
from arena_common.net.rpc import Context, forbidden, require
from arena_common.settings import Settings
from arena_proto.v1 import lti_pb2 as pb
from arena_proto.v1 import lti_pb2_grpc
from arena_proto.v1.registry_pb2 import StaffRequest
from arena_registry.accounts import statuses
from arena_registry.accounts.lookup import described_account
from arena_registry.lti import deliveries, keys, setup
from arena_registry.sign_in import codes

REGISTRATION_LIFETIME = timedelta(days=14)  # it may have to wait for the LMS's administrator


class Lti(lti_pb2_grpc.LtiServicer):
    def __init__(self, pool: Pool, settings: Settings) -> None:
        self._pool = pool
        self._site_url = settings.site_url

    @for_staff(INSTRUCTOR)
    async def GetLtiSetup(self, request: StaffRequest, context: Context) -> pb.LtiSetup:
        return await setup.read(self._pool, self._site_url)

    @for_staff(INSTRUCTOR)
    async def BeginRegistration(self, request: StaffRequest, context: Context) -> pb.RegistrationLink:
        async with self._change() as connection:
            await setup.refuse_a_second_platform(connection)
            secret = await codes.issue(connection, "registration", request.actor, REGISTRATION_LIFETIME)
            await audit(connection, request.actor, "lti.issue_registration_link")
        return pb.RegistrationLink(url=f"{self._site_url}{REGISTER}/{secret}")

    @for_staff(INSTRUCTOR)
    async def SetPlatform(self, request: pb.SetPlatformRequest, context: Context) -> pb.LtiSetup:
        values = {field.name: getattr(request, field.name) for field in pb.LtiPlatform.DESCRIPTOR.fields}
        async with self._change() as connection:
            await setup.set_platform(connection, request.actor, pb.LtiPlatform(**values))
            return await setup.read(connection, self._site_url)

    @for_staff(INSTRUCTOR)
    async def ConnectCourse(self, request: pb.ConnectCourseRequest, context: Context) -> pb.LtiSetup:
        async with self._change() as connection:
            await setup.connect(connection, request.actor, request.code)
            return await setup.read(connection, self._site_url)

    @for_staff(INSTRUCTOR)
    async def RemovePlatform(self, request: StaffRequest, context: Context) -> pb.LtiSetup:
        async with self._change() as connection:
            await setup.remove(connection, request.actor)
            return await setup.read(connection, self._site_url)

    @for_staff(INSTRUCTOR)
    async def SignAssertion(self, request: StaffRequest, context: Context) -> pb.Assertion:
        return pb.Assertion(jwt=await keys.assertion(self._pool, await setup.platform(self._pool)))

    @for_staff(INSTRUCTOR)
    async def BeginSending(self, request: pb.BeginSendingRequest, context: Context) -> pb.Sending:
        async with transaction(self._pool) as connection:
            await setup.platform(connection)
            return await deliveries.begin_sending(connection, request)

    @for_staff(INSTRUCTOR)
    async def BeginDelivery(self, request: pb.DeliveryRequest, context: Context) -> pb.Delivery:
        async with transaction(self._pool) as connection:
            return await deliveries.begin(connection, request)

    @for_staff(INSTRUCTOR)
    async def EndDelivery(self, request: pb.DeliveryRequest, context: Context) -> Empty:
        async with transaction(self._pool) as connection:
            await deliveries.end(connection, request)
        return Empty()

    @for_staff(INSTRUCTOR)
    async def EndSending(self, request: pb.EndSendingRequest, context: Context) -> Empty:
        async with transaction(self._pool) as connection:
            await deliveries.end_sending(connection, request)
        return Empty()

    @for_staff(INSTRUCTOR)
    async def ListDeliveries(self, request: StaffRequest, context: Context) -> pb.Deliveries:
        async with transaction(self._pool) as connection:
            return await deliveries.read_all(connection)

    @callers("gateway")
    async def GetPlatform(self, request: Empty, context: Context) -> pb.LtiPlatform:
        return await setup.platform(self._pool)

    @callers("gateway")
    async def GetCourse(self, request: Empty, context: Context) -> pb.LtiCourse:
        return (await setup.read(self._pool)).course

    @callers("gateway")
    async def GetKeySet(self, request: Empty, context: Context) -> pb.KeySet:
        return pb.KeySet(json=await keys.key_set(self._pool))

    @callers("gateway")
    async def CheckRegistration(self, request: pb.Registration, context: Context) -> Empty:
        await _issuer_of(self._pool, request)
        return Empty()

    @callers("gateway")
    async def EndRegistration(self, request: pb.Registration, context: Context) -> Empty:
        async with self._change() as connection:
            await setup.set_platform(connection, await _issuer_of(connection, request), request.platform)
        return Empty()

    @asynccontextmanager
    async def _change(self) -> AsyncIterator[Connection]:
        async with transaction(self._pool) as connection:
            await statuses.lock_people(connection)
            yield connection


async def _issuer_of(database: Pool | Connection, registration: pb.Registration) -> str:
    """Checks that the registration link is still valid, and returns the instructor who issued it."""
    handle = await codes.read(database, "registration", registration.secret)
    if handle is None:
        raise forbidden(
            "This registration address has been used or has expired; "
            "an instructor makes a new one under Staff, Course."
        )
    await setup.refuse_a_second_platform(database)
    return require(await described_account(database, handle), INSTRUCTOR)
