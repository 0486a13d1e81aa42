from collections.abc import AsyncIterator

from arena_gateway.api.routing import route
from arena_gateway.web.calls import Access, Call, Download
from arena_proto.v1.record_pb2 import BundleRequest

ZIP = "application/zip"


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
    pieces = aiter(stream)
    first = await anext(pieces)  # a refusal comes here, while it can still be the status

    async def content() -> AsyncIterator[bytes]:
        try:
            yield first.data
            async for piece in pieces:
                yield piece.data
        finally:
            stream.cancel()

    return Download("bundle.zip", ZIP, content())
