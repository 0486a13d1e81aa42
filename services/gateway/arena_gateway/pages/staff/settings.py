"""Live settings, sections' deadlines, who is staff, and the audit log."""

import json

from pydantic import Field

from arena_common.terms_text import terms_as_text
from arena_gateway.api.staff import people, settings
from arena_gateway.models.base import Model
from arena_gateway.pages.routing import Access, Response, Visit, page
from arena_gateway.pages.staff.actions import action, or_refused, redirect_when_done
from arena_gateway.pages.visits import DONE
from arena_gateway.web.inputs import checked
from arena_proto.v1.people_pb2 import AuditRequest

SETTINGS = "/staff/settings"
DONE["saved"] = "The settings have been saved."


class LogQuery(Model):
    by: str = Field("", max_length=100)
    about: str = Field("", max_length=100)
    action: str = Field("", max_length=100)
    limit: int = Field(100, ge=1, le=5000)


@page("GET", SETTINGS, access=Access.INSTRUCTOR)
async def show_settings(visit: Visit) -> Response:
    accounts = (await people.LIST_ACCOUNTS.send(visit)).accounts
    return await visit.render(
        "staff/settings.html",
        values=terms_as_text(await visit.backend.terms()),
        deadlines=await settings.LIST_EXTENSIONS.send(visit),
        staff=[each for each in accounts if each.staff],
    )


@page("POST", SETTINGS, access=Access.INSTRUCTOR)
async def save(visit: Visit) -> Response:
    """Only what was edited is sent, so a page that has been open for long undoes nobody else's change."""

    async def send() -> Response:
        fields = {name: text.replace("\r\n", "\n").strip() for name, text in (await visit.form()).pairs}
        edited = {name: text for name, text in fields.items() if fields.get(f"was.{name}", text) != text}
        change = {
            "values": {name: text for name, text in edited.items() if text},
            "reset": [name for name, text in edited.items() if not text],
            "override": "override" in fields,
        }
        if edited:
            await settings.CHANGE_SETTINGS.send(visit, checked(settings.CHANGE_SETTINGS.takes, change))
        return redirect_when_done(SETTINGS, "saved")

    return await or_refused(visit, send(), on=show_settings, at=SETTINGS)


action(
    f"{SETTINGS}/section",
    settings.SET_SECTION_DEADLINE,
    on=show_settings,
    at=SETTINGS,
    done="The section's deadline has been changed.",
)


@page("GET", "/staff/log", access=Access.INSTRUCTOR)
async def show_log(visit: Visit) -> Response:
    query = visit.query(LogQuery)
    found = visit.backend.people.ListAudit(AuditRequest(actor=visit.actor, **query.model_dump()))
    entries = [(entry, json.loads(entry.details)) async for entry in found]
    return await visit.render("staff/log.html", entries=entries[::-1], query=query)
