"""What a league round would cost, from what its submissions have used so far."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from arena_client.environment import Environment
from arena_client.limits import CHECKPOINT_PERCENTS, GAMES_PER_CHECKPOINT, MIB, Limits
from arena_common.database import Pool, load_queries
from arena_common.net.messages import from_message
from arena_grading.play.slots import heats_at_once, heats_that_fit
from arena_proto.v1 import scheduler_pb2 as pb
from arena_proto.v1.registry_pb2 import SubmissionRequest
from arena_scheduler.fleet.workers import read_live
from arena_scheduler.peers import Peers
from arena_scheduler.tiers import store as tiers

EVALUATION_GAMES = len(CHECKPOINT_PERCENTS) * GAMES_PER_CHECKPOINT
START_DISCS = 4
# The arena's own share: starting a sandbox and storing its trial, and waking two for a pairing.
SANDBOX_SECONDS, PAIRING_SECONDS = 0.3, 0.01
HAND_OVER_SECONDS = 0.0001  # stopping one side and continuing the other, at each league move
WORKER_SECONDS = 0.002  # of a league game's, in the worker's one process, however many cores it has
USUAL_MIB = 40  # an agent with numpy and small tables

sql = load_queries(__file__)


@dataclass(frozen=True)
class ResourceUse:
    move_seconds: float
    memory_mib: float | None  # the smoke test does not measure it


class Capacity(NamedTuple):
    """A worker's. `room_mib` is one heat's share of its memory."""

    cores: int
    heats_at_once: int = 1
    room_mib: float = math.inf

    @classmethod
    def of(cls, cores: int, memory_mib: float, agents: Sequence[ResourceUse], heats: int) -> "Capacity":
        fitting = heats_that_fit(memory_mib, sum(agent.memory_mib or USUAL_MIB for agent in agents))
        at_once = int(max(1, min(heats_at_once(cores, len(agents)), heats, fitting)))
        return cls(cores, at_once, memory_mib / at_once)


class Work(NamedTuple):
    """A heat's, in seconds of one core."""

    training: float
    playing: float
    slowest: float  # agent's trial and games, which can't be played side by side


async def estimate(pool: Pool, peers: Peers, request: pb.EstimateRequest, limits: Limits) -> pb.Estimate:
    ids = [entrant.submission_id for entrant in request.entrants]
    uses = {
        row["submission_id"]: ResourceUse(row["move_seconds"], row["peak_memory_bytes"] / MIB)
        async for row in sql.used(pool, submission_ids=ids)
    }
    for number in set(ids) - set(uses):
        submission = await peers.submissions.GetSubmission(SubmissionRequest(actor=request.actor, id=number))
        boards = submission.smoke.boards
        seconds = sum(board.mean_reached * board.moves for board in boards)
        uses[number] = ResourceUse(seconds / max(1, sum(board.moves for board in boards)), None)
    tier = await tiers.read_tier(
        pool, request.tier if request.tier in await tiers.playable(pool) else "ladder"
    )
    environments = [from_message(Environment, each) for each in tier]
    live = [(runtime.cores, runtime.league_memory_mib) for runtime, _ in await read_live(pool)]
    last = await tiers.sql.runtime(pool)
    sizes = live or ([(last["cores"], last["league_memory_mib"])] if last else [])
    workers = [Capacity.of(cores, mib, list(uses.values()), len(environments)) for cores, mib in sizes]
    found = cost(list(uses.values()), environments, limits, workers)
    found.workers = len(live)
    return found


