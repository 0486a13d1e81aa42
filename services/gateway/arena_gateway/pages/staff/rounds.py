from functools import partial

from arena_common.agent_text import readable
from arena_common.estimates import estimate_lines
from arena_gateway.api.staff import rounds as api
from arena_gateway.models.staff_rounds import OutputQuery, RoundsQuery, StaffRound, StaffRounds
from arena_gateway.pages.routing import Access, Response, Visit, page
from arena_gateway.pages.staff.actions import action
from arena_proto.v1.scheduler_pb2 import EstimateRequest, ListRoundsRequest, OutputRequest, RoundRequest


@page("GET", "/staff/rounds", access=Access.STAFF)
async def rounds(visit: Visit) -> Response:
    query = visit.query(RoundsQuery)
    request = ListRoundsRequest(actor=visit.actor, kind=query.kind, page=query.message())
    found = StaffRounds.of(await visit.backend.rounds.ListRounds(request))
    return await visit.render("staff/rounds.html", found=found, kind=query.kind)


@page("GET", "/staff/rounds/{id}", access=Access.STAFF)
async def one_round(visit: Visit) -> Response:
    detail = await visit.backend.rounds.InspectRound(RoundRequest(actor=visit.actor, id=visit.id))
    # A halted round counts as live, since a command may resume it while the page is open.
    statuses = {detail.round.status, *(rerun.status for rerun in detail.reruns)}
    is_live = not statuses.isdisjoint(("queued", "running", "halted"))
    shown = StaffRound.of(detail.round)
    return await visit.render("staff/round.html", detail=detail, round=shown, is_live=is_live)


@page("GET", "/staff/rounds/{id}/stderr", access=Access.STAFF)
async def stderr(visit: Visit) -> Response:
    request = OutputRequest(actor=visit.actor, id=visit.id, **visit.query(OutputQuery).model_dump())
    outputs = [output async for output in visit.backend.rounds.ReadOutput(request)]
    return await visit.render("staff/stderr.html", trial=readable(outputs))


@page("GET", "/staff/rounds/new", access=Access.INSTRUCTOR)
async def new_round(visit: Visit) -> Response:
    entries = await api.PREVIEW_LEAGUE.send(visit)
    request = EstimateRequest(actor=visit.actor, entrants=entries.entrants, tier="ladder")
    return await visit.render(
        "staff/new_round.html",
        entries=entries,
        cost=estimate_lines(await visit.backend.rounds.EstimateRound(request)),
        tiers=[name for name in await visit.backend.public_tiers() if name != "final"],
    )


action(
    "/staff/rounds/new",
    api.START_LEAGUE,
    on=new_round,
    at="/staff/rounds/new",
    then="/staff/rounds/{reply.id}",
    done="The round has started.",
)
on_round = partial(action, on=one_round, at="/staff/rounds/{id}")
on_round("/staff/rounds/{id}/publish", api.PUBLISH_ROUND, done="The round is published.")
on_round("/staff/rounds/{id}/cancel", api.CANCEL_ROUND, done="The round is cancelled.")
on_round("/staff/rounds/{id}/resume", api.RESUME_ROUND, done="The round goes on.")
on_round(
    "/staff/rounds/{id}/accept-sandbox",
    api.ACCEPT_SANDBOX,
    done="The round goes on in the sandboxes that the worker has now.",
)
on_round("/staff/rounds/{id}/accept-speed", api.ACCEPT_SPEED, done="The round goes on at another speed.")
on_round(
    "/staff/rounds/{id}/rerun", api.RERUN, then="/staff/rounds/{reply.id}", done="The re-run has started."
)
