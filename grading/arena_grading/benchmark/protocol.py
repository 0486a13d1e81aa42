"""One job of a benchmark: self-play with its checkpoints, and then the frozen agent's final games."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from arena_client.engine import BLACK
from arena_client.limits import CHECKPOINT_PERCENTS
from arena_client.play.faults import Fault, one_line
from arena_client.play.games import OUT_OF_TIME, Game, Tally
from arena_client.play.random_mover import RandomGame, agent_color, key_for_seed, random_game
from arena_grading.benchmark import references
from arena_grading.benchmark.plan import Job, Plan
from arena_grading.play.seat import RemoteSeat
from arena_proto.v1.sandboxd_pb2 import Runtime

# The last checkpoint always uses the random stream of an ordinary trial's last checkpoint.
LAST_STREAM = len(CHECKPOINT_PERCENTS) - 1


@dataclass(frozen=True)
class Result:
    """`curves` has a tally for each checkpoint. `moves` and `clock_seconds` exclude the final games."""

    curves: dict[str, list[Tally]]
    final: dict[str, Tally]
    distinct_games: dict[str, int]
    fault: str | None
    fault_detail: str | None
    illegal: dict[str, int]
    first_illegal: str
    lost_on_time: int
    longest_game_seconds: float
    moves: int
    clock_seconds: float
    cpu_seconds: float
    peak_memory_bytes: int
    dropped_output_bytes: int
    runtime: dict[str, str]
    # The open suite's references.
    certainty: list[float]
    searcher: dict[str, Tally]


@dataclass
class Played:
    """A job's games, by opponent except in self-play. `final` starts with the last checkpoint's games."""

    self_play: list[Game] = field(default_factory=list)
    checkpoints: list[dict[str, list[Game]]] = field(default_factory=list)
    final: dict[str, list[Game]] = field(default_factory=dict)
    output: bytes = b""

    def lines(self, checkpoints: Sequence[int]) -> Iterator[dict[str, Any]]:
        """Each game once, in playing order. docs/researcher/benchmark.md describes the fields."""

        def against(phase: str, trained: int, opponent: str, games: Sequence[Game]) -> list[dict[str, Any]]:
            facts = {"phase": phase, "trained": trained, "opponent": opponent}
            return [
                {**facts, "number": number, "agent_color": agent_color(number), **asdict(game)}
                for number, game in enumerate(games)
            ]

        shown = 0
        for place, trained in enumerate(checkpoints):
            for number, game in enumerate(self.self_play[shown:trained], shown):
                yield {"phase": "self_play", "trained": number, **asdict(game)}
            shown = trained
            for opponent, games in (self.checkpoints[place] if place < len(self.checkpoints) else {}).items():
                yield from against("checkpoint", trained, opponent, games)
        for opponent, games in self.final.items():
            yield from against("final", shown, opponent, games)[len(self.checkpoints[-1].get(opponent, [])) :]


def _draws(job: Job, stream: int, games: int) -> list[RandomGame]:
    return [random_game(key_for_seed(job.seed), job.heat, stream, number) for number in range(games)]


def _tally(games: Sequence[Game]) -> Tally:
    return Tally.of(game.winner * agent_color(number) for number, game in enumerate(games))


async def _learn(seat: RemoteSeat, plan: Plan, job: Job, played: Played) -> None:
    checkpoints = plan.checkpoints_of(job)
    await seat.prepare()
    for place, trained in enumerate(checkpoints):
        await seat.self_play(trained - len(played.self_play), record=played.self_play)
        if is_last := place == len(checkpoints) - 1:
            await seat.freeze()
        draws = _draws(job, LAST_STREAM if is_last else place + (place >= LAST_STREAM), plan.checkpoint_games)
        played.checkpoints.append({opponent: [] for opponent in plan.checkpoint_opponents})
        for opponent, games in played.checkpoints[-1].items():
            await seat.play_opponent(opponent, draws, record=games)


async def _play_final_games(seat: RemoteSeat, plan: Plan, job: Job, played: Played) -> None:
    draws = _draws(job, LAST_STREAM, plan.games)
    for opponent in plan.opponents:
        games = played.final[opponent] = played.checkpoints[-1].get(opponent, [])[: plan.games]
        await seat.play_opponent(opponent, draws[len(games) :], plan.limits.pairing_seconds, record=games)


async def play_job(seat: RemoteSeat, plan: Plan, job: Job, runtime: Runtime) -> tuple[Result, Played]:
    """As in a league, a fault loses every final game. A fault in the trial also zeroes the curve."""
    played, fault, checkpoints = Played(), None, plan.checkpoints_of(job)
    curves = {
        name: [Tally(losses=plan.checkpoint_games)] * len(checkpoints) for name in plan.checkpoint_opponents
    }
    try:
        try:
            await _learn(seat, plan, job, played)
        finally:
            trial = replace(seat.usage)
        curves = {name: [_tally(each[name]) for each in played.checkpoints] for name in curves}
        await _play_final_games(seat, plan, job, played)
    except Fault as ending:
        fault = ending
    record = await seat.sandbox.stop()
    dropped = record.stderr.dropped_bytes
    gap = f"\n[{dropped} bytes are left out here]\n".encode() if dropped else b""
    played.output = record.stderr.head + gap + record.stderr.tail

    final = {name: played.final.get(name, []) for name in plan.opponents}
    seconds = [
        game.black_seconds if agent_color(number) == BLACK else game.white_seconds
        for games in final.values()
        for number, game in enumerate(games)
    ]
    environment, has_references = plan.environments[job.heat], plan.is_open and not job.told
    draws = _draws(job, LAST_STREAM, plan.checkpoint_games)
    result = Result(
        curves=curves,
        final={name: Tally(losses=plan.games) if fault else _tally(games) for name, games in final.items()},
        distinct_games={name: len({game.actions for game in games}) for name, games in final.items()},
        fault=fault.kind if fault else None,
        fault_detail=fault.detail if fault else None,
        illegal=seat.usage.illegal,
        first_illegal=one_line(seat.usage.first_illegal),
        lost_on_time=sum(game.ending == OUT_OF_TIME for games in final.values() for game in games),
        longest_game_seconds=max(seconds, default=0.0),
        moves=trial.moves,
        clock_seconds=trial.seconds,
        cpu_seconds=record.cpu_seconds,
        peak_memory_bytes=record.peak_memory_bytes,
        dropped_output_bytes=dropped,
        runtime={"sandbox": runtime.backend, "python": runtime.python, "numpy": runtime.numpy},
        certainty=references.certainty(environment, played.self_play, checkpoints) if has_references else [],
        searcher={name: references.searcher(environment, name, draws) for name in curves if has_references},
    )
    return result, played
