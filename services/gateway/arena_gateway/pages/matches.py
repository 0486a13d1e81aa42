import grpc
from aiohttp import web

from arena_gateway.api import matches as api
from arena_gateway.models.base import PageQuery
from arena_gateway.models.matches import MatchQuery, MatchStep, NewFriendly, ReplayOrder
from arena_gateway.pages.routing import page
from arena_gateway.pages.visits import Visit, redirect
from arena_gateway.web.calls import Access
from arena_gateway.web.inputs import checked
from arena_gateway.web.problems import ignoring


@page("GET", "/playoff", access=Access.PUBLIC)
async def ratings_and_matches(visit: Visit) -> web.Response:
    ratings = await api.get_ratings(visit, visit.query(PageQuery))
    return await visit.render(
        "playoff.html", ratings=ratings, matches=(await api.list_matches(visit)).matches
    )


@page("GET", "/matches/{id}", access=Access.PUBLIC)
async def watch(visit: Visit) -> web.Response:
    query = visit.query(MatchQuery)
    state = await api.get_match(visit, query)
    told = state.shown.environment.playable() if state.shown.environment else None
    return await visit.render("match.html", state=state, told=told, query=query)


@page("POST", "/matches/{id}")
async def step(visit: Visit) -> web.Response:
    fields = (await visit.form()).fields
    # A second click, or a page left open in another tab: the answer is the match as it is now.
    with ignoring(grpc.StatusCode.FAILED_PRECONDITION):
        await api.step_match(visit, checked(MatchStep, {"step": "move", **fields}))
    return redirect(visit.request.path)


@page("GET", "/staff/matches/{id}", access=Access.STAFF)
async def log(visit: Visit) -> web.Response:
    return await visit.render("match_log.html", log=await api.get_match_log(visit))


@page("POST", "/staff/matches/{id}", access=Access.STAFF)
async def order_replay(visit: Visit) -> web.Response:
    await api.order_replay(visit, checked(ReplayOrder, (await visit.form()).fields))
    return redirect(visit.request.path)


@page("GET", "/play/agents")
async def opponents(visit: Visit) -> web.Response:
    found = await api.list_opponents(visit)
    environments = {
        opponent.id: [each.playable() for each in opponent.environments] for opponent in found.opponents
    }
    return await visit.render("opponents.html", found=found, environments=environments)


@page("POST", "/play/agents")
async def start_friendly(visit: Visit) -> web.Response:
    started = await api.start_friendly(visit, checked(NewFriendly, (await visit.form()).fields))
    return redirect(f"/matches/{started.match.id}")
