"""The course at the LMS: connecting it, and sending its grades."""

import asyncio
from functools import partial

import grpc

from arena_common.errors import ArenaError, reraising
from arena_common.lms import sending
from arena_common.logs import log
from arena_gateway.api.staff import lti as api
from arena_gateway.pages.routing import Access, Response, Visit, page
from arena_gateway.pages.staff.actions import action, or_refused, redirect_when_done
from arena_gateway.pages.visits import DONE
from arena_gateway.web.problems import Problem, problem_of
from arena_proto.v1.registry_pb2 import StaffRequest

COURSE, GRADEBOOK = "/staff/course", "/staff/grades/gradebook"
DONE.update(sending="The sending was started. This page shows how it goes.")

_under_way: set[asyncio.Task[None]] = set()


@page("GET", COURSE, access=Access.INSTRUCTOR)
async def show_course(visit: Visit, registration_url: str = "") -> Response:
    setup = await api.GET_SETUP.send(visit)
    return await visit.render("staff/course.html", setup=setup, registration_url=registration_url)


@page("POST", f"{COURSE}/registration", access=Access.INSTRUCTOR)
async def begin_registration(visit: Visit) -> Response:
    async def begin() -> Response:
        return await show_course(visit, (await api.BEGIN_REGISTRATION.send(visit)).url)  # type: ignore[call-arg]

    return await or_refused(visit, begin(), on=show_course, at=COURSE)


on_course = partial(action, on=show_course, at=COURSE)
on_course(f"{COURSE}/platform", api.SET_PLATFORM, done="The LMS's values have been saved.")
on_course(
    f"{COURSE}/connect", api.CONNECT_COURSE, done="The course is connected. Its members can open the arena."
)
on_course(f"{COURSE}/remove", api.REMOVE_PLATFORM, done="No course is connected now.")


@page("GET", GRADEBOOK, access=Access.INSTRUCTOR)
async def show_gradebook(visit: Visit) -> Response:
    setup, report, why_not = await api.GET_SETUP.send(visit), None, ""
    known = await visit.backend.lti.ListDeliveries(StaffRequest(actor=visit.actor))
    if setup.HasField("course") and not known.is_sending:
        try:
            report = await sending.report(visit.backend, visit.actor)
        except grpc.aio.AioRpcError as error:
            why_not = problem_of(error).details.detail
    return await visit.render(
        "staff/gradebook.html", setup=setup, known=known, report=report, why_not=why_not
    )


@page("POST", GRADEBOOK, access=Access.INSTRUCTOR)
async def send_grades(visit: Visit) -> Response:
    """A class can take minutes, which a proxy would not wait for. The registry keeps the results."""

    async def begin() -> Response:
        fields = (await visit.form()).fields
        choices = sending.Choices(
            column=fields.get("column", "").strip(),
            scale=fields.get("scale", "").strip(),
            raw="raw" in fields,
            allow_missing=fields.get("allow_missing", "").replace(",", " ").split(),
            again="again" in fields,
        )
        with reraising(ArenaError, partial(Problem, 409)):
            task = asyncio.create_task(_run(await sending.begin(visit.backend, visit.actor, choices)))
        _under_way.add(task)
        task.add_done_callback(_under_way.discard)
        return redirect_when_done(GRADEBOOK, "sending")

    return await or_refused(visit, begin(), on=show_gradebook, at=GRADEBOOK)


async def _run(begun: sending.Sending) -> None:
    try:
        await begun.run()
    except grpc.aio.AioRpcError as error:
        log.warning("sending_stopped", error=error.details())
