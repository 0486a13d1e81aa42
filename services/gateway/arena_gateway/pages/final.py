from arena_gateway.api.final import choose_name, get_bundle, get_final, get_own_entry
from arena_gateway.models.final import NameChoice
from arena_gateway.pages.routing import Access, Response, Visit, page, redirect


@page("GET", "/final", access=Access.PUBLIC)
async def final(visit: Visit) -> Response:
    entry = await get_own_entry(visit) if visit.account and not visit.account.blocker else None
    return await visit.render("competition/final.html", final=await get_final(visit), entry=entry)


@page("POST", "/final")
async def show_or_hide_handle(visit: Visit) -> Response:
    await choose_name(visit, await visit.posted(NameChoice))
    return redirect("/final")


@page("GET", "/final/bundle.zip", access=Access.PUBLIC)
async def download_bundle(visit: Visit) -> Response:
    return (await get_bundle(visit)).response()
