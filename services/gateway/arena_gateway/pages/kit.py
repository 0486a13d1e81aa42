from aiohttp import web

from arena_gateway.pages.routing import page
from arena_gateway.pages.visits import Visit
from arena_gateway.web.calls import Access, Download


@page("GET", "/kit", takes_token=True)
async def download_kit(visit: Visit) -> web.Response:
    return Download("othello-kit.zip", "application/zip", (await visit.backend.kit()).zip).response()


@page("GET", "/kit/version", access=Access.PUBLIC)
async def kit_version(visit: Visit) -> web.Response:
    return web.Response(text=f"{(await visit.backend.kit()).version}\n")
