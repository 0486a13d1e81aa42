"""A gauntlet: a scored run that also plays the built-in opponents, in environments that staff name."""

from dataclasses import replace

from arena_common.database import Pool
from arena_proto.v1.scheduler_pb2 import Round
from arena_scheduler.kinds.base import Label, Play
from arena_scheduler.kinds.scored import SCORED, add_score
from arena_scheduler.results.gauntlet import read_gauntlets


async def _add_climb(pool: Pool, run: Round, for_staff: bool) -> None:
    await add_score(pool, run, for_staff)
    run.gauntlet.CopyFrom((await read_gauntlets(pool, [run.id]))[run.id])


GAUNTLET = replace(
    SCORED, name="gauntlet", label=Label("scored", "gauntlet"), play=Play.CLIMB, add_results=_add_climb
)
