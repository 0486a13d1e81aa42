import grpc
from google.protobuf.empty_pb2 import Empty

from arena_client.boards.presets import preset
from arena_gateway.api import submissions as api
from arena_gateway.models.base import PageQuery
from arena_gateway.models.competition import OwnDeadline
from arena_gateway.models.final import OwnEntry
from arena_gateway.models.matches import MatchList, MatchSummary
from arena_gateway.pages.routing import Response, Visit, page, redirect
from arena_gateway.web.problems import Problem, ProblemDetails
from arena_proto.v1.competition_pb2 import OwnDeadlineRequest
from arena_proto.v1.final_pb2 import FinalRequest

NOTICE_SECONDS = 2


@page("GET", "/submissions")
async def history(visit: Visit) -> Response:
    return await _history(visit, refusal=None)


@page("POST", "/submissions", takes_file=True)
async def upload(visit: Visit) -> Response:
    if (await visit.form()).file is None:
        return await _history(visit, Problem(400, "No file was chosen; choose a .py file or a zip.").details)
    try:
        return redirect(f"/submissions/{(await api.upload(visit)).id}")
    except Problem as problem:
        return await _history(visit, problem.details)


@page("GET", "/submissions/{id}")
async def submission(visit: Visit) -> Response:
    return await visit.render(
        "submission.html",
        submission=await api.get_submission(visit),
        own=await _own_deadline(visit),
        entry=await _own_entry(visit),
        preset=preset,
    )


@page("POST", "/submissions/{id}/acknowledge")
async def acknowledge(visit: Visit) -> Response:
    return redirect(f"/submissions/{(await api.acknowledge_warnings(visit)).id}")


@page("POST", "/submissions/{id}/activate")
async def activate(visit: Visit) -> Response:
    return redirect(f"/submissions/{(await api.activate_submission(visit)).id}")


async def _history(visit: Visit, refusal: ProblemDetails | None) -> Response:
    return await visit.render(
        "submissions.html",
        status=refusal.status if refusal else 200,
        refusal=refusal,
        listing=await api.list_submissions(visit, visit.query(PageQuery)),
        own=await _own_deadline(visit),
        limits=await visit.backend.limits(),
        challenge=await _own_challenge(visit),
        entry=await _own_entry(visit),
    )


async def _own_deadline(visit: Visit) -> OwnDeadline:
    return OwnDeadline.of(
        await visit.backend.competition.GetOwnDeadline(OwnDeadlineRequest(actor=visit.actor))
    )


async def _own_entry(visit: Visit) -> OwnEntry | None:
    """None while the scheduler is down."""
    try:
        request = FinalRequest(actor=visit.actor)
        return OwnEntry.of(await visit.backend.final.GetOwnEntry(request, timeout=NOTICE_SECONDS))
    except grpc.aio.AioRpcError:
        return None


async def _own_challenge(visit: Visit) -> MatchSummary | None:
    """This page is where signing in leads. It takes uploads even while the scheduler is down."""
    try:
        listed = MatchList.of(await visit.backend.matches.ListMatches(Empty(), timeout=NOTICE_SECONDS))
    except grpc.aio.AioRpcError:
        return None
    return next((each for each in listed.matches if visit.actor in each.people and not each.is_over), None)
