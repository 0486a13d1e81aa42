from arena_gateway.api.own_data import download_data
from arena_gateway.api.staff.people import ERASE
from arena_gateway.pages.routing import Access, Response, Visit, page
from arena_gateway.pages.staff.actions import or_refused
from arena_gateway.pages.staff.classroom import STUDENT, show_student
from arena_gateway.web.problems import Problem


@page("GET", f"{STUDENT}/data", access=Access.INSTRUCTOR)
async def download(visit: Visit) -> Response:
    return (await download_data(visit)).response()


@page("POST", f"{STUDENT}/erase", access=Access.INSTRUCTOR)
async def erase(visit: Visit) -> Response:
    async def send() -> Response:
        handle = visit.request.match_info["handle"]
        if (await visit.form()).fields.get("typed_handle", "").strip().lower() != handle.lower():
            raise Problem(400, f"Nothing was erased; to confirm it, type the handle {handle}.")
        return await visit.render("staff/erased.html", erasure=await ERASE.send(visit))

    return await or_refused(visit, send(), on=show_student, at=STUDENT)
