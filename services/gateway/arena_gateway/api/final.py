from arena_gateway.api.routing import route
from arena_gateway.calls import Access, Call
from arena_gateway.models.final import Final
from arena_proto.v1.final_pb2 import FinalRequest


@route("GET", "/final", access=Access.PUBLIC)
async def get_final(call: Call) -> Final:
    """How far the final has come, and the hashes that make it verifiable."""
    return Final.of(await call.backend.final.GetFinal(FinalRequest()))
