from arena_gateway.api.staff.rounds import LIST_WORKERS
from arena_gateway.pages.routing import Access, Response, Visit, page


@page("GET", "/staff/workers", access=Access.STAFF)
async def workers(visit: Visit) -> Response:
    found = await LIST_WORKERS.send(visit)
    return await visit.render("staff/workers.html", workers=found.workers)
