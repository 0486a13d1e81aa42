"""Every error, as RFC 9457 problem details."""

import errno
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from http import HTTPStatus

import grpc
from aiohttp import web
from pydantic import BaseModel

from arena_common.logs import log
from arena_gateway.models.submissions import Finding

MEDIA_TYPE = "application/problem+json"

_STATUSES = {
    grpc.StatusCode.INVALID_ARGUMENT: 400,
    grpc.StatusCode.UNAUTHENTICATED: 401,
    grpc.StatusCode.PERMISSION_DENIED: 403,
    grpc.StatusCode.NOT_FOUND: 404,
    grpc.StatusCode.ALREADY_EXISTS: 409,
    grpc.StatusCode.FAILED_PRECONDITION: 409,
    grpc.StatusCode.RESOURCE_EXHAUSTED: 429,
}
_OUTAGES = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED)


class ProblemDetails(BaseModel):
    title: str
    status: int
    detail: str
    findings: list[Finding] | None = None


class Problem(Exception):
    def __init__(
        self,
        status: int,
        detail: str,
        findings: Sequence[Finding] = (),
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(detail)
        self.details = ProblemDetails(
            title=HTTPStatus(status).phrase, status=status, detail=detail, findings=list(findings) or None
        )
        self.headers = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "5"}}.get(status, {})
        self.headers |= headers or {}

    def as_json(self) -> web.Response:
        body = self.details.model_dump_json(exclude_none=True).encode()
        return web.Response(
            body=body, status=self.details.status, content_type=MEDIA_TYPE, headers=self.headers
        )


@contextmanager
def ignoring(code: grpc.StatusCode) -> Iterator[None]:
    """`contextlib.suppress`, for one kind of a service's refusals."""
    try:
        yield
    except grpc.aio.AioRpcError as error:
        if error.code() != code:
            raise


def problem_of(error: Exception) -> Problem:
    if isinstance(error, Problem):
        return error
    if isinstance(error, web.HTTPMethodNotAllowed):
        allowed = ", ".join(sorted(error.allowed_methods))
        return Problem(405, f"This address takes {allowed}, not {error.method}.", headers={"Allow": allowed})
    # aiohttp looks for a static file under whatever name was asked for.
    too_long = isinstance(error, OSError) and error.errno == errno.ENAMETOOLONG
    if isinstance(error, web.HTTPNotFound) or too_long:
        return Problem(404, "There is nothing at this address; check how it is spelt.")
    if isinstance(error, web.HTTPException):
        return Problem(error.status, error.reason)
    if isinstance(error, grpc.aio.AioRpcError) and error.code() in _STATUSES:
        return Problem(_STATUSES[error.code()], error.details() or "")
    if isinstance(error, grpc.aio.AioRpcError) and error.code() in _OUTAGES:
        log.warning("outage", error=error.details())
        return Problem(503, "A part of the arena is down; try again in a moment.")
    log.error("request_failed", exc_info=error)
    return Problem(500, "The arena failed; staff can find the cause in its logs.")
