"""Explains to staff why no live worker can continue a round."""

from collections.abc import Sequence
from typing import NamedTuple

from arena_client.boards.rule_words import counted
from arena_common.database import Pool, Row, load_queries
from arena_common.net.rpc import listed
from arena_proto.v1.scheduler_pb2 import Round
from arena_scheduler.fleet import speeds

NO_WORKER = "No worker is running. Start one; `arena admin workers list` shows any that has gone silent."

sql = load_queries(__file__)


class Wait(NamedTuple):
    why: str
    is_for_speed: bool


async def read(pool: Pool) -> dict[int, Wait]:
    """The waits, by round id."""
    live = await speeds.sql.live_speeds(pool)
    if not live:
        return dict.fromkeys(await sql.unplayed_rounds(pool), Wait(NO_WORKER, False))
    by_round: dict[int, list[Row]] = {}
    for heat in await speeds.stranded_heats(pool, live):
        by_round.setdefault(heat["round_id"], []).append(heat)
    return {number: Wait(_explain(number, heats, live), True) for number, heats in by_round.items()}


async def add_worker_waits(pool: Pool, rounds: Sequence[Round]) -> None:
    waits = await read(pool) if any(each.status in ("queued", "running") for each in rounds) else {}
    for each in rounds:
        if each.id in waits:
            each.worker_wait, each.waits_for_speed = waits[each.id]


def _explain(round_id: int, heats: Sequence[Row], live: Sequence[float]) -> str:
    like = listed(sorted({f"{heat['name']} ({heat['speed']:.2f})" for heat in heats}), ", ", max_bytes=200)
    have = ", ".join(dict.fromkeys(f"{speed:.2f}" for speed in live))
    if heats[0]["is_run"]:
        cause = f"Scored runs wait for a machine with the speed of {like}, which played the earlier ones."
        risk = "play all scored runs at another speed from now on"
    else:
        cause = (
            f"Round {round_id} has {counted(len(heats), 'heat')} waiting for a machine with the speed "
            f"of {like}, where other entrants played."
        )
        risk = "play the rest at another speed, which may favour some entrants"
    return (
        f"{cause} The live workers have {have}. Start such a worker, and it goes on by itself. "
        f"To {risk}, run `arena admin rounds accept-speed {round_id}`."
    )
