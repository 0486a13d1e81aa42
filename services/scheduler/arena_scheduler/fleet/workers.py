"""The list of workers. Each keeps its own row up to date."""

from typing import NamedTuple

from google.protobuf.json_format import ParseDict

from arena_common.database import Pool, Row, load_queries
from arena_grading.play.runtimes import describe
from arena_proto.v1.sandboxd_pb2 import Runtime
from arena_proto.v1.scheduler_pb2 import Worker, WorkerList
from arena_scheduler.fleet import speeds

sql = load_queries(__file__)


class LiveWorker(NamedTuple):
    runtime: Runtime
    speed: float


async def read_live(pool: Pool) -> list[LiveWorker]:
    return [LiveWorker(_runtime_of(row), row["speed"]) async for row in sql.live(pool)]


async def read_list(pool: Pool) -> WorkerList:
    run_speed = await speeds.sql.run_speed(pool)
    return WorkerList(workers=[_describe(row, run_speed) async for row in sql.known(pool)])


def _runtime_of(row: Row) -> Runtime:
    return ParseDict(row["runtime"], Runtime(), ignore_unknown_fields=True)


def _describe(row: Row, run_speed: float | None) -> Worker:
    runtime = _runtime_of(row)
    return Worker(
        **{name: row[name] for name in ("name", "live", "speed", "busy_cores", "jobs", "seen_at")},
        seconds_ago=row["seconds_ago"],
        state="live" if row["live"] else "silent" if row["is_silent"] else f"no {row['lacks']}",
        cores=runtime.cores,
        sandbox=describe(runtime),
        plays_runs=run_speed is None or speeds.are_alike(run_speed, row["speed"]),
    )
