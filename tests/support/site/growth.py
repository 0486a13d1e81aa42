"""An arena that grows, and what its pages cost before and after."""

from dataclasses import replace
from datetime import timedelta

from arena_client.boards.presets import preset
from arena_common.net.messages import to_message
from arena_proto.v1.game_pb2 import Environment
from arena_proto.v1.scheduler_pb2 import TierRequest
from tests.support.data import crowd, edits, stored
from tests.support.data.results import finish_run
from tests.support.site.queries import count_queries, readable_paths
from tests.support.site.sweep import OPEN_TO
from tests.support.site.web import Surfer


class GrowingArena:
    """It is seen by one student and one member of staff. The arena is a `quiet_arena`."""

    def __init__(self, arena):
        self.arena, self._ids, self._viewers = arena, {}, {}

    async def begin(self):
        self.student, submission = await self.arena.entrant("watched")
        self._ids = dict.fromkeys(("submissions", "review", "uploads"), submission["id"])
        for person in (self.student, await self.arena.student("staff", staff=True)):
            self._viewers[person] = await Surfer.signed_in(person)
        for path in ("/kit", "/lti/jwks"):  # only the first request makes it
            await self._viewers[self.student].get(path)
        await self.grow("first", accounts=3, entrants=2, uploads_each=1, runs=2)
        return self

    async def grow(self, prefix, *, accounts, entrants, uploads_each, runs):
        """Adds so many of each, and then a league round. One in ten of the others awaits approval."""
        handles = [f"{prefix}-{number:04}" for number in range(accounts)]
        approved = accounts - max(1, (accounts - entrants) // 10)
        await crowd.add_accounts(self.arena, handles[:approved])
        await crowd.add_accounts(self.arena, handles[approved:], "pending")
        await crowd.add_uploads(self.arena, handles[:entrants], uploads_each)
        await crowd.add_uploads(self.arena, [*handles[entrants:], "watched"], uploads_each, active=False)
        for _ in range(runs):
            await edits.age_rounds(self.arena, timedelta(days=8))
            self._ids["runs"] = await self.student.start_run({"id": self._ids["submissions"]})
            await finish_run(self.arena, self._ids["runs"])
        self.league = self._ids["rounds"] = await crowd.add_league(self.arena)
        await crowd.add_standings(self.arena, self.league)
        self._ids["games"] = await stored.last_game_id(self.arena)
        await self._add_a_match(prefix, handles[0], environments=runs)
        await crowd.add_reruns(self.arena, self.league, handles[:entrants][:10])

    async def _add_a_match(self, tier, handle, environments):
        """It is played on a new tier, so there are more tiers too."""
        boards = [to_message(Environment, replace(preset(0), id=f"{tier}-{n}")) for n in range(environments)]
        await self.arena.staff.tiers.AddTier(TierRequest(actor="operator", name=tier, environments=boards))
        self._ids["matches"] = await crowd.add_playoff(
            self.arena, [handle, "watched"], [each.id for each in boards]
        )

    async def _count(self, person, surfer):
        paths = readable_paths(OPEN_TO["student"]) if person is self.student else readable_paths()
        return await count_queries(self.arena, person, surfer, self._ids, paths)

    async def queries(self):
        return {
            f"{person.handle} {path}": count
            for person, surfer in self._viewers.items()
            for path, count in (await self._count(person, surfer)).items()
        }
