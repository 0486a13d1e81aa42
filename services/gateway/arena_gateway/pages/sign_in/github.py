"""Signing in with GitHub, and linking it to an account."""

from arena_gateway.backend import sendable
from arena_gateway.pages.routing import Access, Response, Visit, page, redirect
from arena_gateway.pages.sign_in.flow import arrive, come_back, is_same, set_off
from arena_gateway.pages.sign_in.sessions import next_path
from arena_gateway.providers.github import CALLBACK, GITHUB, GitHubApp, refusal
from arena_gateway.providers.trips import Trip
from arena_gateway.web.problems import Problem
from arena_proto.v1.sign_in_pb2 import LinkGitHubRequest


@page("GET", "/github/sign-in", access=Access.PUBLIC)
async def start_sign_in(visit: Visit) -> Response:
    trip = Trip(wanted=next_path(visit))
    return set_off(visit, "github", trip, _app(visit).authorize_url(trip))


@page("GET", "/github/link", access=Access.SIGNED_IN)
async def start_linking(visit: Visit) -> Response:
    # GitHub asks nothing of someone who has agreed before, so this link alone can change the account.
    if not is_same(visit.request.query.get("csrf", ""), visit.csrf_token("link")):
        raise Problem(403, "This link is out of date; use the one on your account page.")
    trip = Trip(linking=visit.actor)
    return set_off(visit, "github", trip, _app(visit).authorize_url(trip))


@page("GET", CALLBACK, access=Access.PUBLIC)
async def finish_sign_in(visit: Visit) -> Response:
    query = visit.request.query

    async def finish(trip: Trip) -> Response:
        if "error" in query or not query.get("code"):
            raise refusal(query.get("error", "no_code"))
        if trip.linking and trip.linking != visit.actor:
            raise Problem(403, "You signed out on the way; sign in, and link GitHub again.")
        user = await _app(visit).user(sendable(query["code"]), trip.verifier)
        if trip.linking:
            await visit.backend.signins.LinkGitHub(LinkGitHubRequest(actor=visit.actor, user=user))
            return redirect("/account")
        return await arrive(visit, await visit.backend.signins.SignInWithGitHub(user), trip.wanted)

    return await come_back(visit, "github", query.get("state", ""), finish)


def _app(visit: Visit) -> GitHubApp:
    app = visit.request.app[GITHUB]
    if app is None:
        raise Problem(404, "This arena has no GitHub sign-in; ask the course staff for a sign-in link.")
    return app
