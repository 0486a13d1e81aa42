"""Staff look here at the final's entries that share code, and at its unusual results."""

from collections import defaultdict

from pydantic import Field

from arena_common.net.paging import paged
from arena_gateway.backend import sendable
from arena_gateway.models.base import Model, Page, PageQuery
from arena_gateway.pages.routing import Access, Response, Visit, page, redirect
from arena_proto.v1 import copying_pb2 as pb

STREAM_SECONDS = 120
MATCHES_PER_GROUP = 10


class ListQuery(PageQuery):
    active: bool = False
    group: int | None = Field(default=None, ge=1, le=1_000_000)
    marked: int | None = Field(default=None, ge=0, le=1_000_000)


class MatchQuery(Model):
    other: str = Field(min_length=1, max_length=100)


@page("GET", "/staff/copying", access=Access.STAFF)
async def list_matches(visit: Visit) -> Response:
    """Every group with its first matches, or one group with all of them, in pages."""
    query, report = visit.query(ListQuery), pb.CopyingReport()
    request = pb.CopyingRequest(actor=visit.actor, active=query.active)
    async for piece in visit.backend.copying.GetCopyingReport(request, timeout=STREAM_SECONDS):
        report.MergeFrom(piece)
    by_group = defaultdict(list)
    for match in sorted(report.matches, key=lambda match: not match.waiting):
        by_group[match.group].append(match)
    if query.group:
        matches, paging = paged(by_group[query.group], query.message())
        shown = [(group, matches) for group in report.groups if group.number == query.group]
    else:
        groups, paging = paged(sorted(report.groups, key=lambda group: not group.waiting), query.message())
        shown = [(group, by_group[group.number][:MATCHES_PER_GROUP]) for group in groups]
    return await visit.render(
        "staff/copying.html", report=report, groups=shown, page=Page(**paging), query=query
    )


@page("GET", "/staff/copying/{id}", access=Access.STAFF)
async def show_match(visit: Visit) -> Response:
    other = sendable(visit.query(MatchQuery).other)
    request = pb.CodeMatchRequest(actor=visit.actor, submission_id=visit.id, other=other)
    pair = await visit.backend.similarity.ShowCodeMatch(request, timeout=STREAM_SECONDS)
    return await visit.render("staff/copying_match.html", pair=pair)


@page("POST", "/staff/copying/looks", access=Access.STAFF)
async def mark_looked(visit: Visit) -> Response:
    """A form names its sides, so that no entry is marked that came after the page was drawn."""
    fields = (await visit.form()).fields
    request = pb.MarkLookedRequest(
        actor=visit.actor,
        sides=fields.get("sides", "").split(),
        uncompared="uncompared" in fields,
        note=fields.get("note", ""),
    )
    return redirect(f"/staff/copying?marked={(await visit.backend.similarity.MarkLooked(request)).marked}")
