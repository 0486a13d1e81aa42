"""The trip to GitHub and back, and a newcomer's choice of a handle.

A trip starts from a link, because the content security policy lets no form lead to another site. The gateway
remembers nothing of it: the browser has the trip, and the registry has the newcomer.
"""

import base64
import hmac
import secrets
from datetime import timedelta
from urllib.parse import urlencode

import grpc
from pydantic import BaseModel, Field

from arena_gateway.backend import sendable
from arena_gateway.github import CALLBACK, GITHUB, GitHubApp, refusal
from arena_gateway.pages.routing import Access, Response, Visit, page, redirect
from arena_gateway.pages.sessions import enter, landing, local, next_path, sign_in_page
from arena_gateway.web.problems import Problem, problem_of
from arena_proto.v1.registry_pb2 import LinkGitHubRequest, SignUpRequest, Ticket

TRIP_COOKIE, TICKET_COOKIE = "arena_github", "arena_ticket"
TRIP_LIFETIME = timedelta(minutes=30)  # enough to make a GitHub account on the way


class Trip(BaseModel):
    state: str = Field(default_factory=secrets.token_urlsafe)
    verifier: str = Field(default_factory=secrets.token_urlsafe)
    wanted: str = ""
    linking: str = ""  # the handle of the account that the GitHub user is to be linked to


@page("GET", "/github/sign-in", access=Access.PUBLIC)
async def start_sign_in(visit: Visit) -> Response:
    return _set_off(visit, Trip(wanted=next_path(visit)))


@page("GET", "/github/link", access=Access.SIGNED_IN)
async def start_linking(visit: Visit) -> Response:
    # GitHub asks nothing of someone who has agreed before, so this link alone can change the account.
    if not _is_in_query(visit, "csrf", visit.csrf_token("link")):
        raise Problem(403, "This link is out of date; use the one on your account page.")
    return _set_off(visit, Trip(linking=visit.actor))


@page("GET", CALLBACK, access=Access.PUBLIC)
async def come_back(visit: Visit) -> Response:
    trip = _trip_of(visit)
    if trip is None:
        lost = (
            "This sign-in took too long, or began in another tab or browser, or cookies are off; try again."
        )
        return await sign_in_page(visit, "", Problem(400, lost))
    try:
        response = await _finish(visit, trip)
    except (Problem, grpc.aio.AioRpcError) as error:
        response = await sign_in_page(visit, local(trip.wanted), problem_of(error))
    visit.clear_cookie(response, TRIP_COOKIE)
    return response


@page("GET", "/sign-up", access=Access.PUBLIC)
async def offer_handle(visit: Visit) -> Response:
    if visit.account and not visit.cookie(TICKET_COOKIE):
        return redirect(landing(visit.account, next_path(visit)))
    return await _sign_up_page(visit)


@page("POST", "/sign-up", access=Access.PUBLIC)
async def sign_up(visit: Visit) -> Response:
    visit.backend.sign_in_limit.spend(visit.request)
    handle = (await visit.form()).fields.get("handle", "").strip()
    try:
        session = await visit.backend.accounts.SignUp(SignUpRequest(ticket=_ticket_of(visit), handle=handle))
    except grpc.aio.AioRpcError as error:
        problem = problem_of(error)
        if problem.details.status not in (400, 409):
            return await sign_in_page(visit, next_path(visit), problem)
        return await _sign_up_page(visit, handle, problem)
    response = await enter(visit, session, next_path(visit))
    visit.clear_cookie(response, TICKET_COOKIE)
    return response


def _app(visit: Visit) -> GitHubApp:
    app = visit.request.app[GITHUB]
    if app is None:
        raise Problem(404, "This arena has no GitHub sign-in; ask the course staff for a sign-in link.")
    return app


def _set_off(visit: Visit, trip: Trip) -> Response:
    response = redirect(_app(visit).authorize_url(trip.state, trip.verifier))
    packed = base64.urlsafe_b64encode(trip.model_dump_json().encode()).decode().rstrip("=")
    visit.set_cookie(response, TRIP_COOKIE, packed, TRIP_LIFETIME)
    return response


def _trip_of(visit: Visit) -> Trip | None:
    """The trip that this browser began, if it is the one that GitHub is answering."""
    try:
        trip = Trip.model_validate_json(base64.urlsafe_b64decode(visit.cookie(TRIP_COOKIE) + "=="))
    except ValueError:
        return None
    return trip if _is_in_query(visit, "state", trip.state) else None


def _is_in_query(visit: Visit, name: str, secret: str) -> bool:
    return hmac.compare_digest(sendable(visit.request.query.get(name, "")).encode(), secret.encode())


async def _finish(visit: Visit, trip: Trip) -> Response:
    visit.backend.sign_in_limit.spend(visit.request)
    query = visit.request.query
    if "error" in query or not query.get("code"):
        raise refusal(query.get("error", "no_code"))
    if trip.linking and trip.linking != visit.actor:
        raise Problem(403, "You signed out on the way; sign in, and link GitHub again.")
    user = await _app(visit).user(sendable(query["code"]), trip.verifier)
    if trip.linking:
        await visit.backend.accounts.LinkGitHub(LinkGitHubRequest(actor=visit.actor, user=user))
        return redirect("/account")
    outcome = await visit.backend.accounts.SignInWithGitHub(user)
    if outcome.HasField("session"):
        return await enter(visit, outcome.session, trip.wanted)
    response = redirect(f"/sign-up?{urlencode({'next': trip.wanted})}" if trip.wanted else "/sign-up")
    visit.set_cookie(response, TICKET_COOKIE, outcome.ticket.secret)
    return response


def _ticket_of(visit: Visit) -> Ticket:
    return Ticket(secret=visit.cookie(TICKET_COOKIE))


async def _sign_up_page(visit: Visit, handle: str | None = None, problem: Problem | None = None) -> Response:
    try:
        user = await visit.backend.accounts.GetNewcomer(_ticket_of(visit))
    except grpc.aio.AioRpcError as error:
        return await sign_in_page(visit, next_path(visit), problem_of(error))
    return await visit.render(
        "accounts/sign_up.html",
        status=problem.details.status if problem else 200,
        error=problem.details.detail if problem else "",
        login=user.login,
        handle=user.login if handle is None else handle,
    )
