"""The services behind the gateway."""

from functools import lru_cache

import grpc
from aiohttp import web
from google.protobuf.empty_pb2 import Empty
from limits import RateLimitItemPerHour, RateLimitItemPerMinute

from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_common.net.messages import from_message
from arena_common.net.stubs import ArenaStubs
from arena_common.settings import Settings
from arena_gateway.display.standings import StandingsReader
from arena_gateway.kit import Kit, build_kit
from arena_gateway.web.rate_limits import AddressLimit, ConcurrencyLimit, RateLimit
from arena_gateway.web.sharing import SharedCalls
from arena_proto.v1 import competition_pb2, game_pb2, registry_pb2

MYSTERIES_AN_HOUR = 600  # a whole class may share one address
UPLOADS_AT_ONCE = 25  # from one account; each takes room on the disk until it is answered
BUNDLES_AN_HOUR = 30  # each holds every game of the final


class Backend(ArenaStubs):
    def __init__(self, registry: grpc.aio.Channel, scheduler: grpc.aio.Channel, settings: Settings) -> None:
        super().__init__(registry, scheduler)
        self.settings = settings
        self.site_url = settings.site_url
        self.upload_limit = RateLimit(RateLimitItemPerHour(settings.uploads_per_hour), "uploads in an hour")
        self.open_uploads = ConcurrencyLimit(UPLOADS_AT_ONCE, "uploads under way")
        self.sign_in_limit = AddressLimit(
            RateLimitItemPerMinute(settings.sign_ins_per_minute),
            "sign-ins in a minute from your network",
            settings.trusted_proxies,
        )
        self.mystery_limit = AddressLimit(
            RateLimitItemPerHour(MYSTERIES_AN_HOUR),
            "new boards in an hour from your network",
            settings.trusted_proxies,
        )
        self.bundle_limit = AddressLimit(
            RateLimitItemPerHour(BUNDLES_AN_HOUR),
            "downloads of the bundle in an hour from your account or, if you are signed out, your network",
            settings.trusted_proxies,
        )
        self.data_limit = RateLimit(
            RateLimitItemPerHour(BUNDLES_AN_HOUR), "downloads of personal data in an hour"
        )
        self.standings_reader = StandingsReader(self.standings)
        self._terms = SharedCalls(self._fetch_terms)
        self._kits: dict[Limits, Kit] = {}

    async def terms(self) -> competition_pb2.Terms:
        return await self._terms(None)

    async def _fetch_terms(self, _: None) -> competition_pb2.Terms:
        return await self.competition.GetTerms(Empty())

    async def limits(self) -> Limits:
        return Limits().changed((await self.terms()).limits)

    async def public_tiers(self) -> dict[str, list[Environment]]:
        tiers = await self.tiers.ListPublicTiers(Empty())
        named = {name: getattr(tiers, name) for name in ("practice", "ladder", "final")}
        named |= {tier.name: tier.environments for tier in tiers.staff_made}
        return {name: [_environment(each.SerializeToString()) for each in named[name]] for name in named}

    async def public_environments(self) -> dict[str, Environment]:
        return {each.id: each for tier in (await self.public_tiers()).values() for each in tier}

    async def kit(self) -> Kit:
        """The ladder never changes, so only new limits make a new kit."""
        limits = await self.limits()
        if limits not in self._kits:
            self._kits = {limits: build_kit(self.site_url, limits, (await self.public_tiers())["ladder"])}
        return self._kits[limits]

    async def holder(self, kind: str, secret: str) -> registry_pb2.Account:
        """The account that a token or a session stands for."""
        credential = registry_pb2.Credential(kind=kind, secret=sendable(secret))
        return await self.accounts.Authenticate(credential)


@lru_cache(maxsize=1024)
def _environment(message: bytes) -> Environment:
    """Many pages read all the public ones, and checking a board is slow."""
    return from_message(Environment, game_pb2.Environment.FromString(message))


def sendable(text: str) -> str:
    """aiohttp keeps a header's stray bytes as lone surrogates, which protobuf refuses."""
    return text.encode(errors="replace").decode()


BACKEND = web.AppKey("backend", Backend)
