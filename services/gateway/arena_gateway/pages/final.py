from aiohttp import web

from arena_gateway.api.bundle import get_bundle
from arena_gateway.api.final import get_final
from arena_gateway.calls import Access
from arena_gateway.pages.routing import page
from arena_gateway.pages.visits import Visit


@page("GET", "/final", access=Access.PUBLIC)
async def final(visit: Visit) -> web.Response:
    return await visit.render("final.html", final=await get_final(visit))


@page("GET", "/final/bundle.zip", access=Access.PUBLIC)
async def download_bundle(visit: Visit) -> web.Response:
    return (await get_bundle(visit)).response()
