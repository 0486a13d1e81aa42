from arena_gateway.api.routing import Access, Call, Download, route
from arena_gateway.web.calls import ZIP, streamed
from arena_proto.v1.registry_pb2 import AccountRequest

_ERRORS = {429: "You have asked too often this hour."}


@route("GET", "/me/data", access=Access.SIGNED_IN, media_type=ZIP, errors=_ERRORS)
async def download_own_data(call: Call) -> Download:
    """A zip of all that you may see about yourself: your account, uploads, results and grade."""
    return await _download(call, call.actor)


@route("GET", "/staff/accounts/{handle}/data", access=Access.INSTRUCTOR, media_type=ZIP, errors=_ERRORS)
async def download_data(call: Call) -> Download:
    """The zip that this person would get."""
    return await _download(call, call.request.match_info["handle"])


async def _download(call: Call, handle: str) -> Download:
    call.backend.data_limit.spend(call.actor)
    stream = call.backend.privacy.DownloadData(AccountRequest(actor=call.actor, handle=handle))
    return Download(f"{handle}-data.zip", ZIP, await streamed(stream))
