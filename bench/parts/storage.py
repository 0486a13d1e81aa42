"""What a game takes in the database. These are sizes, so the machine need not be idle."""

import random
import statistics
import tempfile
from pathlib import Path
from typing import Any

from arena_cli.output import say
from arena_client.boards.draw import TIER_SIZE, draw_fresh
from arena_client.boards.objectives import PAPER
from arena_client.environment import Environment
from arena_client.play.games import Game
from arena_proto.v1.scheduler_pb2 import StartLeagueRequest
from bench.figures import Figure
from tests.support.arena import arena_without_worker
from tests.support.data import crowd
from tests.support.data.results import attempts

ENTRANTS, GAMES_ON_A_BOARD = 40, 20

# With indexes and TOAST. Nothing but games is stored between two readings.
_BYTES = """
SELECT CAST(sum(pg_total_relation_size(oid)) AS bigint) FROM pg_class
WHERE relnamespace = CAST('scheduler' AS regnamespace) AND relkind = 'r'
"""


def random_game(environment: Environment, chance: random.Random) -> Game:
    position, actions = environment.rules.start(), []
    while not position.is_over:
        actions.append(chance.choice(position.moves()))
        position = position.play(actions[-1])
    winner = position.winner(environment.k)
    return Game(
        tuple(actions),
        *position.counts(),
        winner,
        black_seconds=chance.random(),
        white_seconds=chance.random(),
    )


async def stored_bytes(arena: Any) -> int:
    [(size,)] = await arena.sql(_BYTES)
    return int(size)


async def measure() -> list[Figure]:
    """The boards are drawn as a ladder's are, but are the same in each run."""
    chance, lengths = random.Random(0), []
    handles = [f"student-{number:04}" for number in range(ENTRANTS)]
    boards = draw_fresh(TIER_SIZE, 0, PAPER)
    with tempfile.TemporaryDirectory() as home:
        async with arena_without_worker(Path(home)) as arena:
            await crowd.add_accounts(arena, handles)
            await crowd.add_uploads(arena, handles)
            request = StartLeagueRequest(actor=arena.staff.actor, tier="ladder")
            league = await arena.staff.rounds.StartLeague(request)
            before = await stored_bytes(arena)
            async for attempt in attempts(arena, league.id):
                games = [random_game(boards[attempt.position], chance) for _ in range(GAMES_ON_A_BOARD)]
                for first, second in await attempt.unplayed_pairs(await attempt.entrants()):
                    pairing = chance.sample(games, 2)
                    await attempt.save_pairings({(first, second): tuple(pairing)})
                    lengths += [len(game.actions) for game in pairing]
            grown = await stored_bytes(arena) - before
    say(f"{len(lengths):,} games, of {statistics.fmean(lengths):.0f} moves on average.")
    return [Figure("A league game in the database", "bytes", grown / len(lengths))]
