"""The pages, rendered on the server."""

from typing import Any

import grpc
import jinja2
from aiohttp import web
from google.protobuf.empty_pb2 import Empty

from arena_client import charts, rule_words
from arena_gateway.backend import BACKEND, sendable
from arena_gateway.problems import Problem
from arena_gateway.routing import bearer_token
from arena_proto.v1.registry_pb2 import Credential

SESSION_COOKIE = "arena_session"

routes = web.RouteTableDef()
_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("arena_gateway"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


@routes.get("/")
@routes.get("/leaderboard")
async def leaderboard(request: web.Request) -> web.Response:
    newest = await request.app[BACKEND].rounds.GetLeaderboard(Empty())
    return await _page(request, "leaderboard.html", round=newest.round if newest.HasField("round") else None)


@routes.get("/envs")
async def environments(request: web.Request) -> web.Response:
    tiers = await request.app[BACKEND].public_tiers()
    return await _page(request, "envs.html", charts=charts, rule_words=rule_words, **tiers)


@routes.get("/sign-in/{secret}")
async def offer_sign_in(request: web.Request) -> web.Response:
    # Mail and chat programs fetch links to preview them, so only a button may spend one.
    return await _page(request, "sign_in.html")


@routes.post("/sign-in/{secret}")
async def sign_in(request: web.Request) -> web.Response:
    if request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin":
        raise Problem(403, "Another site sent you here; open your sign-in link yourself.")
    backend = request.app[BACKEND]
    session = await backend.accounts.RedeemSignInLink(
        Credential(secret=sendable(request.match_info["secret"]))
    )
    response = web.Response(status=303, headers={"Location": "/"})
    secure = backend.site_url.startswith("https:")
    response.set_cookie(SESSION_COOKIE, session.secret, httponly=True, samesite="Lax", secure=secure)
    return response


@routes.get("/kit")
async def download_kit(request: web.Request) -> web.Response:
    backend = request.app[BACKEND]
    if "Authorization" in request.headers:
        account = await backend.holder("token", bearer_token(request))
    elif SESSION_COOKIE in request.cookies:
        account = await backend.holder("session", request.cookies[SESSION_COOKIE])
    else:
        raise Problem(401, "The kit needs an account; open your sign-in link first, or send your API token.")
    if account.status != "approved":
        raise Problem(403, "Your account is not approved yet; ask the course staff to approve it.")
    headers = {
        "Content-Disposition": 'attachment; filename="othello-kit.zip"',
        "Cache-Control": "private, no-store",
    }
    return web.Response(body=(await backend.kit()).zip, content_type="application/zip", headers=headers)


@routes.get("/kit/version")
async def kit_version(request: web.Request) -> web.Response:
    return web.Response(text=f"{(await request.app[BACKEND].kit()).version}\n")


@routes.get("/healthz")
async def health(request: web.Request) -> web.Response:
    return web.Response(text="ok\n")


async def problem_page(request: web.Request, problem: Problem) -> web.Response:
    response = await _page(request, "problem.html", problem=problem.details)
    response.set_status(problem.details.status)
    response.headers.update(problem.headers)
    return response


async def _page(request: web.Request, template: str, **values: Any) -> web.Response:
    text = _templates.get_template(template).render(handle=await _signed_in(request), **values)
    return web.Response(text=text, content_type="text/html")


async def _signed_in(request: web.Request) -> str | None:
    if SESSION_COOKIE not in request.cookies:
        return None
    try:
        return (await request.app[BACKEND].holder("session", request.cookies[SESSION_COOKIE])).handle
    except grpc.aio.AioRpcError:  # every page so far can be shown to a visitor
        return None
