from arena_gateway.api.routing import route
from arena_gateway.models.final import Final, NameChoice, OwnEntry
from arena_gateway.web.calls import Access, Call
from arena_proto.v1.final_pb2 import FinalRequest, ShowHandleRequest


@route("GET", "/final", access=Access.PUBLIC)
async def get_final(call: Call) -> Final:
    """How far the final has come, and the hashes that make it verifiable."""
    return Final.of(await call.backend.final.GetFinal(FinalRequest()))


@route("GET", "/final/entry")
async def get_own_entry(call: Call) -> OwnEntry:
    """Which of your uploads will play in the final, or did, and your alias."""
    return OwnEntry.of(await call.backend.final.GetOwnEntry(FinalRequest(actor=call.actor)))


@route("POST", "/final/entry", errors={409: "You have no entry in a final that has started."})
async def choose_name(call: Call, body: NameChoice) -> OwnEntry:
    """Show your handle in the final's standings, from which anyone can work out your grade, or hide it."""
    request = ShowHandleRequest(actor=call.actor, show=body.show_handle)
    return OwnEntry.of(await call.backend.final.ShowHandle(request))
