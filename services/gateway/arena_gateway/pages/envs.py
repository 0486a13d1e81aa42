from aiohttp import web

from arena_gateway.pages.routing import page
from arena_gateway.pages.visits import Visit
from arena_gateway.web.calls import Access


@page("GET", "/envs", access=Access.PUBLIC)
async def environments(visit: Visit) -> web.Response:
    return await visit.render("envs.html", tiers=await visit.backend.public_tiers())
