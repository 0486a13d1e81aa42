"""The grade sheet, with its scale, release and exports, and the regrade requests."""

from collections import Counter
from functools import partial

import grpc

from arena_common import spreadsheets
from arena_gateway.api.staff import grades as api
from arena_gateway.pages.routing import Access, Response, Visit, page
from arena_gateway.pages.staff.actions import action, or_refused
from arena_gateway.web.calls import Download
from arena_proto.v1.grades_pb2 import GradeSheetRequest
from arena_proto.v1.registry_pb2 import StaffRequest

CHECK_SECONDS = 300


@page("GET", "/staff/grades", access=Access.STAFF)
async def show_sheet(visit: Visit) -> Response:
    request = GradeSheetRequest(actor=visit.actor, with_checks=visit.is_instructor)
    try:
        sheet = await visit.backend.grades.GetGradeSheet(request, timeout=CHECK_SECONDS)
    except grpc.aio.AioRpcError as error:
        if error.code() != grpc.StatusCode.FAILED_PRECONDITION:
            raise
        return await visit.render("staff/grades.html", sheet=None)
    return await visit.render(
        "staff/grades.html",
        sheet=sheet,
        counts=Counter(grade.letter for grade in sheet.grades),
        sections=sorted({grade.section for grade in sheet.grades if grade.section}),
        handles=[(each.handle, f"{each.name} {each.handle}".strip()) for each in sheet.grades if each.handle],
    )


on_sheet = partial(action, on=show_sheet, at="/staff/grades")
on_sheet("/staff/grades/adjust", api.ADJUST_GRADE, done="The grade has been changed.")
on_sheet("/staff/grades/release", api.RELEASE_GRADES, done="Each student can now see their own grade.")
on_sheet("/staff/grades/withhold", api.WITHHOLD_GRADES, done="Students no longer see their grades.")
on_sheet("/staff/grades/scale", api.SET_SCALE, done="The scale has been set.")
on_sheet(
    "/staff/grades/references",
    api.PLAY_REFERENCES,
    then="/staff/rounds/{reply.id}",
    done="The reference agents are playing. Their scores will be under Grades.",
)


@page("POST", "/staff/grades/export", access=Access.INSTRUCTOR)
async def export(visit: Visit) -> Response:
    async def download() -> Response:
        form = await visit.form()
        exported = await api.EXPORT_GRADES.send(visit, api.EXPORT_GRADES.read_form(form))
        name = "-".join(filter(None, ("grades", form.fields.get("format"), form.fields.get("section"))))
        return Download(f"{name}.csv", spreadsheets.MEDIA_TYPE, exported.content.encode()).response()

    return await or_refused(visit, download(), on=show_sheet, at="/staff/grades")


@page("GET", "/staff/grades/regrades", access=Access.STAFF)
async def show_regrades(visit: Visit) -> Response:
    found = await visit.backend.grades.ListRegrades(StaffRequest(actor=visit.actor))
    return await visit.render("staff/regrades.html", regrades=found.regrades)


action(
    "/staff/grades/regrades/{id}",
    api.ANSWER_REGRADE,
    on=show_regrades,
    at="/staff/grades/regrades",
    done="The student can see your answer.",
)
