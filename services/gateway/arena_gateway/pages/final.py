from aiohttp import web

from arena_gateway.api.bundle import get_bundle
from arena_gateway.api.final import choose_name, get_final, get_own_entry
from arena_gateway.models.final import NameChoice
from arena_gateway.pages.routing import page
from arena_gateway.pages.visits import Visit, redirect
from arena_gateway.web.calls import Access
from arena_gateway.web.inputs import checked


@page("GET", "/final", access=Access.PUBLIC)
async def final(visit: Visit) -> web.Response:
    entry = await get_own_entry(visit) if visit.account and not visit.account.blocker else None
    return await visit.render("final.html", final=await get_final(visit), entry=entry)


@page("POST", "/final")
async def show_or_hide_handle(visit: Visit) -> web.Response:
    await choose_name(visit, checked(NameChoice, (await visit.form()).fields))
    return redirect("/final")


@page("GET", "/final/bundle.zip", access=Access.PUBLIC)
async def download_bundle(visit: Visit) -> web.Response:
    return (await get_bundle(visit)).response()
