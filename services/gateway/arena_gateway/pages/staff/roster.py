"""Importing the roster, always by way of a preview, and linking its rows to accounts."""

import asyncio
import base64
from collections.abc import Iterable
from functools import partial

from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError

from arena_common import spreadsheets
from arena_common.errors import ArenaError, UsageError, reraising
from arena_common.lms.members import read_class
from arena_common.roster_file import CHOOSABLE, read_roster
from arena_gateway.api.staff import people
from arena_gateway.pages.routing import Access, Response, Visit, page
from arena_gateway.pages.staff.actions import action, or_refused, redirect_when_done
from arena_gateway.pages.visits import DONE
from arena_gateway.web.calls import Download
from arena_gateway.web.problems import Problem
from arena_proto.v1.people_pb2 import ImportRosterRequest, LinkStudentsRequest

ROSTER = "/staff/roster"
DONE.update(imported="The roster has been imported.", linked="The student is linked to the account.")


@page("GET", ROSTER, access=Access.INSTRUCTOR)
async def show_roster(visit: Visit) -> Response:
    return await visit.render(
        "staff/roster.html",
        roster=await people.GET_ROSTER.send(visit),
        columns=CHOOSABLE,
        course=await visit.backend.lti.GetCourse(Empty()),
    )


@page("POST", f"{ROSTER}/preview", access=Access.INSTRUCTOR, takes_file=True)
async def preview(visit: Visit) -> Response:
    async def send() -> Response:
        form = await visit.form()
        if form.file is None:
            raise Problem(400, "No file was chosen; choose a CSV file.")
        chosen = {name: title for name in CHOOSABLE if (title := form.fields.get(name, "").strip())}
        with reraising(UsageError, lambda why: Problem(400, why)):
            file = await asyncio.to_thread(read_roster, form.file.content.read(), chosen)
        return await _preview(visit, file.rows(), file)

    return await or_refused(visit, send(), on=show_roster, at=ROSTER)


@page("POST", f"{ROSTER}/sync", access=Access.INSTRUCTOR)
async def preview_the_course(visit: Visit) -> Response:
    async def send() -> Response:
        with reraising(ArenaError, partial(Problem, 409)):
            rows = await read_class(visit.backend, visit.actor)
        return await _preview(visit, rows)

    return await or_refused(visit, send(), on=show_roster, at=ROSTER)


async def _preview(visit: Visit, rows: Iterable[ImportRosterRequest.Row], file: object = None) -> Response:
    request = ImportRosterRequest(rows=rows, approve="approve" in (await visit.form()).fields)
    # The page carries what was previewed, so that exactly that is imported.
    previewed = base64.urlsafe_b64encode(request.SerializeToString()).decode()
    request.actor, request.dry_run = visit.actor, True
    report = await visit.backend.people.ImportRoster(request)
    return await visit.render("staff/roster_preview.html", report=report, file=file, previewed=previewed)


@page("POST", f"{ROSTER}/invitations", access=Access.INSTRUCTOR)
async def download_invitations(visit: Visit) -> Response:
    async def download() -> Response:
        made = await people.INVITE.send(visit)
        return Download("invitations.csv", spreadsheets.MEDIA_TYPE, made.content.encode()).response()

    return await or_refused(visit, download(), on=show_roster, at=ROSTER)


@page("POST", ROSTER, access=Access.INSTRUCTOR)
async def import_roster(visit: Visit) -> Response:
    async def send() -> Response:
        fields = (await visit.form()).fields
        try:
            request = ImportRosterRequest.FromString(base64.urlsafe_b64decode(fields["previewed"]))
        except (KeyError, ValueError, DecodeError):
            raise Problem(400, "The preview was lost on the way; choose the file again.") from None
        request.actor, request.override = visit.actor, "override" in fields
        await visit.backend.people.ImportRoster(request)
        return redirect_when_done(ROSTER, "imported")

    return await or_refused(visit, send(), on=show_roster, at=ROSTER)


@page("POST", f"{ROSTER}/link", access=Access.INSTRUCTOR)
async def link(visit: Visit) -> Response:
    async def send() -> Response:
        fields = (await visit.form()).fields
        wanted = LinkStudentsRequest.Link(student=fields.get("student", ""), handle=fields.get("handle", ""))
        await visit.backend.people.LinkStudents(
            LinkStudentsRequest(
                actor=visit.actor, links=[wanted], approve=True, override="override" in fields
            )
        )
        return redirect_when_done(ROSTER, "linked")

    return await or_refused(visit, send(), on=show_roster, at=ROSTER)


action(
    f"{ROSTER}/unlink",
    people.UNLINK_STUDENT,
    on=show_roster,
    at=ROSTER,
    done="The student has no account now.",
)
