import grpc

from arena_gateway.api.grades import ask_for_regrade, get_own_grade
from arena_gateway.models.grades import RegradeRequest
from arena_gateway.pages.routing import Access, Response, Visit, page, redirect
from arena_gateway.pages.staff.actions import or_refused


@page("GET", "/grade", access=Access.SIGNED_IN)
async def own_grade(visit: Visit) -> Response:
    try:
        return await visit.render("competition/grade.html", grade=await get_own_grade(visit))
    except grpc.aio.AioRpcError as error:
        if error.code() not in (grpc.StatusCode.PERMISSION_DENIED, grpc.StatusCode.NOT_FOUND):
            raise
        return await visit.render("competition/grade.html", grade=None, why=error.details())


@page("POST", "/grade", access=Access.SIGNED_IN)
async def ask(visit: Visit) -> Response:
    async def send() -> Response:
        await ask_for_regrade(visit, await visit.posted(RegradeRequest))
        return redirect("/grade#regrades")

    return await or_refused(visit, send(), on=own_grade, at="/grade")
