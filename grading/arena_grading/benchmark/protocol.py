"""The paper's protocol in one environment: an ordinary trial, then the frozen agent's final games."""

from collections.abc import Sequence
from dataclasses import dataclass

from arena_client.engine import BLACK
from arena_client.limits import CHECKPOINT_PERCENTS
from arena_client.play.faults import Fault, one_line
from arena_client.play.games import OUT_OF_TIME, Game, Tally
from arena_client.play.random_mover import agent_color, key_for_seed, random_game
from arena_client.play.trial import RANDOM_OPPONENT, run_trial
from arena_grading.benchmark.plan import Plan
from arena_grading.play.seat import RemoteSeat
from arena_grading.scoring.scores import TrialResult
from arena_proto.v1.sandboxd_pb2 import Runtime


@dataclass(frozen=True)
class Result:
    """`trial` ends with the last checkpoint. The other fields cover the final games too."""

    trial: TrialResult
    final: dict[str, Tally]
    distinct_games: dict[str, int]
    fault: str | None
    fault_detail: str | None
    illegal: dict[str, int]
    first_illegal: str
    lost_on_time: int
    longest_game_seconds: float
    runtime: dict[str, str]


def _tally(games: Sequence[Game]) -> Tally:
    return Tally.of(game.winner * agent_color(number) for number, game in enumerate(games))


async def play_environment(seat: RemoteSeat, plan: Plan, heat: int, runtime: Runtime) -> Result:
    key = key_for_seed(plan.seed)
    trial = await run_trial(seat, plan.limits.budget, key, heat, plan.percents)
    fault = trial.fault
    played: dict[str, list[Game]] = {opponent: [] for opponent in plan.opponents}
    if fault is None:
        played[RANDOM_OPPONENT] += trial.evaluations[-1][: plan.games]
        draws = [random_game(key, heat, len(CHECKPOINT_PERCENTS) - 1, number) for number in range(plan.games)]
        try:
            for opponent, games in played.items():
                games.extend(
                    await seat.play_opponent(opponent, draws[len(games) :], plan.limits.pairing_seconds)
                )
        except Fault as ending:
            fault = ending
    seconds = [
        game.black_seconds if agent_color(number) == BLACK else game.white_seconds
        for games in played.values()
        for number, game in enumerate(games)
    ]
    return Result(
        trial=TrialResult.of(trial, await seat.sandbox.stop()),
        # As in a league, a fault anywhere loses every game, played or not.
        final={name: Tally(losses=plan.games) if fault else _tally(games) for name, games in played.items()},
        distinct_games={name: len({game.actions for game in games}) for name, games in played.items()},
        fault=fault.kind if fault else None,
        fault_detail=fault.detail if fault else None,
        illegal=seat.usage.illegal,
        first_illegal=one_line(seat.usage.first_illegal),
        lost_on_time=sum(game.ending == OUT_OF_TIME for games in played.values() for game in games),
        longest_game_seconds=max(seconds, default=0.0),
        runtime={"sandbox": runtime.backend, "python": runtime.python, "numpy": runtime.numpy},
    )
