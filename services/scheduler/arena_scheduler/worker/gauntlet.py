"""Plays one heat of a gauntlet, and stores it."""

import itertools
from dataclasses import replace

from arena_grading.play.climb import climb
from arena_grading.play.grader import Grader
from arena_grading.play.trained_agents import Download
from arena_scheduler.worker.attempt import Attempt


async def play_gauntlet_heat(attempt: Attempt, grader: Grader, download: Download) -> None:
    [entrant] = await attempt.entrants()
    if entrant.has_trial:
        return
    code = await download(entrant.submission_id)
    earlier = None
    for replays in itertools.count():
        async with (
            grader.cores(1) as core,
            grader.seat(code, attempt.environment, attempt.limits, core, network=attempt.network) as seat,
        ):
            seat.play_again_after(earlier)
            trial, matches = await climb(seat, attempt.limits, attempt.mover_key, attempt.position)
            record = await seat.sandbox.stop()
        again, earlier = seat.earns_a_new_trial(replays), seat
        await attempt.save_timing(entrant.handle, None, seat.timing(), replayed=again)
        if not again:
            break
    trial = replace(trial, play_seconds=trial.play_seconds - core.seconds_given_up)
    await attempt.save_trial(entrant.handle, trial, record, matches)
