import grpc

from arena_client.engine import list_cells
from arena_gateway.api import matches as api
from arena_gateway.models.base import PageQuery
from arena_gateway.models.matches import MatchQuery, MatchStep, NewFriendly, ReplayOrder
from arena_gateway.pages.routing import Access, Response, Visit, page, redirect
from arena_gateway.web.inputs import checked
from arena_gateway.web.problems import ignoring


@page("GET", "/playoff", access=Access.PUBLIC)
async def ratings_and_matches(visit: Visit) -> Response:
    ratings = await api.get_ratings(visit, visit.query(PageQuery))
    return await visit.render(
        "matches/playoff.html", ratings=ratings, matches=(await api.list_matches(visit)).matches
    )


@page("GET", "/matches/{id}", access=Access.PUBLIC)
async def watch(visit: Visit) -> Response:
    query = visit.query(MatchQuery)
    state = await api.get_match(visit, query)
    told = state.shown.environment.playable() if state.shown.environment else None
    judged = list_cells(told.highlighted) if told else []
    return await visit.render("matches/match.html", state=state, told=told, judged=judged, query=query)


@page("POST", "/matches/{id}")
async def step(visit: Visit) -> Response:
    fields = (await visit.form()).fields
    # A second click, or a page left open in another tab: the answer is the match as it is now.
    with ignoring(grpc.StatusCode.FAILED_PRECONDITION):
        await api.step_match(visit, checked(MatchStep, {"step": "move", **fields}))
    return redirect(visit.request.path)


@page("GET", "/staff/matches/{id}", access=Access.STAFF)
async def log(visit: Visit) -> Response:
    return await visit.render("staff/match_log.html", log=await api.get_match_log(visit))


@page("POST", "/staff/matches/{id}", access=Access.STAFF)
async def order_replay(visit: Visit) -> Response:
    await api.order_replay(visit, await visit.posted(ReplayOrder))
    return redirect(visit.request.path)


@page("GET", "/play/agents")
async def opponents(visit: Visit) -> Response:
    found = await api.list_opponents(visit)
    environments = {
        opponent.id: [each.playable() for each in opponent.environments] for opponent in found.opponents
    }
    return await visit.render("matches/opponents.html", found=found, environments=environments)


@page("POST", "/play/agents")
async def start_friendly(visit: Visit) -> Response:
    started = await api.start_friendly(visit, await visit.posted(NewFriendly))
    return redirect(f"/matches/{started.match.id}")
