from google.protobuf.empty_pb2 import Empty

from arena_client.boards.presets import preset
from arena_client.play.smoke import SMOKE_BOARDS, debug_command
from arena_gateway.api import submissions as api
from arena_gateway.models.base import PageQuery
from arena_gateway.models.matches import MatchList, MatchSummary
from arena_gateway.models.submissions import Answer
from arena_gateway.pages.own_state import NOTICE_SECONDS, if_answered, own_deadline, own_entry, own_faults
from arena_gateway.pages.routing import Response, Visit, page, redirect
from arena_gateway.pages.staff.actions import or_refused
from arena_gateway.web.problems import Problem, ProblemDetails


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
    shown = await api.get_submission(visit)
    return await visit.render(
        "submissions/submission.html",
        submission=shown,
        faults=await own_faults(visit, shown),
        questions=(await api.list_questions(visit)).notes if shown.handle == visit.actor else [],
        own=await own_deadline(visit),
        entry=await own_entry(visit),
        preset=preset,
        smoke_boards=SMOKE_BOARDS,
        debug_command=debug_command,
    )


@page("POST", "/submissions/{id}/acknowledge")
async def acknowledge(visit: Visit) -> Response:
    return redirect(f"/submissions/{(await api.acknowledge_warnings(visit)).id}")


@page("POST", "/submissions/{id}/activate")
async def activate(visit: Visit) -> Response:
    return redirect(f"/submissions/{(await api.activate_submission(visit)).id}")


@page("POST", "/submissions/{id}/answer")
async def answer(visit: Visit) -> Response:
    async def send() -> Response:
        await api.answer_question(visit, await visit.posted(Answer))
        return redirect(f"/submissions/{visit.id}#questions")

    return await or_refused(visit, send(), on=submission, at="/submissions/{id}")


async def _history(visit: Visit, refusal: ProblemDetails | None) -> Response:
    listing = await api.list_submissions(visit, visit.query(PageQuery))
    return await visit.render(
        "submissions/submissions.html",
        status=refusal.status if refusal else 200,
        refusal=refusal,
        listing=listing,
        faults=await own_faults(visit, listing.active),
        own=await own_deadline(visit),
        limits=await visit.backend.limits(),
        challenge=await _own_challenge(visit),
        entry=await own_entry(visit),
    )


async def _own_challenge(visit: Visit) -> MatchSummary | None:
    """This page is where signing in leads. It takes uploads even while the scheduler is down."""
    listed = await if_answered(visit.backend.matches.ListMatches(Empty(), timeout=NOTICE_SECONDS))
    matches = MatchList.of(listed).matches if listed else []
    return next((each for each in matches if visit.actor in each.people and not each.is_over), None)
