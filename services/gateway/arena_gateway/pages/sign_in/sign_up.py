"""A newcomer chooses a handle, or adds their new way in to the account that they have."""

import grpc

from arena_gateway.backend import sendable
from arena_gateway.pages.routing import Access, Response, Visit, page, redirect
from arena_gateway.pages.sign_in.sessions import (
    TICKET_COOKIE,
    begin_session,
    landing,
    next_path,
    sign_in_page,
)
from arena_gateway.web.problems import Problem, problem_of
from arena_proto.v1.sign_in_pb2 import JoinRequest, SignUpRequest, Ticket


@page("GET", "/invitation/{secret}", access=Access.PUBLIC)
async def open_invitation(visit: Visit) -> Response:
    """Nothing is spent until a handle is chosen, so a mail preview is harmless."""
    response, secret = redirect("/sign-up"), sendable(visit.request.match_info["secret"])
    try:
        await visit.backend.signins.GetNewcomer(Ticket(secret=secret))
    except grpc.aio.AioRpcError as error:
        return await sign_in_page(visit, "", problem_of(error))
    visit.set_cookie(response, TICKET_COOKIE, secret)
    return response


@page("GET", "/sign-up", access=Access.PUBLIC)
async def offer_handle(visit: Visit) -> Response:
    return await _sign_up_page(visit)


@page("POST", "/sign-up", access=Access.PUBLIC)
async def sign_up(visit: Visit) -> Response:
    visit.backend.sign_in_limit.spend(visit.request)
    handle = (await visit.form()).fields.get("handle", "").strip()
    try:
        session = await visit.backend.signins.SignUp(SignUpRequest(ticket=_ticket_of(visit), handle=handle))
    except grpc.aio.AioRpcError as error:
        problem = problem_of(error)
        if problem.details.status not in (400, 409):
            return await sign_in_page(visit, next_path(visit), problem)
        return await _sign_up_page(visit, handle, problem)
    response = await begin_session(visit, session, landing(session.account, next_path(visit)))
    visit.clear_cookie(response, TICKET_COOKIE)
    return response


@page("POST", "/sign-up/join", access=Access.SIGNED_IN)
async def join(visit: Visit) -> Response:
    account = visit.account
    if "decline" not in (await visit.form()).fields:
        account = await visit.backend.signins.Join(JoinRequest(actor=visit.actor, ticket=_ticket_of(visit)))
    assert account
    response = redirect(landing(account, next_path(visit) or "/account"))
    visit.clear_cookie(response, TICKET_COOKIE)
    return response


def _ticket_of(visit: Visit) -> Ticket:
    return Ticket(secret=visit.cookie(TICKET_COOKIE))


async def _sign_up_page(visit: Visit, handle: str | None = None, problem: Problem | None = None) -> Response:
    try:
        newcomer = await visit.backend.signins.GetNewcomer(_ticket_of(visit))
    except grpc.aio.AioRpcError as error:
        if visit.account and error.code() == grpc.StatusCode.UNAUTHENTICATED:
            response = redirect(landing(visit.account, next_path(visit)))
            visit.clear_cookie(response, TICKET_COOKIE)
            return response
        return await sign_in_page(visit, next_path(visit), problem_of(error))
    return await visit.render(
        "accounts/sign_up.html",
        status=problem.details.status if problem else 200,
        error=problem.details.detail if problem else "",
        newcomer=newcomer,
        # The ladder is public, so nothing that the campus knows is offered as a handle.
        handle=newcomer.github.login if handle is None else handle,
        wanted=next_path(visit),
    )
