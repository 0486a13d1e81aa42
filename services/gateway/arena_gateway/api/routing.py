"""A REST route is declared once. Its token check, its input, its JSON and its OpenAPI entry come from that.

A handler takes the call, then `query` or `body` where it has them, and its annotations name the models. Its
docstring is the summary. Pages call the handlers too, so that both show the same things.
"""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar, get_type_hints

from aiohttp import web
from pydantic import BaseModel

from arena_gateway.backend import BACKEND
from arena_gateway.web.calls import Access, Call, Download, bearer_token, pattern
from arena_gateway.web.forms import read_body
from arena_gateway.web.inputs import checked

# What a module of routes needs.
__all__ = ["Access", "Call", "Download", "route"]

PREFIX = "/api/v1"

Handler = Callable[..., Awaitable[BaseModel | Download | None]]
SomeHandler = TypeVar("SomeHandler", bound=Handler)


@dataclass(frozen=True)
class Route:
    """`media_type` is that of a route that returns a Download."""

    method: str
    path: str
    handler: Handler
    status: int = 200
    access: Access = Access.APPROVED
    takes_file: bool = False
    media_type: str = "application/json"
    errors: Mapping[int, str] = field(default_factory=dict)

    @cached_property
    def models(self) -> dict[str, type[BaseModel]]:
        """Those that it has of "query", "body" and "return"."""
        hints = get_type_hints(self.handler)
        return {name: kind for name, kind in hints.items() if issubclass(kind, BaseModel)}

    def definition(self) -> web.RouteDef:
        return web.route(self.method, PREFIX + pattern(self.path), self._respond)

    async def _respond(self, request: web.Request) -> web.Response:
        call = Call(request, None)
        if self.access is not Access.PUBLIC or "Authorization" in request.headers:
            call.account = await request.app[BACKEND].holder("token", bearer_token(request))
        call.admit(self.access)
        given: dict[str, Any] = {}
        if "query" in self.models:
            given["query"] = call.query(self.models["query"])
        if "body" in self.models:
            given["body"] = checked(self.models["body"], await read_body(request) or b"{}")
        with call.resources:
            result = await self.handler(call, **given)
        if isinstance(result, Download):
            return result.response()
        if result is None:
            return web.Response(status=self.status)
        return web.json_response(text=result.model_dump_json(), status=self.status)


ROUTES: list[Route] = []


def route(method: str, path: str, **options: Any) -> Callable[[SomeHandler], SomeHandler]:
    def declare(handler: SomeHandler) -> SomeHandler:
        ROUTES.append(Route(method, path, handler, **options))
        return handler

    return declare
