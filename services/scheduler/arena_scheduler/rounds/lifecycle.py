"""How a round starts and stops, whoever causes it."""

import secrets
from collections.abc import Mapping, Sequence

from arena_client.limits import Limits
from arena_client.play.random_mover import KEY_BYTES
from arena_common import jobs
from arena_common.database import Connection, audit, load_queries
from arena_common.net.rpc import not_now
from arena_scheduler.kinds import MATCH_KINDS, kind_of
from arena_scheduler.kinds.base import Kind
from arena_scheduler.rounds import runtimes

sql = load_queries(__file__, "rounds.sql")


async def start_round(
    connection: Connection,
    kind: Kind,
    actor: str,
    entrants: Mapping[str, int],
    limits: Limits,
    *,
    tier: str | None = None,
    environment_ids: Sequence[str] | None = None,
    positions: Sequence[int] | None = None,
    mover_key: bytes | None = None,
    rerun_of: int | None = None,
    student: str | None = None,
) -> int:
    """`entrants` are submission ids by handle. The round keeps these limits whatever is set later.

    It plays `environment_ids`, or else all of `tier`. A heat's position picks its stream of the key.
    `student` is whose run it is.
    """
    round_id: int = await sql.add_round(
        connection,
        kind=kind.name,
        tier=tier,
        started_by=student or actor,
        limits=limits.as_dict(),
        mover_key=mover_key or secrets.token_bytes(KEY_BYTES),
        student=student,
        rerun_of=rerun_of,
    )
    await runtimes.sql.add(connection, round_id=round_id, rerun_of=rerun_of, must_be_fit=kind.is_graded)
    rows = [
        {"round_id": round_id, "handle": handle, "submission_id": number}
        for handle, number in entrants.items()
    ]
    await sql.add_entrants(connection, rows)
    environment_ids = environment_ids or await sql.environment_ids(connection, tier=tier)
    if not environment_ids:
        raise not_now(f"The tier {tier} has just been removed; choose another.")
    positions = positions or list(range(len(environment_ids)))
    await sql.add_heats(connection, round_id=round_id, environment_ids=environment_ids, positions=positions)
    await enqueue_unplayed(connection, round_id)
    label = kind.label
    details = {"dry_run": True, "budget": limits.budget} if label.dry_run else {}
    await audit(
        connection, actor, "round.start", id=round_id, kind=label.kind, tier=tier or label.tier, **details
    )
    return round_id


async def enqueue_unplayed(connection: Connection, round_id: int | None = None) -> None:
    async for heats in sql.unplayed_heats(connection, round_id=round_id, kinds_in_order=list(MATCH_KINDS)):
        # By the round's age, so that a heat which is queued again keeps its place.
        await jobs.enqueue(connection, kind_of(heats).queue, heats["ids"], priority=-heats["round_id"])


async def stop_round(connection: Connection, round_id: int, status: str) -> None:
    """The caller holds the round's lock. Workers notice that their attempts are outdated, and stop."""
    await sql.set_status(connection, id=round_id, status=status)
    await sql.outdate_attempts(connection, round_id=round_id)
