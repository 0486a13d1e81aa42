from arena_gateway.pages.routing import Access, Response, Visit, page


@page("GET", "/envs", access=Access.PUBLIC)
async def environments(visit: Visit) -> Response:
    return await visit.render("competition/envs.html", tiers=await visit.backend.public_tiers())
