"""Calls the LMS one request at a time, since Canvas penalises more. It waits when it is told to."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import aiohttp
from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from yarl import URL

from arena_common.errors import ArenaError
from arena_common.lms.addresses import is_safe
from arena_common.net.stubs import RegistryStubs
from arena_proto.v1.lti_pb2 import LtiSetup
from arena_proto.v1.registry_pb2 import StaffRequest

Read = TypeVar("Read")

PATIENCE_SECONDS = 20
THROTTLED_WAITS = (1, 2, 4, 8, 15, 30)
MAX_PAGES = 1000
USER_AGENT = "Othello-Arena"  # Canvas refuses a request that names none


class Outage(ArenaError):
    """The LMS gave no answer, so what was asked may or may not have been done."""


class _Grant(BaseModel):
    access_token: str = Field(pattern=r"^[!-~]+$")
    scope: str | None = None


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes
    retry_after: str = ""
    next_page: URL | None = None

    @property
    def is_throttled(self) -> bool:
        return self.status == 429 or (self.status == 403 and b"rate limit" in self.body.lower())

    @property
    def is_unauthorized(self) -> bool:
        return self.status in (401, 403) and not self.is_throttled

    @property
    def reason(self) -> str:
        words = "".join(filter(str.isprintable, " ".join(self.body.decode(errors="replace").split())))
        return f"status {self.status}" + (f", {words[:200]}" if words and words[0] != "<" else "")

    def read(self, kind: type[Read], what: str) -> Read:
        if self.status >= 300:
            raise ArenaError(
                f"The LMS refused to give {what} ({self.reason}); "
                "check that the tool is still installed in the course, with that service on."
            )
        try:
            return TypeAdapter(kind).validate_json(self.body)
        except ValidationError:
            raise ArenaError(f"The LMS's answer with {what} is not what LTI describes; try again.") from None


async def connected_course(registry: RegistryStubs, actor: str) -> LtiSetup:
    setup = await registry.lti.GetLtiSetup(StaffRequest(actor=actor))
    if not setup.HasField("course"):
        raise ArenaError("No course is connected; `arena admin lti show` says what to do next.")
    return setup


class Lms:
    def __init__(
        self,
        http: aiohttp.ClientSession,
        registry: RegistryStubs,
        actor: str,
        url: str,
        scopes: Sequence[str],
    ) -> None:
        self._http, self._registry, self._actor = http, registry, actor
        self._token_url, self._scopes, self._token = url, scopes, ""

    async def pages(self, address: str, media_type: str) -> AsyncIterator[Reply]:
        url: URL | None = URL(address, encoded=True)
        for _ in range(MAX_PAGES):
            assert url
            yield (reply := await self._call("GET", url, {"Accept": media_type}))
            if reply.next_page is None:
                return
            if reply.next_page.origin() != url.origin():
                raise ArenaError(
                    f"The LMS's next page is at another site, {reply.next_page.host}; not followed."
                )
            url = reply.next_page
        raise ArenaError(f"The LMS's list has over {MAX_PAGES} pages, or goes round in a circle.")

    async def post(self, url: URL, media_type: str, content: object) -> Reply:
        return await self._call("POST", url, {"Content-Type": media_type}, json.dumps(content))

    async def _call(self, method: str, url: URL, headers: dict[str, str], body: str | None = None) -> Reply:
        async def attempt() -> Reply:
            self._token = self._token or await self._new_token()
            authorized = headers | {"Authorization": f"Bearer {self._token}"}
            return await self._request(method, url, headers=authorized, data=body)

        reply = await _unthrottled(attempt)
        if reply.is_unauthorized:  # the token may have lapsed
            self._token = ""
            reply = await _unthrottled(attempt)
        return reply

    async def _new_token(self) -> str:
        async def attempt() -> Reply:
            assertion = await self._registry.lti.SignAssertion(StaffRequest(actor=self._actor))
            form = {
                "grant_type": "client_credentials",
                "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
                "client_assertion": assertion.jwt,
                "scope": " ".join(self._scopes),
            }
            return await self._request("POST", URL(self._token_url), data=form)

        reply = await _unthrottled(attempt)
        if reply.status >= 300:
            raise ArenaError(
                f"The LMS gave the arena no access ({reply.reason}); check the client id and the access "
                "token URL, and that the LMS can reach the arena's /lti/jwks."
            )
        grant = reply.read(_Grant, "an access token")
        # Moodle leaves out what is switched off, and reports no error.
        if grant.scope is not None and self._scopes[0] not in grant.scope.split():
            raise ArenaError(
                f"The LMS does not let the arena use {self._scopes[0].rpartition('/')[2]}; "
                "switch that service on in the tool's settings there."
            )
        return grant.access_token

    async def _request(self, method: str, url: URL, **options: Any) -> Reply:
        if not is_safe(str(url)):
            raise ArenaError(f"The LMS gave an address that is not https, at {url.host}; it was not called.")
        try:
            async with self._http.request(method, url, allow_redirects=False, **options) as response:
                following = response.links.get("next")
                reply = Reply(
                    response.status,
                    await response.read(),
                    response.headers.get("Retry-After", ""),
                    URL(following["url"]) if following else None,
                )
        except (TimeoutError, aiohttp.ClientError) as error:
            raise Outage(f"{url.host} can't be reached ({type(error).__name__}); try again later.") from None
        if reply.status in (502, 503, 504):
            raise Outage(f"{url.host} is down (status {reply.status}); try again later.")
        return reply


@asynccontextmanager
async def open_lms(
    registry: RegistryStubs, actor: str, setup: LtiSetup, scopes: Sequence[str]
) -> AsyncIterator[Lms]:
    """The first of `scopes` is one that the caller can't do without."""
    timeout = aiohttp.ClientTimeout(total=PATIENCE_SECONDS)
    async with aiohttp.ClientSession(timeout=timeout, headers={"User-Agent": USER_AGENT}) as http:
        yield Lms(http, registry, actor, setup.platform.token_url, scopes)


async def _unthrottled(attempt: Callable[[], Awaitable[Reply]]) -> Reply:
    for seconds in THROTTLED_WAITS:
        reply = await attempt()
        if not reply.is_throttled:
            return reply
        asked = int(reply.retry_after) if reply.retry_after.isdecimal() else seconds
        await asyncio.sleep(min(asked, max(THROTTLED_WAITS)))
    raise ArenaError("The LMS keeps asking the arena to slow down; try again later.")
