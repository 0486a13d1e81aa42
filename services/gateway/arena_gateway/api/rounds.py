from arena_gateway.api.routing import route
from arena_gateway.models.rounds import Quota, Round
from arena_gateway.web.calls import Call
from arena_proto.v1.scheduler_pb2 import QuotaRequest, RoundRequest, RunRequest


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
