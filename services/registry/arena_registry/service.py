from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from arena_common.database import OUTAGES, open_pool
from arena_common.jobs import keep_queued
from arena_common.net.rpc import grpc_server
from arena_common.service import in_background
from arena_common.settings import Settings
from arena_registry.accounts.credentials import keep_clearing_expired
from arena_registry.accounts.identities import Identities
from arena_registry.accounts.lookup import directory
from arena_registry.accounts.people import People
from arena_registry.accounts.service import Accounts
from arena_registry.lti.service import Lti
from arena_registry.review.service import Review
from arena_registry.settings.terms import Competition
from arena_registry.sign_in.service import SignIns
from arena_registry.similarity.service import Similarity
from arena_registry.submissions.intake import ScreenQueue
from arena_registry.submissions.service import Submissions
from arena_registry.submissions.verdicts import enqueue_next


@asynccontextmanager
async def serve(settings: Settings) -> AsyncIterator[None]:
    async with open_pool(settings, "registry") as pool:
        competition, screens = Competition(pool, settings), ScreenQueue(pool, settings)
        similarity = Similarity(pool)
        async with (
            grpc_server(
                settings,
                "registry",
                Accounts(pool, settings),
                SignIns(pool, settings),
                Lti(pool, settings),
                Submissions(pool, competition, screens, settings),
                competition,
                People(pool, settings),
                Identities(pool),
                Review(pool),
                similarity,
                outages=OUTAGES,
                directory=directory(pool),
            ),
            in_background(
                keep_queued(pool, enqueue_next),
                keep_clearing_expired(pool),
                screens.keep_screening(),
                similarity.comparer.keep_comparing(),
            ),
        ):
            yield
