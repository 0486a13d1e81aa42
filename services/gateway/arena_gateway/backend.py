"""The services behind the gateway."""

import grpc
from aiohttp import web
from google.protobuf.empty_pb2 import Empty

from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_common.messages import from_message
from arena_gateway.kit import Kit, build_kit
from arena_proto.v1 import registry_pb2, registry_pb2_grpc, scheduler_pb2_grpc


class Backend:
    def __init__(
        self, registry: grpc.aio.Channel, scheduler: grpc.aio.Channel, limits: Limits, site_url: str
    ) -> None:
        self.accounts = registry_pb2_grpc.AccountsStub(registry)
        self.submissions = registry_pb2_grpc.SubmissionsStub(registry)
        self.rounds = scheduler_pb2_grpc.RoundsStub(scheduler)
        self.tiers = scheduler_pb2_grpc.TiersStub(scheduler)
        self.limits = limits
        self.site_url = site_url
        self._kit: Kit | None = None

    async def public_tiers(self) -> dict[str, list[Environment]]:
        tiers = await self.tiers.ListPublicTiers(Empty())
        return {
            name: [from_message(Environment, each) for each in getattr(tiers, name)]
            for name in ("practice", "ladder")
        }

    async def kit(self) -> Kit:
        """Built once: the ladder never changes, and the limits only with a restart."""
        if self._kit is None:
            self._kit = build_kit(self.site_url, self.limits, (await self.public_tiers())["ladder"])
        return self._kit

    async def holder(self, kind: str, secret: str) -> registry_pb2.Account:
        """The account that a token or a session stands for."""
        credential = registry_pb2.Credential(kind=kind, secret=sendable(secret))
        return await self.accounts.Authenticate(credential)


def sendable(text: str) -> str:
    """aiohttp keeps a header's stray bytes as lone surrogates, which protobuf refuses."""
    return text.encode(errors="replace").decode()


BACKEND = web.AppKey("backend", Backend)
