"""The services behind the gateway."""

import grpc
from aiohttp import web
from google.protobuf.empty_pb2 import Empty
from limits import RateLimitItemPerHour, RateLimitItemPerMinute

from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_common.messages import from_message
from arena_common.settings import Settings
from arena_gateway.display.standings import StandingsReader
from arena_gateway.kit import Kit, build_kit
from arena_gateway.web.rate_limits import AddressLimit, ConcurrencyLimit, RateLimit
from arena_gateway.web.sharing import SharedCalls
from arena_proto.v1 import (
    competition_pb2,
    competition_pb2_grpc,
    copying_pb2_grpc,
    final_pb2_grpc,
    gauntlet_pb2_grpc,
    matches_pb2_grpc,
    mystery_pb2_grpc,
    people_pb2_grpc,
    record_pb2_grpc,
    registry_pb2,
    registry_pb2_grpc,
    replays_pb2_grpc,
    review_pb2_grpc,
    scheduler_pb2_grpc,
    standings_pb2_grpc,
)

MYSTERIES_AN_HOUR = 600  # a whole class may share one address
UPLOADS_AT_ONCE = 25  # from one account; each takes room on the disk until it is answered
BUNDLES_AN_HOUR = 30  # each holds every game of the final


class Backend:
    def __init__(self, registry: grpc.aio.Channel, scheduler: grpc.aio.Channel, settings: Settings) -> None:
        self.accounts = registry_pb2_grpc.AccountsStub(registry)
        self.submissions = registry_pb2_grpc.SubmissionsStub(registry)
        self.competition = competition_pb2_grpc.CompetitionStub(registry)
        self.people = people_pb2_grpc.PeopleStub(registry)
        self.similarity = copying_pb2_grpc.SimilarityStub(registry)
        self.review = review_pb2_grpc.ReviewStub(registry)
        self.final = final_pb2_grpc.FinalStub(scheduler)
        self.copying = copying_pb2_grpc.CopyingStub(scheduler)
        self.gauntlet = gauntlet_pb2_grpc.GauntletStub(scheduler)
        self.friendlies = matches_pb2_grpc.FriendliesStub(scheduler)
        self.matches = matches_pb2_grpc.MatchesStub(scheduler)
        self.playoffs = matches_pb2_grpc.PlayoffsStub(scheduler)
        self.mysteries = mystery_pb2_grpc.MysteriesStub(scheduler)
        self.record = record_pb2_grpc.RecordStub(scheduler)
        self.rounds = scheduler_pb2_grpc.RoundsStub(scheduler)
        self.runs = scheduler_pb2_grpc.RunsStub(scheduler)
        self.standings = standings_pb2_grpc.StandingsStub(scheduler)
        self.replays = replays_pb2_grpc.ReplaysStub(scheduler)
        self.tiers = scheduler_pb2_grpc.TiersStub(scheduler)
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
        return {name: [from_message(Environment, each) for each in named[name]] for name in named}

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


def sendable(text: str) -> str:
    """aiohttp keeps a header's stray bytes as lone surrogates, which protobuf refuses."""
    return text.encode(errors="replace").decode()


BACKEND = web.AppKey("backend", Backend)
