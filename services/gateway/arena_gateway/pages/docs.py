import grpc
from google.protobuf.empty_pb2 import Empty

from arena_gateway import api
from arena_gateway.api.competition import get_terms
from arena_gateway.display import manual
from arena_gateway.models.competition import Terms
from arena_gateway.pages.routing import Access, Response, Visit, page
from arena_gateway.web.problems import Problem, ignoring
from arena_proto.v1.final_pb2 import FinalRequest
from arena_proto.v1.sandboxd_pb2 import Runtime


@page("GET", "/docs", access=Access.PUBLIC)
async def docs(visit: Visit) -> Response:
    name = visit.request.query.get("doc", "rules")
    if name not in manual.sources():
        raise Problem(404, f"The docs have no such page; they have {', '.join(sorted(manual.sources()))}.")
    readers = manual.readers()
    reader = next((each for each, pages in readers.items() if name in pages), "")
    tabs = [(manual.address(manual.INDEX), "All pages", name == manual.INDEX)]
    tabs += [(manual.address(next(iter(pages))), each, each == reader) for each, pages in readers.items()]
    terms = await get_terms(visit)
    return await visit.render(
        "docs.html",
        name=name,
        tabs=tabs,
        reader=reader,
        pages=[
            (manual.address(each), title, each == name) for each, title in readers.get(reader, {}).items()
        ],
        document=manual.render(name, {**terms.limits, "runs_per_week": terms.runs_per_week}),
        runtime=await _runtime(visit) if name == "rules" else None,
        in_force=await _as_the_final_fixed_them(visit, terms) if name == "rules" else None,
        routes=sorted(api.ROUTES, key=lambda route: route.path),
    )


async def _as_the_final_fixed_them(visit: Visit, terms: Terms) -> Terms:
    final = await visit.backend.final.GetFinal(FinalRequest())
    return (
        terms.model_copy(update={"sae_weight": final.sae_weight}) if final.HasField("sae_weight") else terms
    )


async def _runtime(visit: Visit) -> Runtime | None:
    with ignoring(grpc.StatusCode.NOT_FOUND):
        return await visit.backend.tiers.GetRuntime(Empty())
    return None
