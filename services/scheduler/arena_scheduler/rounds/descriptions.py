"""A round as the scheduler's callers are told of it."""

from arena_common.database import Pool, Row
from arena_grading.scoring import gauntlet_rules
from arena_proto.v1 import scheduler_pb2 as pb
from arena_scheduler.final import names
from arena_scheduler.results import store as results
from arena_scheduler.results.gauntlet import read_gauntlets
from arena_scheduler.rounds import runtimes
from arena_scheduler.rounds.lifecycle import sql

_COLUMNS = ("id", "kind", "tier", "status", "started_by", "created_at", "finished_at", "dry_run")
_RUN_COLUMNS = ("submission_id", "queue_place", "previous_id", "rerun_id", "rerun_of")
_LIMITS = ("budget", "trial_seconds", "memory_mib")


def summary(row: Row) -> pb.Round:
    """`row` is from the view described_rounds."""
    progress = pb.Progress(**{name: row[name] for name in pb.Progress.DESCRIPTOR.fields_by_name})
    if row["kind"] == "rerun":  # the opponents' trials are there from the start
        progress.trials, progress.trials_done = progress.heats, progress.heats_done
    return pb.Round(
        **{name: row[name] for name in _COLUMNS + _RUN_COLUMNS},
        **{name: row["limits"][name] for name in _LIMITS},
        published=row["published_at"] is not None,
        progress=progress,
    )


async def with_results(pool: Pool, row: Row, *, for_staff: bool) -> pb.Round:
    message = summary(row)
    if for_staff:
        await runtimes.tell_staff(pool, [message])
    if row["status"] == "finished" and row["kind"] == "scored":
        message.score.CopyFrom(await results.read_score(pool, row["id"]))
        message.sae = message.score.sae
        if row["tier"] == gauntlet_rules.TIER:
            message.gauntlet.CopyFrom((await read_gauntlets(pool, [row["id"]]))[row["id"]])
    elif row["status"] == "finished":
        standings = await results.read_standings(pool, row["id"])
        if not for_staff:
            standings = names.renamed(standings, await names.public_names(pool, row["id"]))
        elif row["tier"] == "final":
            aliases = await names.read_aliases(pool)
            for standing in standings:
                standing.alias = aliases[standing.handle]
        message.standings.extend(standings)
    return message


async def describe(pool: Pool, round_id: int) -> pb.Round:
    """For staff, or for the student whose scored run it is."""
    return await with_results(pool, await sql.round(pool, id=round_id), for_staff=True)
