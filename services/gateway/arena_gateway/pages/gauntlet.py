from arena_gateway.api import gauntlet as api
from arena_gateway.pages.routing import Access, Response, Visit, page, redirect


@page("GET", "/gauntlet", access=Access.PUBLIC)
async def describe(visit: Visit) -> Response:
    gauntlet = await api.get_gauntlet(visit)
    environments = [each.playable() for each in gauntlet.environments]
    return await visit.render("competition/gauntlet.html", gauntlet=gauntlet, environments=environments)


@page("POST", "/submissions/{id}/gauntlet")
async def start(visit: Visit) -> Response:
    return redirect(f"/runs/{(await api.request_gauntlet(visit)).id}")
