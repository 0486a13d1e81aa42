"""The services that the scheduler calls."""

import grpc
from google.protobuf.empty_pb2 import Empty

from arena_client.limits import Limits
from arena_common.rpc import Code, Refusal
from arena_proto.v1 import (
    competition_pb2,
    competition_pb2_grpc,
    copying_pb2_grpc,
    envd_pb2_grpc,
    people_pb2_grpc,
    registry_pb2,
    registry_pb2_grpc,
)


class Peers:
    def __init__(self, registry: grpc.aio.Channel, envd: grpc.aio.Channel) -> None:
        self.accounts = registry_pb2_grpc.AccountsStub(registry)
        self.submissions = registry_pb2_grpc.SubmissionsStub(registry)
        self.competition = competition_pb2_grpc.CompetitionStub(registry)
        self.people = people_pb2_grpc.PeopleStub(registry)
        self.similarity = copying_pb2_grpc.SimilarityStub(registry)
        self.envd = envd_pb2_grpc.EnvdStub(envd)

    async def terms(self) -> competition_pb2.Terms:
        return await self.competition.GetTerms(Empty())

    async def limits(self) -> Limits:
        return Limits().changed((await self.terms()).limits)

    async def account(self, handle: str) -> registry_pb2.Account:
        """The registry refuses for an account that is not approved."""
        return await self.accounts.GetAccount(registry_pb2.GetAccountRequest(handle=handle))

    async def viewer(self, actor: str) -> registry_pb2.Account | None:
        """An account that is not approved sees what a visitor sees."""
        try:
            return await self.account(actor) if actor else None
        except grpc.aio.AioRpcError as error:
            if error.code() != Code.PERMISSION_DENIED:
                raise
            return None

    async def staff(self, handle: str) -> registry_pb2.Account:
        account = await self.account(handle)
        if not account.staff:
            raise Refusal(Code.PERMISSION_DENIED, f"Only staff may do this, and {handle} is not staff.")
        return account

    async def staff_handle(self, handle: str) -> str:
        return (await self.staff(handle)).handle
