"""Limits are in seconds, so results that are compared must come from machines of similar speed.

A league heat and its re-runs are pinned to the speed of the machine that stored its first trial. All scored
runs are pinned to the speed of the machine that began the first run. Matches need no pinning, since both
sides share a machine.
"""

from collections.abc import Sequence
from typing import Any

from arena_common.database import Connection, Pool, Row, load_queries
from arena_common.jobs import LEAGUE_HEAT
from arena_common.net.rpc import not_now
from arena_scheduler.kinds.base import Kind

# A virtual core's own speed varies by up to 1.4 times, so a smaller difference may be noise.
MAX_RATIO = 1.5

sql = load_queries(__file__)


def are_alike(one: float, other: float) -> bool:
    return max(one, other) <= MAX_RATIO * min(one, other)


async def admit(connection: Connection, kind: Kind, heat_id: int, machine: str) -> bool:
    """Whether that machine may play the heat. The caller holds the round's lock."""
    if kind.is_run:
        await sql.keep_runs_to(connection, machine=machine)
    kept = await sql.kept_by(connection, heat_id=heat_id)
    return kept is None or are_alike(kept, await sql.speed_of(connection, machine=machine))


async def note_trial(connection: Connection, kind: Kind, heat_id: int, machine: str) -> None:
    if kind.queue == LEAGUE_HEAT:
        await sql.keep_heat_to(connection, heat_id=heat_id, machine=machine)


async def heats_for_others(pool: Pool, machine: str) -> list[int]:
    speed = await sql.speed_of(pool, machine=machine)
    return [heat["heat_id"] async for heat in sql.kept(pool) if not are_alike(heat["speed"], speed)]


async def may_smoke_test(pool: Pool, machine: str) -> bool:
    """Smoke tests run at the speed of scored runs. If no live worker has that speed, any worker will do."""
    kept = await sql.run_speed(pool)
    if kept is None or are_alike(kept, await sql.speed_of(pool, machine=machine)):
        return True
    return not any(are_alike(kept, speed) for speed in await sql.live_speeds(pool))


async def stranded_heats(database: Pool | Connection, live_speeds: Sequence[float]) -> list[Row]:
    """The heats that no worker with one of `live_speeds` may play."""
    return [
        heat
        async for heat in sql.kept(database)
        if not any(are_alike(heat["speed"], speed) for speed in live_speeds)
    ]


async def accept_others(connection: Connection, round_id: int) -> dict[str, Any]:
    """Unpins the round's stranded heats, so that any machine may play them. Returns details to audit."""
    live = await sql.live_speeds(connection)
    heats = [heat for heat in await stranded_heats(connection, live) if heat["round_id"] == round_id]
    if not (live and heats):
        raise not_now(
            f"Round {round_id} is not waiting for a machine of another speed; "
            f"see `arena admin rounds show {round_id}`."
        )
    if heats[0]["is_run"]:
        await sql.free_runs(connection)
    else:
        await sql.free_heats(connection, heat_ids=[heat["heat_id"] for heat in heats])
    return {
        "heats": len(heats),
        "before": sorted({round(heat["speed"], 2) for heat in heats}),
        "after": [round(speed, 2) for speed in live],
    }
