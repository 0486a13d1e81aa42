from google.protobuf.empty_pb2 import Empty

from arena_gateway.api.routing import Access, Call, route
from arena_gateway.backend import sendable
from arena_gateway.models.play import Mystery, MysteryStep
from arena_proto.v1 import mystery_pb2 as pb


@route("POST", "/mysteries", status=201, access=Access.PUBLIC, errors={429: "Too many have been started."})
async def start_mystery(call: Call) -> Mystery:
    """Draw a new board, to play against the random mover until you can guess its rule."""
    call.backend.mystery_limit.spend(call.request)
    return Mystery.of(await call.backend.mysteries.StartMystery(Empty()))


@route("GET", "/mysteries/{secret}", access=Access.PUBLIC)
async def get_mystery(call: Call) -> Mystery:
    """The present game, and the outcomes so far."""
    return Mystery.of(await call.backend.mysteries.GetMystery(pb.MysteryRequest(secret=_secret(call))))


@route("POST", "/mysteries/{secret}", access=Access.PUBLIC, errors={409: "That step can't be taken now."})
async def step_mystery(call: Call, body: MysteryStep) -> Mystery:
    """Move, finish the game, start the next, or guess K. The opponent answers a move at once."""
    step = pb.MysteryStep(secret=_secret(call), **body.model_dump(exclude_none=True))
    return Mystery.of(await call.backend.mysteries.StepMystery(step))


def _secret(call: Call) -> str:
    return sendable(call.request.match_info["secret"])
