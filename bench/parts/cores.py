"""How well a round of one environment fills the cores, with agents that only think."""

import tempfile
import time
from pathlib import Path

from arena_client import preset
from arena_sandboxd.usable_cores import usable_cores
from bench.figures import Figure
from bench.parts.league import GAMES_DONE, STATUS, TRIALS_DONE, enter, start_league, until
from tests.support.agents import agent
from tests.support.arena import arena_up
from tests.support.play.fairness import BURN

ROUNDS, ENTRANTS, BUDGET, MOVE_SECONDS = 3, 8, 20, 0.002
THINKER = agent(f"burn({MOVE_SECONDS})", top=BURN)


async def play() -> tuple[float, float, float, float]:
    """The seconds of the round and of its league games, and the least that each could take."""
    with tempfile.TemporaryDirectory() as home:
        async with arena_up(Path(home), BUDGET, head_start=False) as arena:
            await enter(arena, ENTRANTS, lambda _: THINKER, [preset(0)])
            started, league = time.perf_counter(), await start_league(arena)
            await until(arena, f"SELECT ({TRIALS_DONE}) >= {ENTRANTS - 1}", True, seconds=0.25)
            await until(arena, TRIALS_DONE, ENTRANTS, seconds=0.01)
            trained = time.perf_counter()
            games_in_all = ENTRANTS * (ENTRANTS - 1)
            await until(arena, f"SELECT ({GAMES_DONE}) >= {games_in_all - 12}", True, seconds=0.2)
            await until(arena, GAMES_DONE, games_in_all, seconds=0.01)
            played = time.perf_counter()
            await until(arena, STATUS, "finished", seconds=0.05)
            ended = time.perf_counter()
            [(trial_moves,)] = await arena.sql("SELECT sum(moves) FROM scheduler.trials")
            games = [
                each async for each in arena.staff.rounds.ListGames(arena.staff.round_request(league.id))
            ]
    league_moves = sum(len(each.game.actions) for each in games if not each.HasField("checkpoint"))
    share = MOVE_SECONDS / min(len(usable_cores(None)), ENTRANTS // 2)
    return ended - started, played - trained, share * (int(trial_moves) + league_moves), share * league_moves


async def measure() -> list[Figure]:
    whole, league, least, league_least = zip(*[await play() for _ in range(ROUNDS)], strict=True)
    return [
        Figure.cost("A round of 8 thinkers; their thinking over the cores", "s", whole, least, at_most=1.15),
        Figure.cost("Its league games alone; the same", "s", league, league_least, at_most=1.2),
    ]
