"""The services that the scheduler calls."""

import grpc
from google.protobuf.empty_pb2 import Empty

from arena_client.limits import Limits
from arena_common.database import Pool
from arena_common.net.rpc import Code
from arena_common.net.stubs import RegistryStubs
from arena_proto.v1 import competition_pb2, envd_pb2_grpc, registry_pb2


class Peers(RegistryStubs):
    def __init__(self, registry: grpc.aio.Channel, envd: grpc.aio.Channel) -> None:
        super().__init__(registry)
        self.envd = envd_pb2_grpc.EnvdStub(envd)

    async def terms(self) -> competition_pb2.Terms:
        return await self.competition.GetTerms(Empty())

    async def limits(self) -> Limits:
        return Limits().changed((await self.terms()).limits)

    async def account(self, handle: str) -> registry_pb2.Account:
        """The registry refuses for an account that is not approved."""
        return await self.accounts.GetAccount(registry_pb2.GetAccountRequest(handle=handle))

    async def token_holder(self, token: str) -> registry_pb2.Account:
        return await self.accounts.Authenticate(registry_pb2.Credential(kind="token", secret=token))

    async def viewer(self, actor: str) -> registry_pb2.Account | None:
        """An account that is not approved sees what a visitor sees."""
        try:
            return await self.account(actor) if actor else None
        except grpc.aio.AioRpcError as error:
            if error.code() != Code.PERMISSION_DENIED:
                raise
            return None


class Servicer:
    """What the scheduler's gRPC handlers work with."""

    def __init__(self, pool: Pool, peers: Peers) -> None:
        self._pool = pool
        self._peers = peers
