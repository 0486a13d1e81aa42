"""One environment of a gauntlet: an ordinary trial, with a match against every rung at its late checkpoints.

A rung is decided over all the environments, so no heat can know where the climb ends, and each plays all six.
"""

import itertools
from collections import Counter
from dataclasses import replace

from arena_client.games import Game
from arena_client.limits import CHECKPOINT_PERCENTS, Limits
from arena_client.random_mover import random_game
from arena_client.trial import Trial, run_trial
from arena_scheduler.gauntlet_rules import GAMES_A_MATCH, MATCH_PERCENTS, RUNGS, Matches
from arena_scheduler.standings import Record
from arena_scheduler.worker.attempt import Attempt
from arena_scheduler.worker.grader import Grader
from arena_scheduler.worker.seat import RemoteSeat
from arena_scheduler.worker.stable import Download


async def climb(seat: RemoteSeat, limits: Limits, key: bytes, heat: int) -> tuple[Trial, Matches]:
    matches: list[Record] = []

    async def meet_every_rung(percent: int) -> None:
        for rung in RUNGS if percent in MATCH_PERCENTS else ():
            stream = len(CHECKPOINT_PERCENTS) + len(matches)  # after those of the checkpoints
            draws = [random_game(key, heat, stream, number) for number in range(GAMES_A_MATCH)]
            games = await seat.play_opponent(rung.opponent, draws, limits.pairing_seconds)
            results = (game.winner * draw.agent_color for game, draw in zip(games, draws, strict=True))
            matches.append(Record.of(Counter(results)))

    return await run_trial(seat, limits.budget, key, heat, after_checkpoint=meet_every_rung), matches


async def play_gauntlet_heat(attempt: Attempt, grader: Grader, download: Download) -> None:
    [entrant] = await attempt.entrants()
    if entrant.has_trial:
        return
    code = await download(entrant.submission_id)
    finished: list[Game] = []
    for replays in itertools.count():
        async with (
            grader.cores(1) as core,
            grader.seat(code, attempt.environment, attempt.limits, core, network=attempt.network) as seat,
        ):
            seat.finished_games = finished
            trial, matches = await climb(seat, attempt.limits, attempt.mover_key, attempt.position)
            record = await seat.sandbox.stop()
        again = seat.timing().earns_a_replay(replays)
        await attempt.save_timing(entrant.handle, None, seat.timing(), replayed=again)
        if not again:
            break
    trial = replace(trial, play_seconds=trial.play_seconds - core.seconds_given_up)
    await attempt.save_trial(entrant.handle, trial, record, matches)
