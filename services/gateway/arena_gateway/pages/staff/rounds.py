from aiohttp import web

from arena_common.agent_text import readable
from arena_gateway.models.staff_rounds import OutputQuery, RoundDetail, RoundsQuery, StaffRounds
from arena_gateway.pages.routing import page
from arena_gateway.pages.visits import Visit
from arena_gateway.web.calls import Access
from arena_proto.v1.scheduler_pb2 import ListRoundsRequest, OutputRequest, RoundRequest


@page("GET", "/staff/rounds", access=Access.STAFF)
async def rounds(visit: Visit) -> web.Response:
    query = visit.query(RoundsQuery)
    request = ListRoundsRequest(actor=visit.actor, kind=query.kind, page=query.message())
    found = StaffRounds.of(await visit.backend.rounds.ListRounds(request))
    return await visit.render("staff_rounds.html", found=found, kind=query.kind)


@page("GET", "/staff/rounds/{id}", access=Access.STAFF)
async def one_round(visit: Visit) -> web.Response:
    detail = await visit.backend.rounds.InspectRound(RoundRequest(actor=visit.actor, id=visit.id))
    return await visit.render("staff_round.html", detail=RoundDetail.of(detail))


@page("GET", "/staff/rounds/{id}/stderr", access=Access.STAFF)
async def stderr(visit: Visit) -> web.Response:
    request = OutputRequest(actor=visit.actor, id=visit.id, **visit.query(OutputQuery).model_dump())
    outputs = [output async for output in visit.backend.rounds.ReadOutput(request)]
    return await visit.render("staff_stderr.html", trial=readable(outputs))
