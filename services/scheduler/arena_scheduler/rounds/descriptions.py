"""A round as the scheduler's callers are told of it."""

from arena_common.database import Pool, Row
from arena_proto.v1 import scheduler_pb2 as pb
from arena_scheduler.fleet import waits
from arena_scheduler.kinds import kind_of
from arena_scheduler.rounds import runtimes
from arena_scheduler.rounds.lifecycle import sql

_COLUMNS = ("id", "status", "started_by", "created_at", "finished_at")
_RUN_COLUMNS = ("submission_id", "queue_place", "previous_id", "rerun_id", "rerun_of")
_LIMITS = ("budget", "trial_seconds", "memory_mib")


def summary(row: Row) -> pb.Round:
    """`row` is from the view described_rounds."""
    progress = pb.Progress(**{name: row[name] for name in pb.Progress.DESCRIPTOR.fields_by_name})
    kind = kind_of(row)
    if row["rerun_of"] and not kind.is_run:  # the opponents' trials are there from the start
        progress.trials, progress.trials_done = progress.heats, progress.heats_done
    return pb.Round(
        **{name: row[name] for name in _COLUMNS + _RUN_COLUMNS},
        **{name: row["limits"][name] for name in _LIMITS},
        kind=kind.label.kind,
        tier=row["tier"] or kind.label.tier,
        dry_run=kind.label.dry_run,
        is_run=kind.is_run,
        is_rerun=kind.label.is_rerun,
        has_standings=kind.has_standings,
        is_publishable=kind.publish_refusal is None,
        published=row["published_at"] is not None,
        progress=progress,
    )


async def with_results(pool: Pool, row: Row, *, for_staff: bool) -> pb.Round:
    message = summary(row)
    if for_staff:
        await runtimes.add_sandbox_waits(pool, [message])
        await waits.add_worker_waits(pool, [message])
    if row["status"] == "finished":
        await kind_of(row).add_results(pool, message, for_staff)
    return message


async def describe(pool: Pool, round_id: int) -> pb.Round:
    """For staff, or for the student whose scored run it is."""
    return await with_results(pool, await sql.round(pool, id=round_id), for_staff=True)
