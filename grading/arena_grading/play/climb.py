"""One environment of a gauntlet: an ordinary trial, with a match against every rung at its late checkpoints.

A rung is decided over all the environments, so no heat can know where the climb ends, and each plays all six.
"""

from arena_client.limits import CHECKPOINT_PERCENTS, Limits
from arena_client.play.games import Tally
from arena_client.play.random_mover import random_game
from arena_client.play.trial import Trial, run_trial
from arena_grading.play.seat import RemoteSeat
from arena_grading.scoring.gauntlet_rules import GAMES_A_MATCH, MATCH_PERCENTS, RUNGS, Matches


async def climb(seat: RemoteSeat, limits: Limits, key: bytes, heat: int) -> tuple[Trial, Matches]:
    matches: list[Tally] = []

    async def meet_every_rung(percent: int) -> None:
        for rung in RUNGS if percent in MATCH_PERCENTS else ():
            stream = len(CHECKPOINT_PERCENTS) + len(matches)  # random streams after the checkpoints' own
            draws = [random_game(key, heat, stream, number) for number in range(GAMES_A_MATCH)]
            games = await seat.play_opponent(rung.opponent, draws, limits.pairing_seconds)
            results = (game.winner * draw.agent_color for game, draw in zip(games, draws, strict=True))
            matches.append(Tally.of(results))

    return await run_trial(seat, limits.budget, key, heat, after_checkpoint=meet_every_rung), matches
