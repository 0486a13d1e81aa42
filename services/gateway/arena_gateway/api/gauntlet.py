from google.protobuf.empty_pb2 import Empty

from arena_gateway.api.routing import Access, Call, route
from arena_gateway.models.gauntlet import Gauntlet
from arena_gateway.models.rounds import Round
from arena_proto.v1.scheduler_pb2 import RunRequest


@route("GET", "/gauntlet", access=Access.PUBLIC)
async def get_gauntlet(call: Call) -> Gauntlet:
    """The gauntlet's environments, opponents and grades."""
    return Gauntlet.of(await call.backend.gauntlet.DescribeGauntlet(Empty()))


@route(
    "POST",
    "/submissions/{id}/gauntlet",
    status=202,
    errors={
        409: "It is closed, a run is live, or this submission can't be scored.",
        429: "The quota is spent.",
    },
)
async def request_gauntlet(call: Call) -> Round:
    """Spend one scored run on the gauntlet. It is followed and cancelled like any run."""
    request = RunRequest(actor=call.actor, submission_id=call.id, gauntlet=True)
    return Round.of(await call.backend.runs.RequestRun(request))
