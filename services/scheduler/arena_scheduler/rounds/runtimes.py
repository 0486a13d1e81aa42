"""Each round's record of its sandboxes. Whoever changes one holds the round's lock."""

from collections.abc import Sequence
from typing import Any

from google.protobuf.json_format import ParseDict

from arena_common.database import Connection, Pool, Row, load_queries
from arena_common.logs import log
from arena_common.net.messages import to_dict
from arena_common.net.rpc import not_now
from arena_grading.play import runtimes as rules
from arena_proto.v1.sandboxd_pb2 import Runtime
from arena_proto.v1.scheduler_pb2 import Round
from arena_scheduler.fleet import workers
from arena_scheduler.fleet.speeds import stranded_heats

sql = load_queries(__file__)


async def admit(connection: Connection, round_id: int, offered: Runtime) -> bool:
    """Whether a worker with these sandboxes may play the round. The first that may is recorded."""
    row = await sql.read(connection, round_id=round_id)
    if row and (wait := _wait(row, offered)):
        if row["refused"] != to_dict(offered):
            await sql.refuse(connection, round_id=round_id, runtime=to_dict(offered))
            log.error("round_waits_for_its_sandboxes", round=round_id, why=wait)
        return False
    await sql.keep_to(connection, round_id=round_id, runtime=(row and row["runtime"]) or to_dict(offered))
    return True


async def heats_for_others(pool: Pool, offered: Runtime) -> list[int]:
    """Those that these sandboxes can't play, and a live worker can. For the rest, `admit` tells staff."""
    unfit = [row async for row in sql.of_live_rounds(pool) if _wait(row, offered)]
    heats: set[int] = set()
    for row in unfit:
        if able := [each.speed for each in await workers.read_live(pool) if not _wait(row, each.runtime)]:
            heats |= set(row["heat_ids"]) - {heat["heat_id"] for heat in await stranded_heats(pool, able)}
    return list(heats)


async def accept_refused(connection: Connection, round_id: int) -> dict[str, Any]:
    """The round keeps to the sandboxes that staff were shown, from now on. Gives what to audit."""
    [row] = [each async for each in sql.read_many(connection, ids=[round_id])] or [None]
    if not (row and row["live"] and row["refused"]):
        raise not_now(
            f"Round {round_id} is not waiting for its sandboxes; see `arena admin rounds show {round_id}`."
        )
    offered = _parsed(row["refused"])
    unfit = rules.unfit_for_final(offered) if row["must_be_fit"] else []
    await sql.keep_to(connection, round_id=round_id, runtime=row["refused"])
    if unfit:
        await sql.allow_unfit(connection, round_id=round_id)
    before = rules.describe(_parsed(row["runtime"])) if row["runtime"] else None
    return {"before": before, "after": rules.describe(offered), "unfit": unfit}


async def add_sandbox_waits(pool: Pool, rounds: Sequence[Round]) -> None:
    """Adds to each its sandboxes, and why it waits."""
    by_id = {each.id: each for each in rounds}
    async for row in sql.read_many(pool, ids=list(by_id)):
        if row["runtime"]:
            by_id[row["round_id"]].sandbox = rules.describe(_parsed(row["runtime"]))
        if row["live"] and row["refused"]:
            by_id[row["round_id"]].sandbox_wait = _wait(row, _parsed(row["refused"]))


async def wait_of(pool: Pool, round_id: int) -> str | None:
    """Why the round waits, or else the re-run of it that is being played."""
    row = await sql.waiting(pool, round_id=round_id)
    return _wait(row, _parsed(row["refused"])) if row else None


def _wait(row: Row, offered: Runtime) -> str:
    kept = _parsed(row["runtime"]) if row["runtime"] else None
    causes = rules.objections(offered, kept, must_be_fit=row["must_be_fit"])
    return rules.explain_wait(row["round_id"], offered, causes) if causes else ""


def _parsed(description: dict[str, Any]) -> Runtime:
    return ParseDict(description, Runtime(), ignore_unknown_fields=True)
