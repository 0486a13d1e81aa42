"""Plausible results for an arena that has no worker. They are stored as a worker stores them.

A skill is from 0 to 1. Games have results and no moves, so they can't be replayed.
"""

import random
from contextlib import nullcontext

from arena_client.boards.presets import preset
from arena_client.environment import Environment
from arena_client.limits import CHECKPOINT_PERCENTS, GAMES_PER_CHECKPOINT, MIB, games_before
from arena_client.play.faults import Fault
from arena_client.play.games import Game, Usage
from arena_client.play.trial import Checkpoint, Trial
from arena_common.jobs import MAX_ERRORS
from arena_proto.v1.sandboxd_pb2 import ExitRecord, Stderr
from arena_proto.v1.scheduler_pb2 import StartLeagueRequest
from arena_scheduler.worker.attempt import Attempt
from tests.support.data import stored

AGENTS_WORDS = "what-the-agent-wrote"  # in every fault, and no student may see it
AGENTS_STDERR = Stderr(
    head=f"\x1b[2J<b>{AGENTS_WORDS}\n".encode(), dropped_bytes=1234, tail=b"\0\xff the end\n"
)


async def finish_run(arena, run_id, *, skill=0.7, faults=None, illegal=None, heats=None):
    """`faults` are kinds by the heat's position, and `illegal` is each trial's counts by cause.

    With `heats`, only so many more are played.
    """
    async for attempt in attempts(arena, run_id, heats):
        [entrant] = await attempt.entrants()
        await save_trial(attempt, entrant.handle, skill, (faults or {}).get(attempt.position), illegal)
        await attempt.finish()


async def fail_run(arena, run_id):
    for _ in range(MAX_ERRORS):
        async for attempt in attempts(arena, run_id, 1):
            await attempt.abandon(error=True)


async def play_league(arena, skills=None, *, faults=None, tier="ladder", publish=True):
    """Starts and finishes a round of everyone who can enter, and returns its id.

    `skills` are by handle, and `faults` are kinds by handle and the heat's position.
    """
    league = await arena.staff.rounds.StartLeague(StartLeagueRequest(actor=arena.staff.actor, tier=tier))
    await finish_league(arena, league.id, skills, faults=faults)
    if publish:
        await arena.staff.rounds.PublishRound(arena.staff.round_request(league.id))
    return league.id


async def finish_league(arena, round_id, skills=None, *, faults=None):
    async for attempt in attempts(arena, round_id):
        sound = {}
        for entrant in await attempt.entrants():
            skill = (skills or {}).get(entrant.handle, 0.5)
            fault = (faults or {}).get((entrant.handle, attempt.position))
            if not entrant.has_trial:
                await save_trial(attempt, entrant.handle, skill, fault)
            elif fault:  # an opponent in a re-run
                await attempt.save_exit(entrant.handle, Fault(fault, AGENTS_WORDS), ExitRecord())
            if not fault:
                sound[entrant.handle] = skill
        chance = random.Random(attempt.heat_id)
        pairs, games = await attempt.unplayed_pairs(await attempt.entrants()), {}
        for first, second in sorted(map(sorted, pairs)):  # the final's own order is random
            lead = sound[first] - sound[second]
            games[first, second], games[second, first] = _game(chance, lead), _game(chance, -lead)
        for first, second in pairs:
            await attempt.save_pairings({(first, second): (games[first, second], games[second, first])})
        await attempt.finish()


async def attempts(arena, round_id, most=None):
    """At each heat that is not done, in order."""
    unplayed = [heat.id for heat in await stored.heats(arena, round_id) if heat.status != "done"]
    for heat in unplayed[:most]:
        attempt = await Attempt.begin(await arena.scheduler_pool(), heat)
        async with attempt.writing() as connection:
            yield _InOneTransaction(**vars(attempt) | {"pool": connection})


class _InOneTransaction(Attempt):
    """A transaction for each result would take five times the queries."""

    def writing(self):
        return nullcontext(self.pool)


async def save_trial(attempt, handle, skill, fault=None, illegal=None):
    chance = random.Random(f"{attempt.heat_id} {handle}")
    # A narrow winning band is harder.
    environment = attempt.environment if isinstance(attempt.environment, Environment) else preset(0)
    ceiling = (0.3 + 0.7 * skill) * min(1, 0.55 + abs(environment.k - 0.5))
    curve = []
    for percent, learnt in zip(CHECKPOINT_PERCENTS, (0, 0.6, 0.9, 1, 1), strict=True):
        wins = sum(chance.random() < 0.3 + (ceiling - 0.3) * learnt for _ in range(GAMES_PER_CHECKPOINT))
        draws = chance.randint(0, (GAMES_PER_CHECKPOINT - wins) // 2)
        games = games_before(percent, attempt.limits.budget)
        curve.append(Checkpoint(games, wins, draws, GAMES_PER_CHECKPOINT - wins - draws))
    seconds = environment.cells * chance.uniform(0.5, 1)
    usage = Usage(moves=2000 * environment.cells, seconds=seconds)
    usage.illegal.update(illegal or {})
    trial = Trial(
        tuple(curve[:2] if fault else curve), (), usage, seconds, fault and Fault(fault, AGENTS_WORDS)
    )
    record = ExitRecord(cpu_seconds=seconds, peak_memory_bytes=chance.randint(40, 90) * MIB)
    if fault:
        record.stderr.CopyFrom(AGENTS_STDERR)
    await attempt.save_trial(handle, trial, record)


def _game(chance, blacks_lead):
    edge = blacks_lead + chance.gauss(0, 0.4)
    winner = (edge > 0.1) - (edge < -0.1)
    return Game((), 18 + 2 * winner, 18 - 2 * winner, winner)
