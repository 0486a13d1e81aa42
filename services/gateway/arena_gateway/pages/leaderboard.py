from aiohttp import web

from arena_gateway.api.rounds import get_leaderboard
from arena_gateway.calls import Access
from arena_gateway.pages.routing import page
from arena_gateway.pages.visits import Visit


@page("GET", "/leaderboard", access=Access.PUBLIC)
async def leaderboard(visit: Visit) -> web.Response:
    newest = await get_leaderboard(visit)
    return await visit.render("leaderboard.html", round=newest.round, standings=newest.standings)
