from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from arena_common.database import OUTAGES, open_pool
from arena_common.jobs import keep_queued
from arena_common.net.roles import Directory
from arena_common.net.rpc import grpc_server, open_channel
from arena_common.service import in_background
from arena_common.settings import Settings
from arena_scheduler.classroom.own_data import Privacy
from arena_scheduler.classroom.service import Classroom
from arena_scheduler.copying.looks import keep_entries_compared
from arena_scheduler.copying.service import Copying
from arena_scheduler.final.record import Bundles
from arena_scheduler.final.service import Final
from arena_scheduler.fleet.metrics import keep_published
from arena_scheduler.grades.service import Grades
from arena_scheduler.matches.friendlies import Friendlies
from arena_scheduler.matches.playoffs import Playoffs
from arena_scheduler.matches.service import Matches
from arena_scheduler.mystery.service import Mysteries
from arena_scheduler.peers import Peers
from arena_scheduler.results.gauntlet import Gauntlet
from arena_scheduler.results.leaderboard import Standings
from arena_scheduler.results.replays import Replays
from arena_scheduler.rounds.lifecycle import enqueue_unplayed
from arena_scheduler.rounds.runs import Runs
from arena_scheduler.rounds.service import Rounds
from arena_scheduler.tiers.service import Tiers
from arena_scheduler.tiers.store import create_public_tiers


@asynccontextmanager
async def serve(settings: Settings) -> AsyncIterator[None]:
    async with (
        open_pool(settings, "scheduler") as pool,
        open_channel(settings, role="scheduler", to="registry") as registry,
        open_channel(settings, role="scheduler", to="envd") as envd,
    ):
        await create_public_tiers(pool, variants=settings.ladder_variants, suite=settings.ladder_suite)
        peers = Peers(registry, envd)
        async with (
            grpc_server(
                settings,
                "scheduler",
                Rounds(pool, peers),
                Runs(pool, peers),
                Standings(pool, peers),
                Replays(pool, peers),
                Final(pool, peers),
                Bundles(pool, peers),
                Grades(pool, peers),
                Privacy(pool, peers),
                Classroom(pool, peers),
                Tiers(pool, peers),
                Gauntlet(pool, peers),
                Mysteries(pool),
                Playoffs(pool, peers, settings),
                Matches(pool, peers),
                Friendlies(pool, peers),
                Copying(pool, peers),
                outages=OUTAGES,
                directory=Directory(peers.account, peers.token_holder),
            ),
            in_background(keep_queued(pool, enqueue_unplayed)),
            in_background(keep_published(pool)),
            in_background(keep_entries_compared(pool, peers)),
        ):
            yield
