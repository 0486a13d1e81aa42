from aiohttp import web

from arena_gateway.api.final import get_final
from arena_gateway.calls import Access
from arena_gateway.pages.routing import page
from arena_gateway.pages.visits import Visit


@page("GET", "/final", access=Access.PUBLIC)
async def final(visit: Visit) -> web.Response:
    return await visit.render("final.html", final=await get_final(visit))
