from arena_gateway.api.routing import Access, Call, Download, route
from arena_gateway.models.final import Final, NameChoice, OwnEntry
from arena_gateway.web.calls import ZIP, streamed
from arena_proto.v1.final_pb2 import FinalRequest, ShowHandleRequest
from arena_proto.v1.record_pb2 import BundleRequest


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


@route(
    "GET",
    "/final/bundle",
    access=Access.PUBLIC,
    media_type=ZIP,
    errors={
        403: "The final is not revealed, or its bundle is for staff.",
        429: "You have asked too often this hour.",
    },
)
async def get_bundle(call: Call) -> Download:
    """The revealed final's environments, games and standings, for `arena verify`."""
    call.backend.bundle_limit.spend(call.request, call.actor)
    stream = call.backend.record.GetBundleFor(BundleRequest(actor=call.actor))
    return Download("bundle.zip", ZIP, await streamed(stream))
