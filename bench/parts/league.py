"""League rounds of 30 and of 300 light entrants, and the round of 30 again in blocks and on Docker."""

import asyncio
import fnmatch
import os
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import psutil

from arena_cli.output import say
from arena_client import preset
from arena_client.environment import Environment
from arena_client.limits import MIB, Limits
from arena_common.errors import ArenaError
from arena_common.net.messages import to_message
from arena_common.service import in_background
from arena_proto.v1 import game_pb2
from arena_proto.v1.scheduler_pb2 import StartLeagueRequest, TierRequest
from bench.figures import Figure
from bench.memory import held_by, peak_memory
from tests.support.agents import agent
from tests.support.arena import arena_up
from tests.support.data import crowd
from tests.support.machine.sandboxes import isolating_backends, require_backend

BUDGET = 10
TIER = [preset(42), preset(49)]  # 8x8, and ten placements
FLAT = 1.25  # what is asked of "flat": 300 entrants cost at most so much more each than 30
ENTRANT_MIB = 20  # with a little to spare

TRIALS_DONE = "SELECT count(*) FROM scheduler.trials"
GAMES_DONE = "SELECT 2 * count(*) FROM scheduler.pairings WHERE checkpoint IS NULL"
_SANDBOXES = "SELECT count(*) FROM scheduler.agent_output"  # each agent prints a line as it starts
STATUS = "SELECT status FROM scheduler.rounds"
_RESULTS = "SELECT handle, points, head_to_head::jsonb::text FROM scheduler.standings ORDER BY handle"


@dataclass(frozen=True)
class Played:
    seconds: float
    trial_ms: float  # these two are wall time, so two trials at once count half each
    game_ms: float
    entrant_mb: float
    copies: float  # of the class, in memory at once
    trainings_each: float
    results: list[Any]
    peaks: list[Figure]


def source_of(handle: str) -> str:
    """Each plays in its own way, and always the same."""
    choice = (
        f"moves = mask.nonzero()[0]\nreturn int(moves[({int(handle[1:])} + int(moves[-1])) % len(moves)])"
    )
    return str(agent(choice, top="print('started')"))


async def play(
    entrants: int, backend: str = "bubblewrap", block: int | None = None, heats: int = 2
) -> Played:
    """Unless a `block` of entrants is given, each heat has room for them all."""
    room_mib = block * ENTRANT_MIB if block else entrants * Limits().memory_mib
    variables = {"ARENA_LEAGUE_MEMORY_MIB": str(room_mib)}
    say(f"  {entrants} entrants on {backend} ...")
    require_backend(backend)
    trials, games_a_heat = heats * entrants, entrants * (entrants - 1)
    with tempfile.TemporaryDirectory() as home:
        async with arena_up(Path(home), BUDGET, sandbox=backend, head_start=False, **variables) as arena:
            await enter(arena, entrants, source_of, TIER[:heats])
            idle_mb, started, alive = held_by(arena.process), time.perf_counter(), [0]
            await start_league(arena)
            async with in_background(count_sandboxes(arena, alive)):
                # The parts are timed in the first heat, which has the worker to itself.
                await until(arena, f"SELECT ({TRIALS_DONE}) >= {entrants}", True, seconds=entrants / 1000)
                trained, trained_mb = time.perf_counter(), await asyncio.to_thread(held_by, arena.process)
                [(games_before,)], playing = await arena.sql(GAMES_DONE), time.perf_counter()
                all_played = f"SELECT ({GAMES_DONE}) >= {games_a_heat}"
                await until(arena, all_played, True, seconds=entrants**2 / 5e4)
                game_seconds = (time.perf_counter() - playing) / (games_a_heat - games_before)
                await until(arena, STATUS, "finished", seconds=entrants / 100)
            return Played(
                seconds=time.perf_counter() - started,
                trial_ms=1000 * (trained - started) / entrants,
                game_ms=1000 * game_seconds,
                entrant_mb=(trained_mb - idle_mb) / entrants,
                copies=max(alive) / entrants,
                trainings_each=(await arena.sql(_SANDBOXES))[0][0] / trials,
                results=await arena.sql(_RESULTS),
                peaks=peak_memory(arena.process, f"{entrants} entrants"),
            )


async def enter(
    arena: Any, entrants: int, source_of: Callable[[str], str], tier: Sequence[Environment]
) -> None:
    handles = [f"e{number:03}" for number in range(entrants)]
    await crowd.add_accounts(arena, handles)
    await crowd.add_uploads(arena, handles, source_of=source_of)
    named = [replace(environment, id=f"light-{number}") for number, environment in enumerate(tier)]
    environments = [to_message(game_pb2.Environment, each) for each in named]
    await arena.staff.tiers.AddTier(
        TierRequest(actor=arena.staff.actor, name="light", environments=environments)
    )


async def start_league(arena: Any) -> Any:
    return await arena.staff.rounds.StartLeague(StartLeagueRequest(actor=arena.staff.actor, tier="light"))


async def count_sandboxes(arena: Any, counts: list[int]) -> None:
    """By their folders, which have hexadecimal names."""
    while True:
        counts.append(len(fnmatch.filter(os.listdir(arena.settings.run_dir / "sandboxes"), 16 * "[0-9a-f]")))
        await asyncio.sleep(2)


async def until(arena: Any, query: str, value: object, seconds: float) -> None:
    while await arena.sql(query) != [(value,)]:
        if await arena.sql(STATUS) == [("halted",)]:
            raise ArenaError(f"the round halted: {(arena.home.logs / 'worker.log').read_text()[-2000:]}")
        await asyncio.sleep(seconds)


async def measure() -> list[Figure]:
    if psutil.virtual_memory().available < (needed := 300 * ENTRANT_MIB * MIB):
        raise ArenaError(f"it needs {needed / 1e9:.0f} GB of free memory.")
    few, many = await play(30), await play(300, heats=1)
    in_blocks = await play(30, block=10)
    differing = sum(one != other for one, other in zip(few.results, in_blocks.results, strict=True))
    return [
        Figure.cost("A trial among 300 entrants; among 30", "ms", [many.trial_ms], [few.trial_ms], FLAT),
        Figure.cost("A league game among 300 entrants; among 30", "ms", [many.game_ms], [few.game_ms], FLAT),
        Figure.cost(
            "Memory for an entrant among 300; among 30", "MB", [many.entrant_mb], [few.entrant_mb], FLAT
        ),
        Figure("One environment's round of 300", "s", many.seconds),
        Figure("Copies of the class in memory, at most", "", few.copies, at_most=1),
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
        Figure.cost(
            "A league game among 30 on Docker; on bubblewrap", "ms", [played.game_ms], [few.game_ms], 1.5
        ),
    ]
