"""A page is declared once, with who may see it. Every form that is posted is checked for forgery."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

import grpc
from aiohttp import web
from aiohttp.web import Response

from arena_gateway.backend import BACKEND
from arena_gateway.pages.visits import Visit, redirect
from arena_gateway.web.calls import Access, bearer_token, pattern
from arena_gateway.web.problems import Problem

# What a module of pages needs.
__all__ = ["Access", "Response", "Visit", "page", "redirect"]

Handler = Callable[[Visit], Awaitable[Response]]

FROM_LMS = web.RequestKey("from_lms", bool)
_VISIT = web.RequestKey("visit", Visit)  # so that a refusal's page need not ask who it is again


@dataclass(frozen=True)
class Page:
    method: str
    path: str
    handler: Handler
    access: Access = Access.APPROVED
    takes_file: bool = False
    takes_token: bool = False
    from_lms: bool = False  # another site may frame it and post to it, so it gets no session
    checks_own_form: bool = False

    def definition(self) -> web.RouteDef:
        return web.route(self.method, pattern(self.path), self._respond)

    async def _respond(self, request: web.Request) -> Response:
        request[FROM_LMS] = self.from_lms
        if self.from_lms:
            visit = Visit(request, None)
        elif self.takes_token and "Authorization" in request.headers:
            visit = Visit(request, await request.app[BACKEND].holder("token", bearer_token(request)))
        else:
            visit = request[_VISIT] = await Visit.of(request)
        visit.admit(self.access)
        with visit.resources:
            if self.method == "POST" and not (self.from_lms or self.checks_own_form):
                await visit.refuse_a_forged_form(with_file=self.takes_file)
            request.pop(_VISIT, None)  # the handler may end the session
            return await self.handler(visit)


PAGES: list[Page] = []


def page(method: str, path: str, **options: Any) -> Callable[[Handler], Handler]:
    def declare(handler: Handler) -> Handler:
        PAGES.append(Page(method, path, handler, **options))
        return handler

    return declare


async def problem_page(request: web.Request, problem: Problem) -> Response:
    try:
        visit = request.get(_VISIT) or await Visit.of(request)
    except grpc.aio.AioRpcError:
        visit = Visit(request, None)
    template = "accounts/lti_problem.html" if request.get(FROM_LMS) else "problem.html"
    response = await visit.render(template, status=problem.details.status, problem=problem.details)
    response.headers.update(problem.headers)
    return response
