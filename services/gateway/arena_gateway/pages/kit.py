from arena_gateway.pages.routing import Access, Response, Visit, page
from arena_gateway.web.calls import Download


@page("GET", "/kit", takes_token=True)
async def download_kit(visit: Visit) -> Response:
    return Download("othello-kit.zip", "application/zip", (await visit.backend.kit()).zip).response()


@page("GET", "/kit/version", access=Access.PUBLIC)
async def kit_version(visit: Visit) -> Response:
    return Response(text=f"{(await visit.backend.kit()).version}\n")
