"""The scheduler's gRPC handlers for a student's scored runs and their quota."""

from datetime import datetime

from arena_client.limits import Limits
from arena_common.database import load_queries, transaction
from arena_common.net.paging import paged
from arena_common.net.roles import callers
from arena_common.net.rpc import Code, Context, Refusal, forbidden, not_now
from arena_proto.v1 import registry_pb2, scheduler_pb2_grpc
from arena_proto.v1 import scheduler_pb2 as pb
from arena_scheduler.kinds.gauntlet import GAUNTLET
from arena_scheduler.kinds.scored import SCORED
from arena_scheduler.peers import Servicer
from arena_scheduler.results.gauntlet import named_environments, read_gauntlets
from arena_scheduler.results.store import read_saes
from arena_scheduler.rounds.descriptions import describe, summary
from arena_scheduler.rounds.lifecycle import start_round

sql = load_queries(__file__)


def quota(frees_at: list[datetime], runs_per_week: int) -> tuple[int, datetime | None]:
    """The runs left and when that number next rises, given when each spent run frees, earliest first."""
    over = len(frees_at) - runs_per_week  # above 0 only if staff have lowered the quota
    next_free_at = frees_at[max(over, 0)] if frees_at and runs_per_week else None
    return max(-over, 0), next_free_at


class Runs(scheduler_pb2_grpc.RunsServicer, Servicer):
    @callers("gateway")
    async def RequestRun(self, request: pb.RunRequest, context: Context) -> pb.Round:
        submission = await self._peers.submissions.GetSubmission(
            registry_pb2.SubmissionRequest(actor=request.actor, id=request.submission_id)
        )
        handle = submission.handle
        if handle != request.actor:
            raise forbidden(f"Only {handle} can spend a run on submission {submission.id}.")
        terms = await self._peers.terms()
        if terms.closed:
            raise not_now("The competition is closed, so it takes no more runs.")
        if submission.blocker:
            raise not_now(submission.blocker)
        async with transaction(self._pool) as connection:
            await sql.lock_quota(connection, handle=handle)
            if live := await sql.live_run(connection, handle=handle):
                raise not_now(f"Your run {live} has not ended; wait for it, or cancel it.")
            remaining, next_free_at = quota(
                await sql.spent_runs(connection, handle=handle), terms.runs_per_week
            )
            if not remaining:
                when = (
                    f"the next frees at {next_free_at:%Y-%m-%d %H:%M:%S} UTC" if next_free_at else "ask staff"
                )
                raise Refusal(
                    Code.RESOURCE_EXHAUSTED,
                    f"You have no runs left of {terms.runs_per_week} in any 7 days; {when}.",
                )
            round_id = await start_round(
                connection,
                GAUNTLET if request.gauntlet else SCORED,
                handle,
                {handle: submission.id},
                Limits().changed(terms.limits),
                environment_ids=await named_environments(connection) if request.gauntlet else None,
                tier=None if request.gauntlet else "ladder",
                student=handle,
            )
        return await describe(self._pool, round_id)

    @callers("gateway")
    async def GetQuota(self, request: pb.QuotaRequest, context: Context) -> pb.Quota:
        account, terms = await self._peers.account(request.actor), await self._peers.terms()
        remaining, next_free_at = quota(
            await sql.spent_runs(self._pool, handle=account.handle), terms.runs_per_week
        )
        return pb.Quota(remaining=remaining, next_free_at=next_free_at)  # type: ignore[arg-type]

    @callers("gateway")
    async def ListRuns(self, request: pb.ListRunsRequest, context: Context) -> pb.RunList:
        handle = (await self._peers.account(request.actor)).handle
        rows = [row async for row in sql.runs(self._pool, handle=handle)]
        shown, page = paged(rows, request.page)
        runs = [summary(row) for row in shown]
        finished = {run.id: run for run in runs if run.status == "finished"}
        for run_id, sae in (await read_saes(self._pool, list(finished))).items():
            finished[run_id].sae = sae
        for run_id, score in (await read_gauntlets(self._pool, list(finished))).items():
            finished[run_id].gauntlet.CopyFrom(score)
        return pb.RunList(
            runs=runs, page=page, live_id=next((row["id"] for row in rows if row["live"]), None)
        )
