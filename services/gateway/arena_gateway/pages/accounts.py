from aiohttp import web

from arena_gateway.backend import sendable
from arena_gateway.calls import Access
from arena_gateway.pages.routing import page
from arena_gateway.pages.visits import SESSION_COOKIE, Visit, redirect
from arena_proto.v1.registry_pb2 import Credential


@page("GET", "/sign-in/{secret}", access=Access.PUBLIC)
async def offer_sign_in(visit: Visit) -> web.Response:
    # Mail and chat programs fetch links to preview them, so only a button may spend one.
    return await visit.render("sign_in.html")


@page("POST", "/sign-in/{secret}", access=Access.PUBLIC)
async def sign_in(visit: Visit) -> web.Response:
    link = Credential(secret=sendable(visit.request.match_info["secret"]))
    session = await visit.backend.accounts.RedeemSignInLink(link)
    response = redirect("/")
    visit.set_cookie(response, SESSION_COOKIE, session.secret)
    return response
