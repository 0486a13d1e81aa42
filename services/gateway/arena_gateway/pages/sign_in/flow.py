"""What every provider's sign-in shares: setting off, coming back, and where the registry's answer leads.

A trip starts from a link, because the content security policy lets no form lead to another site. The gateway
remembers nothing of it: the browser has the trip, and the registry has the newcomer.
"""

import base64
import hmac
from collections.abc import Awaitable, Callable
from datetime import timedelta

import grpc

from arena_gateway.backend import sendable
from arena_gateway.pages.routing import Response, Visit, redirect
from arena_gateway.pages.sign_in.sessions import TICKET_COOKIE, enter, local, sign_in_page, sign_up_path
from arena_gateway.providers.trips import Trip
from arena_gateway.web.problems import Problem, problem_of
from arena_proto.v1.sign_in_pb2 import SignInOutcome

TRIP_LIFETIME = timedelta(minutes=30)  # enough to make an account at the provider on the way
LOST = "This sign-in took too long or has been used, or began in another tab or browser, or cookies are off"


def set_off(visit: Visit, way: str, trip: Trip, url: str) -> Response:
    response = redirect(url)
    packed = base64.urlsafe_b64encode(trip.model_dump_json().encode()).decode().rstrip("=")
    visit.set_cookie(response, f"arena_{way}", packed, TRIP_LIFETIME)
    return response


async def come_back(
    visit: Visit, way: str, state: str, finish: Callable[[Trip], Awaitable[Response]]
) -> Response:
    """`finish` is called only with the trip that this browser began, if it is the one being answered."""
    try:
        trip = Trip.model_validate_json(base64.urlsafe_b64decode(visit.cookie(f"arena_{way}") + "=="))
    except ValueError:
        trip = Trip()
    if not is_same(state, trip.state):
        return await sign_in_page(visit, "", Problem(400, f"{LOST}; try again."))
    try:
        visit.backend.sign_in_limit.spend(visit.request)
        response = await finish(trip)
    except (Problem, grpc.aio.AioRpcError) as error:
        response = await sign_in_page(visit, local(trip.wanted), problem_of(error))
    visit.clear_cookie(response, f"arena_{way}")
    return response


async def arrive(visit: Visit, outcome: SignInOutcome, wanted: str) -> Response:
    if outcome.HasField("session"):
        return await enter(visit, outcome.session, wanted)
    response = redirect(sign_up_path(wanted))
    visit.set_cookie(response, TICKET_COOKIE, outcome.ticket.secret)
    return response


def is_same(given: str, secret: str) -> bool:
    return hmac.compare_digest(sendable(given).encode(), sendable(secret).encode())
