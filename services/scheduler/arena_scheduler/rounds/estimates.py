"""What a league round would cost, from what its submissions have used so far."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from arena_client.environment import Environment
from arena_client.limits import CHECKPOINT_PERCENTS, GAMES_PER_CHECKPOINT, MIB, Limits
from arena_common.database import Pool, load_queries
from arena_common.net.messages import from_message
from arena_grading.play.slots import heat_memory_mib, heats_at_once
from arena_proto.v1 import scheduler_pb2 as pb
from arena_proto.v1.registry_pb2 import SubmissionRequest
from arena_scheduler.peers import Peers
from arena_scheduler.tiers import store as tiers

EVALUATION_GAMES = len(CHECKPOINT_PERCENTS) * GAMES_PER_CHECKPOINT
START_DISCS = 4
# The arena's own share: starting a sandbox and storing its trial, and waking two for a pairing.
SANDBOX_SECONDS, PAIRING_SECONDS = 0.3, 0.01
USUAL_MIB = 40  # an agent with numpy and small tables

sql = load_queries(__file__)


@dataclass(frozen=True)
class ResourceUse:
    move_seconds: float
    memory_mib: float | None  # the smoke test does not measure it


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
    runtime = await tiers.sql.runtime(pool)
    environments = [from_message(Environment, each) for each in tier]
    cores, memory_mib = (runtime["cores"], runtime["league_memory_mib"]) if runtime else (0, math.inf)
    return cost(
        list(uses.values()), environments, limits, cores, heat_memory_mib(memory_mib, cores, len(uses))
    )


def cost(
    agents: Sequence[ResourceUse],
    environments: Sequence[Environment],
    limits: Limits,
    cores: int,
    room_mib: float = math.inf,
) -> pb.Estimate:
    """`room_mib` is a heat's share of the memory."""
    heats, opponents = len(environments), len(agents) - 1
    trials = heats * len(agents)
    league_games = trials * opponents
    memory_mib = sum(min(agent.memory_mib or USUAL_MIB, limits.memory_mib) for agent in agents)
    worst_memory_mib = len(agents) * limits.memory_mib
    repeats = trainings_each(len(agents), memory_mib, room_mib)
    worst_repeats = trainings_each(len(agents), worst_memory_mib, room_mib)
    # A heat trains on one core at a time, and holds two for its league games.
    trials_at_once, games_at_once = min(max(cores, 1), heats), min(max(cores // 2, 1), heats)
    training, playing = trials * SANDBOX_SECONDS, league_games / 2 * PAIRING_SECONDS
    worst_training = training + trials * (limits.start_seconds + limits.trial_seconds)
    worst_playing = playing + league_games * 2 * limits.pairing_seconds
    for placements in map(_placements, environments):
        for agent in agents:
            game = placements * agent.move_seconds  # were it to move for both sides
            training += min(game * (limits.budget + EVALUATION_GAMES / 2), limits.trial_seconds)
            playing += 2 * opponents * min(game / 2, limits.pairing_seconds)
    return pb.Estimate(
        heats=heats,
        trials=trials,
        self_play_games=trials * limits.budget,
        evaluation_games=trials * EVALUATION_GAMES,
        league_games=league_games,
        cores=cores,
        expected_seconds=repeats * training / trials_at_once + playing / games_at_once,
        worst_seconds=worst_repeats * worst_training / trials_at_once + worst_playing / games_at_once,
        from_trials=sum(agent.memory_mib is not None for agent in agents),
        from_smoke_test=sum(agent.memory_mib is None for agent in agents),
        heat_memory_mib=memory_mib,
        worst_heat_memory_mib=worst_memory_mib,
        heats_at_once=heats_at_once(cores, len(agents)),
        heat_room_mib=room_mib if math.isfinite(room_mib) else 0,
        trainings_each=repeats,
    )


def trainings_each(entrants: int, memory_mib: float, room_mib: float) -> float:
    """The mean over a heat's entrants. For each block, all who have games left are trained."""
    if memory_mib <= room_mib or entrants < 2:
        return 1
    block = max(1, int(entrants * room_mib / memory_mib))
    return sum(range(entrants, 1, -block)) / entrants


def _placements(environment: Environment) -> int:
    free = environment.cells - len(environment.obstacles) - START_DISCS
    return min(free, environment.turn_limit or free)
