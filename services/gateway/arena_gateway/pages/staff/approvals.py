"""The staff's queue of accounts that wait for approval."""

from pydantic import BaseModel, Field

from arena_gateway.pages.routing import Access, Response, Visit, page, redirect
from arena_proto.v1.people_pb2 import ApprovePendingRequest
from arena_proto.v1.registry_pb2 import StaffRequest


class Outcome(BaseModel):
    approved: int | None = Field(default=None, ge=0, le=1_000_000)


@page("GET", "/staff/approvals", access=Access.STAFF)
async def show_queue(visit: Visit) -> Response:
    queue = await visit.backend.people.ListApplicants(StaffRequest(actor=visit.actor))
    return await visit.render("staff/approvals.html", queue=queue, approved=visit.query(Outcome).approved)


@page("POST", "/staff/approvals", access=Access.STAFF)
async def approve(visit: Visit) -> Response:
    """Even "all" names its handles, so that nobody is approved who signed up after the page was drawn."""
    form = await visit.form()
    pressed = form.fields.get("handles", "").split()
    ticked = [handle for name, handle in form.pairs if name == "ticked"]
    request = ApprovePendingRequest(actor=visit.actor, handles=pressed or ticked)
    approved = await visit.backend.people.ApprovePending(request)
    return redirect(f"/staff/approvals?approved={len(approved.accounts)}")
