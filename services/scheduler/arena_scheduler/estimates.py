"""What a league round would cost, from what its submissions have used so far."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from arena_client.environment import Environment
from arena_client.limits import CHECKPOINT_PERCENTS, GAMES_PER_CHECKPOINT, MIB, Limits
from arena_common.database import Pool, load_queries
from arena_common.messages import from_message
from arena_proto.v1 import scheduler_pb2 as pb
from arena_proto.v1.registry_pb2 import SubmissionRequest
from arena_scheduler import tiers
from arena_scheduler.lifecycle import LEAST_SLOTS
from arena_scheduler.peers import Peers

EVALUATION_GAMES = len(CHECKPOINT_PERCENTS) * GAMES_PER_CHECKPOINT
START_DISCS = 4
# The arena's own share: starting a sandbox and storing its trial, and waking two for a pairing.
SANDBOX_SECONDS, PAIRING_SECONDS = 0.3, 0.01

sql = load_queries(Path(__file__).with_suffix(".sql"))


@dataclass(frozen=True)
class Appetite:
    move_seconds: float
    memory_mib: float | None  # the smoke test does not measure it


async def estimate(pool: Pool, peers: Peers, request: pb.EstimateRequest, limits: Limits) -> pb.Estimate:
    ids = [entrant.submission_id for entrant in request.entrants]
    appetites = {
        row["submission_id"]: Appetite(row["move_seconds"], row["peak_memory_bytes"] / MIB)
        async for row in sql.used(pool, submission_ids=ids)
    }
    for number in set(ids) - set(appetites):
        submission = await peers.submissions.GetSubmission(SubmissionRequest(actor=request.actor, id=number))
        boards = submission.smoke.boards
        seconds = sum(board.mean_reached * board.moves for board in boards)
        appetites[number] = Appetite(seconds / max(1, sum(board.moves for board in boards)), None)
    tier = await tiers.read_tier(
        pool, request.tier if request.tier in await tiers.playable(pool) else "ladder"
    )
    runtime = await tiers.sql.runtime(pool)
    environments = [from_message(Environment, each) for each in tier]
    return cost(list(appetites.values()), environments, limits, runtime["cores"] if runtime else 0)


def cost(
    agents: Sequence[Appetite], environments: Sequence[Environment], limits: Limits, cores: int
) -> pb.Estimate:
    heats, opponents = len(environments), len(agents) - 1
    trials = heats * len(agents)
    league_games = trials * opponents
    # A heat trains on one core at a time, and holds two for its league games.
    trials_at_once, games_at_once = min(max(cores, 1), heats), min(max(cores // 2, 1), heats)
    training, playing = trials * SANDBOX_SECONDS, league_games / 2 * PAIRING_SECONDS
    overhead = training / trials_at_once + playing / games_at_once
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
        expected_seconds=training / trials_at_once + playing / games_at_once,
        worst_seconds=overhead
        + trials * (limits.start_seconds + limits.trial_seconds) / trials_at_once
        + league_games * 2 * limits.pairing_seconds / games_at_once,
        from_trials=sum(agent.memory_mib is not None for agent in agents),
        from_smoke_test=sum(agent.memory_mib is None for agent in agents),
        # Every trained agent stays in memory until the heat's games are over.
        heat_memory_mib=sum(
            min(agent.memory_mib or limits.memory_mib, limits.memory_mib) for agent in agents
        ),
        worst_heat_memory_mib=len(agents) * limits.memory_mib,
        heats_at_once=max(LEAST_SLOTS, cores),
    )


def _placements(environment: Environment) -> int:
    free = environment.cells - len(environment.obstacles) - START_DISCS
    return min(free, environment.turn_limit or free)
