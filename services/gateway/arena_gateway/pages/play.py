from aiohttp import web

from arena_gateway.pages import mysteries
from arena_gateway.pages.routing import page
from arena_gateway.pages.visits import Visit
from arena_gateway.web.calls import Access


@page("GET", "/play", access=Access.PUBLIC)
async def ways_to_play(visit: Visit) -> web.Response:
    last = visit.cookie(mysteries.COOKIE)
    return await visit.render("play.html", last_mystery=last if last.isalnum() else "")
