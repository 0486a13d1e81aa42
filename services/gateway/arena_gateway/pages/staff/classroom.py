"""The console's front page, the class table, and each student's page."""

from collections.abc import Awaitable
from functools import partial

from pydantic import Field

from arena_gateway.api.staff import classroom, final, people, review, settings
from arena_gateway.models.base import Page, PageQuery
from arena_gateway.models.competition import OwnDeadline
from arena_gateway.models.staff_rounds import StaffRound
from arena_gateway.pages.routing import Access, Response, Visit, page
from arena_gateway.pages.staff.actions import action, or_refused, redirect_when_done
from arena_gateway.pages.visits import DONE
from arena_proto.v1.classroom_pb2 import ListClassRequest
from arena_proto.v1.competition_pb2 import OwnDeadlineRequest
from arena_proto.v1.final_pb2 import FinalRequest
from arena_proto.v1.paging_pb2 import Page as PageMessage
from arena_proto.v1.review_pb2 import ListUploadsRequest

STUDENT = "/staff/class/{handle}"
UPLOADS_SHOWN = 20


class ClassQuery(PageQuery):
    per_page: int = Field(default=100, ge=1, le=1000)
    search: str = Field("", max_length=200)
    section: str = Field("", max_length=200)
    only: str = Field("", max_length=200)


@page("GET", "/staff", access=Access.STAFF)
async def show_overview(visit: Visit) -> Response:
    overview = await classroom.GET_OVERVIEW.send(visit)
    rounds = [StaffRound.of(each) for each in overview.open_rounds]
    return await visit.render("staff/overview.html", overview=overview, rounds=rounds)


@page("GET", "/staff/class", access=Access.STAFF)
async def show_class(visit: Visit) -> Response:
    query = visit.query(ClassQuery)
    filters = query.model_dump(include={"search", "section", "only"})
    found = await visit.backend.classroom.ListClass(
        ListClassRequest(actor=visit.actor, page=query.message(), **filters)
    )
    return await visit.render("staff/class.html", found=found, page=Page.of(found.page), filters=filters)


@page("GET", STUDENT, access=Access.STAFF)
async def show_student(visit: Visit) -> Response:
    found, backend = await classroom.GET_STUDENT.send(visit), visit.backend
    handle = found.row.student.account.handle
    uploads = ListUploadsRequest(
        actor=visit.actor, handle=handle, page=PageMessage(number=1, size=UPLOADS_SHOWN)
    )
    return await visit.render(
        "staff/student.html",
        row=found.row,
        runs=found.runs,
        uploads=await backend.review.ListUploads(uploads),
        own=OwnDeadline.of(await backend.competition.GetOwnDeadline(OwnDeadlineRequest(actor=handle))),
        final=await backend.final.GetFinal(FinalRequest(actor=visit.actor)),
    )


on_student = partial(action, on=show_student, at=STUDENT)
on_student(f"{STUDENT}/extension", settings.EXTEND, done="The extension has been changed.")
on_student(f"{STUDENT}/status", people.SET_STATUS, done="The account's status has been changed.")
on_student(f"{STUDENT}/role", people.SET_ROLE, done="The account's role has been changed.")
on_student(
    f"{STUDENT}/revoke",
    people.REVOKE_ACCESS,
    done="The account has no tokens now, and is signed out everywhere.",
)
on_student(f"{STUDENT}/unlink-github", people.UNLINK_GITHUB, done="The account has no GitHub user now.")
on_student(f"{STUDENT}/unlink-campus", people.UNLINK_CAMPUS, done="The account has no campus user now.")
on_student(f"{STUDENT}/disqualify", people.DISQUALIFY, done="The account is disqualified.")
on_student(f"{STUDENT}/reinstate", people.REINSTATE, done="The account is reinstated.")
on_student(
    f"{STUDENT}/entry",
    final.CHANGE_ENTRY,
    then="/staff/rounds/{reply.id}",
    done="The final's entries are being changed.",
)
DONE["retest"] = "The upload is being tested again."


@page("POST", f"{STUDENT}/retest/{{id}}", access=Access.STAFF)
async def retest(visit: Visit) -> Response:
    async def send() -> Response:
        upload = await review.RETEST.send(visit)
        return redirect_when_done(STUDENT.format(handle=upload.handle), "retest")

    return await or_refused(visit, send(), on=show_student, at=STUDENT)


@page("POST", "/staff/class", access=Access.INSTRUCTOR)
async def add_account(visit: Visit) -> Response:
    async def send() -> Response:
        return await _show_link(
            visit, people.ADD_ACCOUNT.send(visit, people.ADD_ACCOUNT.read_form(await visit.form()))
        )

    return await or_refused(visit, send(), on=show_class, at="/staff/class")


@page("POST", f"{STUDENT}/link", access=Access.INSTRUCTOR)
async def issue_link(visit: Visit) -> Response:
    return await _show_link(visit, people.ISSUE_LINK.send(visit))


async def _show_link(visit: Visit, issuing: Awaitable[object]) -> Response:
    """It answers with the page itself, since a redirect would have to carry the secret."""
    return await visit.render("staff/sign_in_link.html", issued=await issuing)
