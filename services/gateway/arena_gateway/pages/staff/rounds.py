from arena_common.agent_text import readable
from arena_gateway.models.staff_rounds import OutputQuery, RoundsQuery, StaffRound, StaffRounds
from arena_gateway.pages.routing import Access, Response, Visit, page
from arena_proto.v1.scheduler_pb2 import ListRoundsRequest, OutputRequest, RoundRequest


@page("GET", "/staff/rounds", access=Access.STAFF)
async def rounds(visit: Visit) -> Response:
    query = visit.query(RoundsQuery)
    request = ListRoundsRequest(actor=visit.actor, kind=query.kind, page=query.message())
    found = StaffRounds.of(await visit.backend.rounds.ListRounds(request))
    return await visit.render("staff_rounds.html", found=found, kind=query.kind)


@page("GET", "/staff/rounds/{id}", access=Access.STAFF)
async def one_round(visit: Visit) -> Response:
    detail = await visit.backend.rounds.InspectRound(RoundRequest(actor=visit.actor, id=visit.id))
    # A halted round counts as live, since a command may resume it while the page is open.
    statuses = {detail.round.status, *(rerun.status for rerun in detail.reruns)}
    is_live = not statuses.isdisjoint(("queued", "running", "halted"))
    shown = StaffRound.of(detail.round)
    return await visit.render("staff_round.html", detail=detail, round=shown, is_live=is_live)


@page("GET", "/staff/rounds/{id}/stderr", access=Access.STAFF)
async def stderr(visit: Visit) -> Response:
    request = OutputRequest(actor=visit.actor, id=visit.id, **visit.query(OutputQuery).model_dump())
    outputs = [output async for output in visit.backend.rounds.ReadOutput(request)]
    return await visit.render("staff_stderr.html", trial=readable(outputs))
