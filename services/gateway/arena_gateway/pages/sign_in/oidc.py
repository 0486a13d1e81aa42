"""Signing in at the campus's OpenID provider."""

from arena_gateway.backend import sendable
from arena_gateway.pages.routing import Access, Response, Visit, page
from arena_gateway.pages.sign_in.flow import arrive, come_back, set_off
from arena_gateway.pages.sign_in.sessions import next_path, sign_in_page
from arena_gateway.providers.oidc import CALLBACK, OIDC, OpenIdProvider, refusal
from arena_gateway.providers.trips import Trip
from arena_gateway.web.problems import Problem


@page("GET", "/oidc/start", access=Access.PUBLIC)
async def start_sign_in(visit: Visit) -> Response:
    provider, trip = _provider(visit), Trip(wanted=next_path(visit))
    visit.backend.sign_in_limit.spend(visit.request)
    return set_off(visit, "oidc", trip, await provider.authorize_url(trip))


@page("GET", CALLBACK, access=Access.PUBLIC)
async def finish_sign_in(visit: Visit) -> Response:
    query = visit.request.query
    if "error" in query:  # some providers send it with no state
        return await sign_in_page(visit, "", refusal(query["error"]))

    async def finish(trip: Trip) -> Response:
        signed_in = await _provider(visit).sign_in(sendable(query.get("code", "")), trip)
        return await arrive(visit, await visit.backend.signins.SignInWithCampus(signed_in), trip.wanted)

    return await come_back(visit, "oidc", query.get("state", ""), finish)


def _provider(visit: Visit) -> OpenIdProvider:
    provider = visit.request.app[OIDC]
    if provider is None:
        raise Problem(404, "This arena has no campus sign-in; see /sign-in for the ways that it has.")
    return provider
