import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache, partial
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import Histogram

from arena_client.report import page as report
from arena_common.logs import log
from arena_common.net.ports import listen
from arena_common.net.rpc import open_channel
from arena_common.settings import Settings
from arena_gateway import api, pages
from arena_gateway.api import openapi
from arena_gateway.api.routing import PREFIX
from arena_gateway.backend import BACKEND, Backend
from arena_gateway.pages.routing import FROM_LMS, problem_page
from arena_gateway.providers.github import GITHUB, GitHubApp
from arena_gateway.providers.oidc import OIDC, OpenIdProvider
from arena_gateway.web import stalls
from arena_gateway.web.problems import problem_of

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src 'self' data:; "
    "script-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}

_requests = Histogram("arena_http_seconds", "HTTP requests served", ["route", "status"])


@web.middleware
async def finish_response(request: web.Request, handler: Handler) -> web.StreamResponse:
    started = time.monotonic()
    try:
        response = await handler(request)
        _refuse_a_missing_file(request)
    except Exception as error:
        problem = problem_of(error)
        response = (
            problem.as_json() if request.path.startswith("/api/") else await problem_page(request, problem)
        )
    if request.content.exception():  # aiohttp drops this connection, so tell the client not to use it again
        response.force_close()
    response.headers.update(HEADERS)
    if request.get(FROM_LMS):  # none of these pages shows or changes anything of an account's
        policy = HEADERS["Content-Security-Policy"]
        response.headers["Content-Security-Policy"] = policy.removesuffix("; frame-ancestors 'none'")
    # A static file may be kept, but is asked after each time, so that an upgrade shows at once.
    response.headers["Cache-Control"] = "no-cache" if request.path.startswith("/static/") else "no-store"
    # The pattern and not the path, which may hold a sign-in link's secret.
    resource = request.match_info.route.resource
    route = resource.canonical if resource else "unknown"
    _requests.labels(route, response.status).observe(time.monotonic() - started)
    log.debug("request", method=request.method, route=route, status=response.status)
    return response


def _refuse_a_missing_file(request: web.Request) -> None:
    """aiohttp would find out only as it sends, and answer with an empty body."""
    resource = request.match_info.route.resource
    if isinstance(resource, web.StaticResource) and not os.path.isfile(
        resource.get_info()["directory"] / request.match_info["filename"]
    ):
        raise web.HTTPNotFound


async def health(request: web.Request) -> web.Response:
    return web.Response(text="ok\n")


def make_app(backend: Backend) -> web.Application:
    document = cache(partial(openapi.document, api.ROUTES))

    async def describe(request: web.Request) -> web.Response:
        return web.json_response(document())

    app = web.Application(middlewares=[finish_response])
    app[BACKEND] = backend
    app[GITHUB] = GitHubApp.of(backend.settings)
    app[OIDC] = OpenIdProvider.of(backend.settings)
    app.add_routes([route.definition() for route in api.ROUTES])
    app.add_routes([page.definition() for page in pages.PAGES])
    app.add_routes([web.get(f"{PREFIX}/openapi.json", describe), web.get("/healthz", health)])
    app.router.add_static("/static/kit", report.STATIC)
    app.router.add_static("/static", Path(__file__).parent / "static")
    return app


@asynccontextmanager
async def serve(settings: Settings) -> AsyncIterator[None]:
    async with (
        open_channel(settings, role="gateway", to="registry") as registry,
        open_channel(settings, role="gateway", to="scheduler") as scheduler,
    ):
        backend = Backend(registry, scheduler, settings)
        runner = web.AppRunner(
            make_app(backend),
            access_log=None,
            shutdown_timeout=5,
            keepalive_timeout=stalls.IDLE_SECONDS,
            lingering_time=stalls.LINGER_SECONDS,
        )
        await runner.setup()
        try:
            listener = listen(settings.host, settings.port)
            stalls.drop_stalled_readers(listener)
            await web.SockSite(runner, listener).start()
            yield
        finally:
            await runner.cleanup()
