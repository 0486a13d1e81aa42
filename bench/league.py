"""League rounds of 30 and of 300 light entrants, and the round of 30 again in blocks and on Docker."""

import asyncio
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import psutil

from arena_cli.output import say
from arena_client import preset
from arena_client.limits import MIB, Limits
from arena_common.errors import ArenaError
from arena_common.net.messages import to_message
from arena_proto.v1.game_pb2 import Environment
from arena_proto.v1.scheduler_pb2 import StartLeagueRequest, TierRequest
from bench.figures import Figure
from bench.memory import held_by, peak_memory
from tests.support.agents import agent
from tests.support.arena import arena_up
from tests.support.data import crowd
from tests.support.machine.sandboxes import isolating_backends, require_backend

BUDGET = 10
TIER = [replace(preset(number), id=f"light-{number}") for number in (42, 49)]  # 8x8, and ten placements
FLAT = 1.25  # what is asked of "flat": 300 entrants cost at most so much more each than 30
ENTRANT_MIB = 20  # with a little to spare

_TRIALS_DONE = "SELECT count(*) FROM scheduler.trials"
_GAMES_BEGUN = "SELECT EXISTS (SELECT FROM scheduler.games WHERE checkpoint IS NULL)"
_SANDBOXES = "SELECT count(*) FROM scheduler.agent_output"  # each agent prints a line as it starts
_STATUS = "SELECT status FROM scheduler.rounds"
_RESULTS = "SELECT handle, points, head_to_head::jsonb::text FROM scheduler.standings ORDER BY handle"


@dataclass(frozen=True)
class Played:
    seconds: float
    trial_ms: float  # these two are wall time, so two trials at once count half each
    game_ms: float
    entrant_mb: float
    trainings_each: float
    results: list[Any]
    peaks: list[Figure]


def source_of(handle: str) -> str:
    """Each plays in its own way, and always the same."""
    choice = (
        f"moves = mask.nonzero()[0]\nreturn int(moves[({int(handle[1:])} + int(moves[-1])) % len(moves)])"
    )
    return str(agent(choice, top="print('started')"))


async def play(entrants: int, backend: str = "bubblewrap", block: int | None = None) -> Played:
    """Unless a `block` of entrants is given, each heat has room for them all."""
    room_mib = block * ENTRANT_MIB if block else entrants * Limits().memory_mib
    variables = {"ARENA_LEAGUE_MEMORY_MIB": str(room_mib)}
    say(f"  {entrants} entrants on {backend} ...")
    require_backend(backend)
    trials, games = len(TIER) * entrants, len(TIER) * entrants * (entrants - 1)
    with tempfile.TemporaryDirectory() as home:
        async with arena_up(Path(home), BUDGET, sandbox=backend, head_start=False, **variables) as arena:
            handles = [f"e{number:03}" for number in range(entrants)]
            await crowd.add_accounts(arena, handles)
            await crowd.add_uploads(arena, handles, source_of=source_of)
            tier = [to_message(Environment, each) for each in TIER]
            await arena.staff.tiers.AddTier(
                TierRequest(actor=arena.staff.actor, name="light", environments=tier)
            )
            idle_mb, started = held_by(arena.process), time.perf_counter()
            await arena.staff.rounds.StartLeague(StartLeagueRequest(actor=arena.staff.actor, tier="light"))
            # Until the first league game only trials are played. Those that are left take as long each.
            await until(arena, _GAMES_BEGUN, True, seconds=entrants / 300)
            training, [(trained,)] = time.perf_counter() - started, await arena.sql(_TRIALS_DONE)
            trained_mb = held_by(arena.process)
            await until(arena, _STATUS, "finished", seconds=entrants / 100)
            seconds = time.perf_counter() - started
            return Played(
                seconds=seconds,
                trial_ms=1000 * training / trained,
                game_ms=1000 * (seconds - trials * training / trained) / games,
                entrant_mb=(trained_mb - idle_mb) / trained,
                trainings_each=(await arena.sql(_SANDBOXES))[0][0] / trials,
                results=await arena.sql(_RESULTS),
                peaks=peak_memory(arena.process, f"{entrants} entrants"),
            )


async def until(arena: Any, query: str, value: object, seconds: float) -> None:
    while await arena.sql(query) != [(value,)]:
        if await arena.sql(_STATUS) == [("halted",)]:
            raise ArenaError(f"the round halted: {(arena.home.logs / 'worker.log').read_text()[-2000:]}")
        await asyncio.sleep(seconds)


async def measure() -> list[Figure]:
    if psutil.virtual_memory().available < (needed := len(TIER) * 300 * ENTRANT_MIB * MIB):
        raise ArenaError(f"it needs {needed / 1e9:.0f} GB of free memory.")
    few, many = await play(30), await play(300)
    in_blocks = await play(30, block=10)
    differing = sum(one != other for one, other in zip(few.results, in_blocks.results, strict=True))
    return [
        Figure.cost("A trial among 300 entrants; among 30", "ms", [many.trial_ms], [few.trial_ms], FLAT),
        Figure.cost("A league game among 300 entrants; among 30", "ms", [many.game_ms], [few.game_ms], FLAT),
        Figure.cost(
            "Memory for an entrant among 300; among 30", "MB", [many.entrant_mb], [few.entrant_mb], FLAT
        ),
        Figure.cost("The round of 300; of 30", "s", [many.seconds], [few.seconds]),
        *many.peaks,
        Figure.cost("The round of 30 in blocks; whole", "s", [in_blocks.seconds], [few.seconds]),
        Figure("Trainings of each entrant in blocks", "", in_blocks.trainings_each, at_least=1.5),
        Figure("Entrants whose results differ in blocks", "", differing, at_most=0),
        *(await on_docker(few) if "docker" in isolating_backends() else []),
    ]


async def on_docker(few: Played) -> list[Figure]:
    played = await play(30, "docker")
    return [
        Figure.cost("A trial among 30 on Docker; on bubblewrap", "ms", [played.trial_ms], [few.trial_ms]),
        Figure.cost("A league game among 30 on Docker; on bubblewrap", "ms", [played.game_ms], [few.game_ms]),
    ]
