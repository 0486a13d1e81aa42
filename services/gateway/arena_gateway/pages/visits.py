"""A browser's request: its session, its protection against forged forms, and the page that answers it."""

import hashlib
import hmac
import secrets
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, NamedTuple

import grpc
from aiohttp import web
from yarl import URL

from arena_gateway.backend import BACKEND, sendable
from arena_gateway.display.templating import TEMPLATES
from arena_gateway.web.calls import Call
from arena_gateway.web.inputs import Input, checked
from arena_gateway.web.problems import Problem, ignoring

SESSION_COOKIE = "arena_session"
MAX_SESSIONS_TRIED = 4
VISITOR_COOKIE = "arena_visitor"  # what the forms of someone who is not signed in are tied to


DONE: dict[str, str] = {}  # what a page says after a form has worked, by the key in its query


class Refused(NamedTuple):
    """A form that was refused: why, the address of the page that has it, and what was typed."""

    reason: str
    address: str
    typed: dict[str, str]


@dataclass
class Visit(Call):
    session: str = field(default="", init=False)
    refused: Refused | None = field(default=None, init=False)
    _new_visitor: str | None = field(default=None, init=False)

    @classmethod
    async def of(cls, request: web.Request) -> "Visit":
        """A session that has ended makes a visitor. One that began on another port of this arena goes on."""
        visit, own = cls(request, None), own_name(SESSION_COOKIE, request.app[BACKEND].site_url)
        names = sorted((name for name in request.cookies if name.startswith(SESSION_COOKIE)), key=own.__ne__)
        for secret in filter(None, (sendable(request.cookies[name]) for name in names[:MAX_SESSIONS_TRIED])):
            with ignoring(grpc.StatusCode.UNAUTHENTICATED):
                visit.account, visit.session = await visit.backend.holder("session", secret), secret
                break
        return visit

    @property
    def done(self) -> str:
        return DONE.get(self.request.query.get("done", ""), "")

    def cookie(self, name: str) -> str:
        return sendable(self.request.cookies.get(own_name(name, self.backend.site_url), ""))

    async def posted(self, model: type[Input]) -> Input:
        return checked(model, (await self.form()).fields)

    def csrf_token(self, purpose: str = "form") -> str:
        """Another site can't read the cookie, so it can't work this out."""
        secret = self.session or self.cookie(VISITOR_COOKIE)
        if not secret:
            secret = self._new_visitor = self._new_visitor or secrets.token_hex(24)
        return hashlib.sha256(f"csrf:{purpose}:{secret}".encode()).hexdigest()

    async def refuse_a_forged_form(self, *, with_file: bool) -> None:
        if self.request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin":
            raise Problem(403, "Another site sent you here; open the page yourself, and try again.")
        sent = (await self.form(with_file=with_file)).fields.get("csrf", "")
        if not hmac.compare_digest(sent.encode(), self.csrf_token().encode()):
            raise Problem(
                403, "This form is out of date, or cookies are off; reload its page, and try again."
            )

    async def render(self, template: str, *, status: int = 200, **values: Any) -> web.Response:
        try:
            terms = await self.backend.terms()
        except grpc.aio.AioRpcError:
            if status < 400:
                raise
            terms = None  # an error page has to show while the registry is down
        text = TEMPLATES.get_template(template).render(visit=self, terms=terms, **values)
        response = web.Response(text=text, status=status, content_type="text/html")
        if self._new_visitor:
            self.set_cookie(response, VISITOR_COOKIE, self._new_visitor)
        return response

    def set_cookie(
        self, response: web.Response, name: str, value: str, lifetime: timedelta | None = None
    ) -> None:
        response.set_cookie(
            own_name(name, self.backend.site_url),
            value,
            max_age=None if lifetime is None else int(lifetime.total_seconds()),
            httponly=True,
            samesite="Lax",
            secure=self.backend.site_url.startswith("https:"),
        )

    def clear_cookie(self, response: web.Response, name: str) -> None:
        if self.cookie(name):
            self.set_cookie(response, name, "", timedelta(0))


def own_name(cookie: str, site_url: str) -> str:
    """Browsers share a host name's cookies among its ports, which are all that tells two arenas apart."""
    port = URL(site_url).explicit_port
    return f"{cookie}_{port}" if port else cookie


def redirect(location: str) -> web.Response:
    return web.Response(status=303, headers={"Location": location})
