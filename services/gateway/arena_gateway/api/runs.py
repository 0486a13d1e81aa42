from arena_gateway.api.routing import Call, route
from arena_gateway.display import run_reports
from arena_gateway.models.base import PageQuery
from arena_gateway.models.rounds import Quota, Round
from arena_gateway.models.runs import Run, RunReport, Runs
from arena_gateway.web.problems import Problem
from arena_proto.v1.scheduler_pb2 import ListRunsRequest, QuotaRequest, RoundRequest, RunRequest


@route("GET", "/runs")
async def list_runs(call: Call, query: PageQuery) -> Runs:
    """Your scored runs, newest first."""
    return Runs.of(await call.backend.runs.ListRuns(ListRunsRequest(actor=call.actor, page=query.message())))


@route("GET", "/runs/{id}")
async def get_run(call: Call) -> RunReport:
    """One of your scored runs: its place in the queue, then its totals, heat map and the run before it."""
    run = await call.backend.rounds.GetRound(RoundRequest(actor=call.actor, id=call.id))
    if not run.is_run:
        raise Problem(404, f"Round {run.id} is not a scored run; look for it on the leaderboard.")
    report = RunReport.of(run)
    if report.score:
        trials = report.score.environments
        report.totals = run_reports.totals(trials)
        report.heat_map = run_reports.heat_map(trials, await call.backend.public_environments())
        if run.previous_id:
            request = RoundRequest(actor=call.actor, id=run.previous_id)
            report.previous = Run.of(await call.backend.rounds.GetRound(request))
            if report.previous.score:
                report.comparison = run_reports.comparison(trials, report.previous.score.environments)
    return report


@route(
    "POST",
    "/submissions/{id}/runs",
    status=202,
    errors={409: "A run is live, or this submission can't be scored.", 429: "The quota is spent."},
)
async def request_run(call: Call) -> Round:
    """Spend one scored run on your active submission."""
    return Round.of(await call.backend.runs.RequestRun(RunRequest(actor=call.actor, submission_id=call.id)))


@route("GET", "/rounds/{id}")
async def get_round(call: Call) -> Round:
    """One of your scored runs, or a published league round."""
    return Round.of(await call.backend.rounds.GetRound(RoundRequest(actor=call.actor, id=call.id)))


@route("POST", "/rounds/{id}/cancel", errors={409: "It has ended."})
async def cancel_round(call: Call) -> Round:
    """Cancel your scored run. It is not refunded."""
    return Round.of(await call.backend.rounds.CancelRound(RoundRequest(actor=call.actor, id=call.id)))


@route("GET", "/quota")
async def get_quota(call: Call) -> Quota:
    """How many scored runs you have left, and when the next one frees."""
    return Quota.of(await call.backend.runs.GetQuota(QuotaRequest(actor=call.actor)))