def cost(
    agents: Sequence[ResourceUse],
    environments: Sequence[Environment],
    limits: Limits,
    workers: Sequence[Capacity],
) -> pb.Estimate:
    """With no workers, the times are for one core."""
    heats, entrants = len(environments), len(agents)
    trials = heats * entrants
    games_a_heat = entrants * (entrants - 1)
    memory_mib = sum(min(agent.memory_mib or USUAL_MIB, limits.memory_mib) for agent in agents)
    worst_memory_mib = entrants * limits.memory_mib
    worst_trial = SANDBOX_SECONDS + limits.start_seconds + limits.trial_seconds
    longest = max(map(_placements, environments), default=0)
    worst_game = PAIRING_SECONDS / 2 + longest * HAND_OVER_SECONDS + 2 * limits.pairing_seconds
    worst = Work(
        entrants * worst_trial, games_a_heat * worst_game, worst_trial + 2 * (entrants - 1) * worst_game
    )
    expected = sorted((_work(agents, each, limits) for each in environments), key=sum, reverse=True)
    players = workers or [Capacity(1)]
    tightest = min(players, key=lambda worker: worker.room_mib)
    return pb.Estimate(
        heats=heats,
        trials=trials,
        self_play_games=trials * limits.budget,
        evaluation_games=trials * EVALUATION_GAMES,
        league_games=heats * games_a_heat,
        cores=sum(worker.cores for worker in workers),
        expected_seconds=_seconds(expected, players, entrants, memory_mib),
        worst_seconds=_seconds([worst] * heats, players, entrants, worst_memory_mib),
        from_trials=sum(agent.memory_mib is not None for agent in agents),
        from_smoke_test=sum(agent.memory_mib is None for agent in agents),
        heat_memory_mib=memory_mib,
        worst_heat_memory_mib=worst_memory_mib,
        heats_at_once=tightest.heats_at_once,
        heat_room_mib=tightest.room_mib if math.isfinite(tightest.room_mib) else 0,
        trainings_each=trainings_each(entrants, memory_mib, tightest.room_mib),
    )


def _work(agents: Sequence[ResourceUse], environment: Environment, limits: Limits) -> Work:
    training = playing = slowest = 0.0
    for agent in agents:
        game = _placements(environment) * agent.move_seconds  # were it to move for both sides
        trial = SANDBOX_SECONDS + min(game * (limits.budget + EVALUATION_GAMES / 2), limits.trial_seconds)
        arenas_share = PAIRING_SECONDS / 2 + _placements(environment) * HAND_OVER_SECONDS
        games = (len(agents) - 1) * (arenas_share + 2 * min(game / 2, limits.pairing_seconds))
        training, playing, slowest = training + trial, playing + games, max(slowest, trial + games)
    return Work(training, playing, slowest)


def _seconds(heats: Sequence[Work], workers: Sequence[Capacity], entrants: int, memory_mib: float) -> float:
    """Each heat goes to the first worker with room for it, and the round ends with the last heat."""
    # Every worker has a heat before any has a second. Otherwise the largest goes first.
    slots = [
        (0.0, place, -worker.cores, worker) for worker in workers for place in range(worker.heats_at_once)
    ]
    heapq.heapify(slots)
    for heat in heats:
        free_at, place, size, worker = slots[0]
        playing = max(heat.playing, entrants * (entrants - 1) * WORKER_SECONDS * worker.cores)
        work = heat.training * trainings_each(entrants, memory_mib, worker.room_mib) + playing
        # While a slow agent holds a heat up, as many others as fit in memory are played beside it.
        beside = min(heats_that_fit(worker.room_mib, memory_mib), worker.cores, len(heats) / len(slots))
        seconds = max(work * worker.heats_at_once / max(worker.cores, 1), heat.slowest / max(beside, 1))
        heapq.heapreplace(slots, (free_at + seconds, place, size, worker))
    return max(slots)[0]


def trainings_each(entrants: int, memory_mib: float, room_mib: float) -> float:
    """The mean over a heat's entrants. For each block, all who have games left are trained."""
    if memory_mib <= room_mib or entrants < 2:
        return 1
    block = max(1, int(entrants * room_mib / memory_mib))
    return sum(range(entrants, 1, -block)) / entrants


def _placements(environment: Environment) -> int:
    free = environment.cells - len(environment.obstacles) - START_DISCS
    return min(free, environment.turn_limit or free)
