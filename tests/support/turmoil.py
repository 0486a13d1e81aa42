"""Work under way in an arena that is about to be hurt, and what must be true of it afterwards."""

import asyncio
from contextlib import asynccontextmanager, suppress

import aiohttp
import asyncpg
import psutil

from arena_common.database import OUTAGES
from arena_proto.v1.scheduler_pb2 import StartLeagueRequest
from tests.support.agents import FIRST, LAST, agent
from tests.support.arena import child_named, eventually, shorten

SHORT_LEASE = {"ARENA_LEASE_SECONDS": "4"}
ENTRANTS = (FIRST, LAST, agent("return int(mask.nonzero()[0][mask.sum() // 2])"))
# Nobody acknowledges its warning, so it enters no round.
SLOW_STARTER = agent(top="import socket", prepare="time.sleep(0.2)")
EVALUATION_GAMES = 100
HEATS = 6  # in a shortened league round

_LEAGUE_GAMES = """
    SELECT position, black, white, actions FROM scheduler.games JOIN scheduler.heats ON heats.id = heat_id
    WHERE round_id = $1 AND checkpoint IS NULL ORDER BY 1, 2, 3"""
_TALLY = """
    SELECT count(*), count(coalesce(fault, league_fault)),
           sum((SELECT sum(value::int) FROM json_each_text(illegal))),
           (SELECT count(*) FROM scheduler.games JOIN scheduler.heats ON heats.id = heat_id
            WHERE round_id = $1 AND checkpoint IS NOT NULL)
    FROM scheduler.trials JOIN scheduler.heats ON heats.id = heat_id WHERE round_id = $1"""
_TRIALS = "SELECT heat_id, handle, curve::text, play_seconds FROM scheduler.trials"
_UNSETTLED = """
    SELECT FROM registry.submissions WHERE status = 'testing'
    UNION ALL SELECT FROM scheduler.rounds WHERE live
    UNION ALL SELECT FROM scheduler.heats WHERE status = 'running'
    UNION ALL SELECT FROM pgqueuer"""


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
        await self.until("SELECT FROM registry.submissions WHERE id = $1 AND smoke_attempt > 0", upload)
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
        self._stored_trials |= set(await self.sql(_TRIALS))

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

    async def settle(self):
        """Waits until nothing is under way, and checks that nothing was lost or blamed on a student."""
        await self.until(f"SELECT WHERE NOT EXISTS ({_UNSETTLED})")
        uploads = await self.sql("""
            SELECT id, status, EXISTS (SELECT FROM registry.bundles WHERE submission_id = submissions.id)
            FROM registry.submissions""")
        assert {upload[1:] for upload in uploads} == {("passed", True)}
        assert self._accepted <= {upload[0] for upload in uploads}
        reports = await self.sql("SELECT count(*) FROM audit_log WHERE action = 'submission.smoke_test'")
        assert reports == [(len(uploads),)]
        assert self._stored_trials <= set(await self.sql(_TRIALS))
        for round_id, status, trials in await self.sql("""
            SELECT id, status, (SELECT count(*) FROM scheduler.heats WHERE round_id = rounds.id)
                             * (SELECT count(*) FROM scheduler.entrants WHERE round_id = rounds.id)
            FROM scheduler.rounds"""):
            assert status == "finished"
            assert await self.sql(_TALLY, round_id) == [(trials, 0, 0, trials * EVALUATION_GAMES)]

    async def league_games(self, round_id):
        return await self.sql(_LEAGUE_GAMES, round_id)


@asynccontextmanager
async def paused(process):
    process.suspend()
    try:
        yield
    finally:
        process.resume()
