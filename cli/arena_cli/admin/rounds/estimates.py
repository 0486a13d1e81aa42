"""What a round would cost, in words."""

from typing import TYPE_CHECKING

from arena_cli.admin.session import Fields
from arena_cli.output import say
from arena_proto.v1.registry_pb2 import Entries
from arena_proto.v1.scheduler_pb2 import EstimateRequest

if TYPE_CHECKING:
    from arena_ops.staff import Staff


async def with_estimate(staff: "Staff", entries: Entries, tier: str, budget: int | None = None) -> Fields:
    """The fields of `entries`, and `estimate` beside them."""
    from arena_common.messages import to_dict

    request = EstimateRequest(actor=staff.actor, entrants=entries.entrants, tier=tier, budget=budget)
    return {**to_dict(entries), "estimate": to_dict(await staff.rounds.EstimateRound(request))}


def say_before_start(entries: Fields) -> None:
    for each in entries["left_out"]:
        say(f"Left out: {each['handle']}. {each['reason']}")
    for line in estimate_lines(entries["estimate"]):
        say(line)


def estimate_lines(cost: Fields) -> list[str]:
    from arena_client.boards.rule_words import counted

    if not cost["trials"]:
        return []
    cores = counted(cost["cores"], "core") if cost["cores"] else "1 core (no worker has started yet)"
    sources = {"earlier trials": cost["from_trials"], "the smoke test": cost["from_smoke_test"]}
    basis = " and ".join(
        f"{source} for {counted(count, 'entrant')}" for source, count in sources.items() if count
    )
    unmeasured = " (a guess, for an entrant with no earlier trial)" if cost["from_smoke_test"] else ""
    blocks = (
        f"A heat has room for {cost['heat_room_mib']:,.0f} MiB, so it will be played in blocks, and entrants "
        f"trained {cost['trainings_each']:.1f} times on average. More league_memory_mib would save that time."
    )
    return [
        "Work: {trials:,} trials in {heats} heats; {self_play_games:,.0f} self-play, "
        "{evaluation_games:,.0f} evaluation and {league_games:,.0f} league games.".format(**cost),
        f"Time on {cores}: about {_duration(cost['expected_seconds'])}, going by {basis}; "
        f"{_duration(cost['worst_seconds'])} if every clock is used up.",
        f"Memory for a heat: {cost['heat_memory_mib']:,.0f} MiB{unmeasured}, and at most "
        f"{cost['worst_heat_memory_mib']:,.0f} MiB. "
        f"A worker plays {counted(cost['heats_at_once'], 'heat')} at once.",
        *([blocks] if cost["trainings_each"] > 1 else []),
    ]


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"
