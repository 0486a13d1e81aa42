"""How a round starts and stops, whoever causes it."""

import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path

from arena_client.limits import Limits
from arena_client.play.random_mover import KEY_BYTES
from arena_common import jobs
from arena_common.database import Connection, audit, load_queries
from arena_common.rpc import Code, Refusal
from arena_proto.v1.registry_pb2 import Entries
from arena_scheduler.rounds import runtimes

MATCH_TIER = "match"  # of a playoff, a challenge or a friendly

_JOBS = {
    "scored": jobs.HEAT,
    "playoff": jobs.MATCH_HEAT,
    "challenge": jobs.MATCH_HEAT,
    "friendly": jobs.FRIENDLY_HEAT,
}

sql = load_queries(Path(__file__).with_name("rounds.sql"))


def entrants_of(entries: Entries) -> dict[str, int]:
    if not entries.entrants:
        raise Refusal(
            Code.FAILED_PRECONDITION, "Nobody has a submission that can enter; wait for one to pass."
        )
    return {entrant.handle: entrant.submission_id for entrant in entries.entrants}


async def start_round(
    connection: Connection,
    kind: str,
    tier: str,
    actor: str,
    entrants: Mapping[str, int],
    limits: Limits,
    *,
    environment_ids: Sequence[str] | None = None,
    positions: Sequence[int] | None = None,
    mover_key: bytes | None = None,
    dry_run: bool = False,
    rerun_of: int | None = None,
    student: str | None = None,
) -> int:
    """`entrants` are submission ids by handle. The round keeps these limits whatever is set later.

    `student` owns a scored run that staff start. A heat's position picks its stream of the key.
    """
    round_id: int = await sql.add_round(
        connection,
        kind=kind,
        tier=tier,
        started_by=student or actor,
        limits=limits.as_dict(),
        mover_key=mover_key or secrets.token_bytes(KEY_BYTES),
        dry_run=dry_run,
        rerun_of=rerun_of,
    )
    await runtimes.sql.add(connection, round_id=round_id, rerun_of=rerun_of, is_final=tier == "final")
    rows = [
        {"round_id": round_id, "handle": handle, "submission_id": number}
        for handle, number in entrants.items()
    ]
    await sql.add_entrants(connection, rows)
    environment_ids = environment_ids or await sql.environment_ids(connection, tier=tier)
    if not environment_ids:
        raise Refusal(Code.FAILED_PRECONDITION, f"The tier {tier} has just been removed; choose another.")
    positions = positions or list(range(len(environment_ids)))
    await sql.add_heats(connection, round_id=round_id, environment_ids=environment_ids, positions=positions)
    await enqueue_unplayed(connection, round_id)
    details = {"dry_run": True, "budget": limits.budget} if dry_run else {}
    await audit(connection, actor, "round.start", id=round_id, kind=kind, tier=tier, **details)
    return round_id


async def enqueue_unplayed(connection: Connection, round_id: int | None = None) -> None:
    async for heats in sql.unplayed_heats(connection, round_id=round_id):
        kind = _JOBS.get(heats["kind"], jobs.LEAGUE_HEAT)
        # By the round's age, so that a heat which is queued again keeps its place.
        await jobs.enqueue(connection, kind, heats["ids"], priority=-heats["round_id"])


async def stop_round(connection: Connection, round_id: int, status: str) -> None:
    """The caller holds the round's lock. Workers notice that their attempts are outdated, and stop."""
    await sql.set_status(connection, id=round_id, status=status)
    await sql.outdate_attempts(connection, round_id=round_id)
