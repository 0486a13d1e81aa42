"""Work under way in an arena that is about to be hurt, and what must be true of it afterwards."""

import asyncio
import json
from contextlib import asynccontextmanager, suppress

import aiohttp
import asyncpg
import psutil

from arena_common.database import OUTAGES
from arena_proto.v1.scheduler_pb2 import StartLeagueRequest
from tests.support.agents import FIRST, LAST, agent
from tests.support.arena import child_named, eventually, shorten
from tests.support.data import stored

SHORT_LEASE = {"ARENA_LEASE_SECONDS": "4"}
ENTRANTS = (FIRST, LAST, agent("return int(mask.nonzero()[0][mask.sum() // 2])"))
# Nobody acknowledges its warning, so it enters no round.
SLOW_STARTER = agent(top="import socket", prepare="time.sleep(0.2)")
EVALUATION_GAMES = 100
HEATS = 6  # in a shortened league round


class Turmoil:
    def __init__(self, arena):
        self.arena = arena
        self._accepted = set()
        self._stored_trials = set()

    async def sql(self, query, *arguments):
        """Waits for the database to be back."""
        while True:
            with suppress(*OUTAGES):
                return await self.arena.sql(query, *arguments)
            await asyncio.sleep(0.1)

    async def until(self, query, *arguments):
        return await eventually(lambda: self.sql(query, *arguments))

    async def shorten_leagues(self):
        await shorten(self, "practice", HEATS)

    async def enter(self, *sources):
        """Students with active submissions, as pairs."""
        students = [await self.arena.student() for _ in sources]
        uploads = await asyncio.gather(*map(lambda one, source: one.submit(source), students, sources))
        return list(zip(students, uploads, strict=True))

    async def start_league(self):
        request = StartLeagueRequest(actor="operator", tier="practice")
        return (await self.arena.staff.rounds.StartLeague(request, wait_for_ready=True)).id

    async def try_upload(self, student, source=SLOW_STARTER):
        """The submission's id, or None if the student was told to try again or the gateway is gone."""
        try:
            reply = await student.upload(source)
        except aiohttp.ClientConnectionError:
            return None
        if reply.status == 503:
            assert "try again" in reply["detail"]
            return None
        assert reply.status == 201, reply.text
        self._accepted.add(reply["id"])
        return reply["id"]

    async def upload(self, student, source=SLOW_STARTER):
        return await eventually(lambda: self.try_upload(student, source))

    async def smoke_test_under_way(self, student):
        upload = await self.upload(student)
        await stored.until_an_upload(self, upload, lambda each: each.smoke_attempt > 0)
        return upload

    @asynccontextmanager
    async def upload_under_way(self, student):
        """It is held inside its transaction, with its row written and its files not, until the block ends."""
        holder = await asyncpg.connect(self.arena.database_url)
        try:
            await holder.execute("BEGIN; LOCK registry.bundles IN SHARE MODE")
            upload = asyncio.create_task(self.try_upload(student, "import socket\n" + FIRST))
            await self.until(
                "SELECT FROM pg_locks WHERE relation = 'registry.bundles'::regclass AND NOT granted"
            )
            yield
        finally:
            holder.terminate()
        await upload

    async def note_results(self):
        """What is stored by now must be there, unchanged, at the end."""
        self._stored_trials |= await self._trials()

    async def _trials(self):
        return {
            (each.heat_id, each.handle, each.curve, each.play_seconds) for each in await stored.trials(self)
        }

    async def kill(self, *names):
        await self.note_results()
        victims = [child_named(self.arena, name) for name in names]
        for victim in victims:
            victim.kill()
        return victims

    async def restarted(self, name, victim):
        async def replaced():
            with suppress(ValueError, psutil.Error):
                return child_named(self.arena, name).pid != victim.pid

        await eventually(replaced)

    async def is_testing(self):
        return any(upload.status == "testing" for upload in await stored.uploads(self))

    async def _is_at_rest(self):
        """The queue is asked first because that is cheap, and last because the rest can add to it."""
        return not (
            await self.sql("SELECT FROM pgqueuer")
            or await self.is_testing()
            or await stored.live_rounds(self)
            or await stored.heats(self, status="running")
            or await self.sql("SELECT FROM pgqueuer")
        )

    async def settle(self):
        """Waits until nothing is under way, and checks that nothing was lost or blamed on a student."""
        await eventually(self._is_at_rest)
        uploads = await stored.uploads(self)
        assert {(upload.status, upload.has_files) for upload in uploads} == {("passed", True)}
        assert self._accepted <= {upload.id for upload in uploads}
        reports = await self.sql("SELECT count(*) FROM audit_log WHERE action = 'submission.smoke_test'")
        assert reports == [(len(uploads),)]
        assert self._stored_trials <= await self._trials()
        for each in (await stored.rounds(self)).values():
            assert each.status == "finished"
            await self._check_trials(each.id)

    async def _check_trials(self, round_id):
        trials, games = await stored.trials(self, round_id), await stored.games(self, round_id)
        heats, entrants = await stored.heats(self, round_id), await stored.entrants(self, round_id)
        assert len(trials) == len(heats) * len(entrants)
        assert {(trial.fault, trial.league_fault) for trial in trials} == {(None, None)}
        assert {count for trial in trials for count in json.loads(trial.illegal).values()} == {0}
        assert sum(game.checkpoint is not None for game in games) == len(trials) * EVALUATION_GAMES

    async def league_games(self, round_id):
        games = [game for game in await stored.games(self, round_id) if game.checkpoint is None]
        return sorted((game.position, game.black, game.white, game.actions) for game in games)


@asynccontextmanager
async def paused(process):
    process.suspend()
    try:
        yield
    finally:
        process.resume()
