"""One environment of a match: its agents' trials, and then its games, a turn at a time.

A game lives in the database, where the scheduler adds a person's turns. Between its own turns an agent is
paused, and no core is held.
"""

import asyncio
import time

from arena_client.engine import BLACK, WHITE
from arena_client.play.faults import Fault
from arena_client.play.games import OUT_OF_TIME
from arena_common.database import Connection, Row
from arena_grading.play.grader import Grader
from arena_grading.play.trained_agents import Download, TrainedAgents
from arena_scheduler.kinds import MATCH_KINDS
from arena_scheduler.matches import store
from arena_scheduler.matches.game import FAULT, TimedGame
from arena_scheduler.matches.store import StoredGame
from arena_scheduler.worker.attempt import Attempt
from arena_scheduler.worker.match_cores import MatchCores

LOOK_SECONDS = 0.1
# After waiting this long for the agent, a person may have left, so ask them to start once more.
ATTENTION_SECONDS = 60


class MatchHeat:
    def __init__(self, attempt: Attempt, grader: Grader, download: Download, match_cores: MatchCores) -> None:
        self._agents = TrainedAgents(attempt, grader, download)
        self._trained = self._agents.seats
        self._attempt = attempt
        self._match_cores = match_cores
        self._kind = MATCH_KINDS[attempt.kind.name]
        self._friendly = self._kind.is_casual

    async def play(self) -> None:
        """Returns when no game is left, or when the person has been away too long."""
        if not self._friendly:  # a friendly resumes with a retrained agent instead
            await self._replay_what_was_cut_off()
        async with self._agents:
            busy_at = time.monotonic()
            while games := await self._unfinished():
                stored = await store.load(self._attempt.pool, games[0]["id"])
                if stored.row["awaits_an_agent"]:
                    await self._advance(stored, games)
                elif stored.awaits_person and not self._friendly:
                    await self._watch_the_clock(stored)
                elif self._trained and time.monotonic() - busy_at < self._match_cores.idle_seconds:
                    await asyncio.sleep(LOOK_SECONDS)
                    continue
                else:
                    break
                busy_at = time.monotonic()
            for handle, seat in list(self._trained.items()):
                async with self._match_cores.turn(friendly=self._friendly) as core:
                    await seat.sandbox.run_on(core)  # a paused sandbox can't exit
                    await seat.sandbox.stop()
                await self._agents.dismiss(handle)

    async def _unfinished(self, connection: Connection | None = None) -> list[Row]:
        rows = store.sql.unfinished_in(connection or self._attempt.pool, heat_id=self._attempt.heat_id)
        return [row async for row in rows]

    async def _replay_what_was_cut_off(self) -> None:
        async with self._attempt.writing() as connection:
            for row in await self._unfinished(connection):
                if row["status"] == "playing":
                    await store.begin_again(connection, row["id"], None, "The arena lost the game's sandbox.")

    async def _advance(self, stored: StoredGame, games: list[Row]) -> None:
        needed = {handle for row in games for handle in (row["black"], row["white"]) if handle}
        if untrained := needed - self._trained.keys():
            await self._train_all(untrained)
        elif stored.status == "ready" and self._kind.has_backups and stored.waited > ATTENTION_SECONDS:
            async with self._attempt.writing() as connection:
                await store.sql.ask_again(connection, id=stored.id)
        elif stored.status == "ready":
            await self._write(stored, stored.game)
        else:
            await self._play_turn(stored, str(stored.agent_to_move))

    async def _train_all(self, handles: set[str]) -> None:
        """An agent whose trial faults forfeits its remaining games in this heat, as in a league round."""
        for entrant in await self._attempt.entrants():
            if entrant.handle in handles:
                async with self._match_cores.trial(friendly=self._friendly):
                    await self._agents.train(entrant, keep=True)
        if faulted := handles - self._trained.keys():
            async with self._attempt.writing() as connection:
                for row in await self._unfinished(connection):
                    sides = {BLACK: row["black"], WHITE: row["white"]}
                    if colors := {color for color, handle in sides.items() if handle in faulted}:
                        game = (await store.load(connection, row["id"])).game
                        await store.save(connection, row["id"], game.forfeited(colors))

    async def _play_turn(self, stored: StoredGame, handle: str) -> None:
        seat, game = self._trained[handle], stored.game
        async with self._match_cores.turn(friendly=self._friendly) as core:
            action, seconds = await seat.play_turn(game.actions, game.allowed, core)
        if not seat.fault:
            await self._write(stored, game.after(action, seconds))
            return
        # An agent's fault loses the game. If it earned a replay, a losing agent would fault on purpose.
        late = seat.fault.kind == "clock_exhausted"
        if late:
            seat.fault = Fault(
                seat.fault.kind, f"The agent had {game.allowed:.1f} s for a move, and overran it."
            )
        await self._write(stored, game.given_up(OUT_OF_TIME if late else FAULT, seconds))
        await self._agents.dismiss(handle)

    async def _watch_the_clock(self, stored: StoredGame) -> None:
        for seat in self._trained.values():
            if seat.sandbox.ended.done():
                # Raises if sandboxd has gone, so the person doesn't keep thinking about a void game.
                await seat.sandbox.ended
        if stored.game.is_late(stored.waited):
            await self._write(stored, stored.game.given_up(OUT_OF_TIME, stored.waited))
        await asyncio.sleep(LOOK_SECONDS)

    async def _write(self, seen: StoredGame, game: TimedGame) -> None:
        """Saves `game`, unless the person or the arbiter has changed it since `seen` was loaded."""
        async with self._attempt.writing() as connection:
            now = await store.load(connection, seen.id)
            if (now.status, now.game.turns) == (seen.status, seen.game.turns):
                await store.save(connection, seen.id, game)
