"""A scored run: one student's submission plays the ladder, and only they and staff see the score."""

from arena_common import jobs
from arena_common.database import Pool, Row
from arena_proto.v1.registry_pb2 import Account
from arena_proto.v1.scheduler_pb2 import Round
from arena_scheduler.kinds.base import NOT_PUBLISHABLE, Kind, Label, Play, no_pairings, nothing_to_store
from arena_scheduler.results.store import read_score


async def add_score(pool: Pool, run: Round, for_staff: bool) -> None:
    run.score.CopyFrom(await read_score(pool, run.id))
    run.sae = run.score.sae


def _staff_and_its_student(account: Account | None, row: Row) -> bool:
    return account is not None and (account.staff or account.handle == row["student"])


SCORED = Kind(
    name="scored",
    label=Label("scored"),
    listed_as="scored",
    queue=jobs.HEAT,
    play=Play.TRIALS_AND_PAIRINGS,
    pairings=no_pairings,
    finish=nothing_to_store,
    add_results=add_score,
    may_see=_staff_and_its_student,
    is_run=True,
    has_standings=False,
    is_graded=False,
    publish_refusal=NOT_PUBLISHABLE,
    rerun_refusal=None,
)
