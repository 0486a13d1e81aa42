"""A console form sends one staff operation. If that is refused, its page comes back with the reason."""

from collections.abc import Awaitable

import grpc
from yarl import URL

from arena_gateway.api.staff.operations import Operation
from arena_gateway.pages.routing import Handler, Response, Visit, page, redirect
from arena_gateway.pages.visits import DONE, Refused
from arena_gateway.web.problems import Problem, problem_of


def action(path: str, operation: Operation, *, on: Handler, at: str, done: str, then: str = "") -> None:
    """Declare the form that posts to `path`. `on` draws the page that has it, whose address is `at`.

    It leads to `then`, or back to `at`, where `done` is shown. Addresses may name the path's parts,
    and `then` the `{reply}`.
    """
    DONE[path] = done

    @page("POST", path, access=operation.access)
    async def submit(visit: Visit) -> Response:
        async def send() -> Response:
            reply = await operation.send(visit, operation.read_form(await visit.form()))
            return redirect_when_done((then or at).format(**visit.request.match_info, reply=reply), path)

        return await or_refused(visit, send(), on=on, at=at)


def redirect_when_done(address: str, key: str) -> Response:
    """The page shows `DONE[key]`. The address carries only the key, so a link can't put words on a page."""
    return redirect(str(URL(address).update_query(done=key)))


async def or_refused(visit: Visit, attempt: Awaitable[Response], *, on: Handler, at: str) -> Response:
    try:
        return await attempt
    except (Problem, grpc.aio.AioRpcError) as error:
        problem = problem_of(error).details
        if problem.status >= 500:
            raise
    visit.refused = Refused(
        problem.detail, at.format(**visit.request.match_info), (await visit.form()).fields
    )
    response = await on(visit)
    response.set_status(problem.status)
    return response
