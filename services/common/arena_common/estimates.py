"""What a round would cost, in words."""

from arena_client.boards.rule_words import counted
from arena_proto.v1.scheduler_pb2 import Estimate


def estimate_lines(cost: Estimate) -> list[str]:
    if not cost.trials:
        return []
    sources = {"earlier trials": cost.from_trials, "the smoke test": cost.from_smoke_test}
    basis = " and ".join(
        f"{source} for {counted(count, 'entrant')}" for source, count in sources.items() if count
    )
    unmeasured = " (a guess, for an entrant with no earlier trial)" if cost.from_smoke_test else ""
    blocks = (
        f"A heat has room for {cost.heat_room_mib:,.0f} MiB, so it will be played in blocks, and entrants "
        f"trained {cost.trainings_each:.1f} times on average. More league_memory_mib would save that time."
    )
    return [
        f"Work: {cost.trials:,} trials in {cost.heats} heats; {cost.self_play_games:,.0f} self-play, "
        f"{cost.evaluation_games:,.0f} evaluation and {cost.league_games:,.0f} league games.",
        f"Time on {_machines(cost)}: about {_duration(cost.expected_seconds)}, going by {basis}; "
        f"{_duration(cost.worst_seconds)} if every clock is used up.",
        f"Memory for a heat: {cost.heat_memory_mib:,.0f} MiB{unmeasured}, and at most "
        f"{cost.worst_heat_memory_mib:,.0f} MiB. "
        f"A worker plays {counted(cost.heats_at_once, 'heat')} at once.",
        *([blocks] if cost.trainings_each > 1 else []),
    ]


def _machines(cost: Estimate) -> str:
    cores = counted(cost.cores, "core")
    if cost.workers:
        return f"{cores} of {cost.workers} workers" if cost.workers > 1 else cores
    return f"{cores} (no worker is running now)" if cost.cores else "1 core (no worker has started yet)"


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"
