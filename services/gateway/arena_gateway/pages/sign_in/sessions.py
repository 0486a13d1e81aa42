"""Signing in and out, and what all the ways in share."""

import re
from contextlib import suppress
from datetime import timedelta
from urllib.parse import urlencode

import grpc
from google.protobuf.empty_pb2 import Empty

from arena_gateway.backend import sendable
from arena_gateway.pages.routing import Access, Response, Visit, page, redirect
from arena_gateway.pages.visits import SESSION_COOKIE
from arena_gateway.providers.github import GITHUB
from arena_gateway.providers.oidc import OIDC
from arena_gateway.web.problems import Problem, problem_of
from arena_proto.v1.registry_pb2 import Account, Credential
from arena_proto.v1.sign_in_pb2 import Session

TICKET_COOKIE = "arena_ticket"

# Browsers read a backslash as a slash and skip tabs and newlines, and two slashes start another site's name.
_LOCAL_PATH = re.compile(r"/(?!/)[!-\[\]-~]{0,1000}")


@page("GET", "/sign-in", access=Access.PUBLIC)
async def offer_sign_in(visit: Visit) -> Response:
    if visit.account:
        return redirect(landing(visit.account, next_path(visit)))
    return await sign_in_page(visit, next_path(visit))


@page("GET", "/sign-in/{secret}", access=Access.PUBLIC)
async def offer_link(visit: Visit) -> Response:
    # Mail and chat programs fetch links to preview them, so only a button may spend one.
    return await visit.render("accounts/sign_in_link.html")


@page("POST", "/sign-in/{secret}", access=Access.PUBLIC)
async def redeem_link(visit: Visit) -> Response:
    visit.backend.sign_in_limit.spend(visit.request)
    link = Credential(secret=sendable(visit.request.match_info["secret"]))
    try:
        session = await visit.backend.signins.RedeemSignInLink(link)
    except grpc.aio.AioRpcError as error:
        if error.code() != grpc.StatusCode.UNAUTHENTICATED:
            raise
        return await sign_in_page(visit, "", problem_of(error))
    return await enter(visit, session, next_path(visit))


@page("POST", "/sign-out", access=Access.SIGNED_IN)
async def sign_out(visit: Visit) -> Response:
    await _end_session(visit)
    response = redirect("/")
    visit.clear_cookie(response, TICKET_COOKIE)
    visit.clear_cookie(response, SESSION_COOKIE)
    return response


def next_path(visit: Visit) -> str:
    return local(visit.request.query.get("next", ""))


def local(path: str) -> str:
    """Empty unless it leads to this site."""
    return path if _LOCAL_PATH.fullmatch(path) else ""


def landing(account: Account, wanted: str) -> str:
    return "/account" if account.blocker else local(wanted) or "/submissions"


def sign_up_path(wanted: str) -> str:
    return f"/sign-up?{urlencode({'next': wanted})}" if wanted else "/sign-up"


async def enter(visit: Visit, session: Session, wanted: str) -> Response:
    """Someone who broke off a sign-up to get here is asked whether that way should lead here too."""
    is_joining = visit.cookie(TICKET_COOKIE)
    return await begin_session(
        visit, session, sign_up_path(wanted) if is_joining else landing(session.account, wanted)
    )


async def begin_session(visit: Visit, session: Session, address: str) -> Response:
    await _end_session(visit)
    response = redirect(address)
    visit.set_cookie(response, SESSION_COOKIE, session.secret, timedelta(seconds=session.lifetime_seconds))
    return response


async def sign_in_page(visit: Visit, wanted: str, problem: Problem | None = None) -> Response:
    has_course = False
    with suppress(grpc.aio.AioRpcError):  # this page also reports an outage
        has_course = bool((await visit.backend.lti.GetCourse(Empty())).context_id)
    response = await visit.render(
        "accounts/sign_in.html",
        status=problem.details.status if problem else 200,
        error=problem.details.detail if problem else "",
        has_github=visit.request.app[GITHUB] is not None,
        has_oidc=visit.request.app[OIDC] is not None,
        has_course=has_course,
        wanted=wanted,
    )
    response.headers.update(problem.headers if problem else {})
    return response


async def _end_session(visit: Visit) -> None:
    if visit.account:
        await visit.backend.signins.SignOut(Credential(secret=visit.session))
