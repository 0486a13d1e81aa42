"""A browser's trip to a provider and back, and the gateway's own calls to that provider."""

import asyncio
import base64
import hashlib
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiohttp
from pydantic import BaseModel, Field, ValidationError

from arena_common.lms.client import USER_AGENT
from arena_common.logs import log
from arena_gateway.web.problems import Problem

PATIENCE_SECONDS = 10


class Trip(BaseModel):
    """Only the browser has it, in a cookie."""

    state: str = Field(default_factory=secrets.token_urlsafe)
    verifier: str = Field(default_factory=secrets.token_urlsafe)
    nonce: str = Field(default_factory=secrets.token_urlsafe)
    wanted: str = ""
    linking: str = ""  # the handle of the account that the provider's user is to be linked to

    @property
    def with_pkce(self) -> dict[str, str]:
        """Its part of the query that sends the browser off."""
        challenge = base64.urlsafe_b64encode(hashlib.sha256(self.verifier.encode()).digest()).rstrip(b"=")
        return {"state": self.state, "code_challenge": challenge.decode(), "code_challenge_method": "S256"}


@asynccontextmanager
async def calling(
    way: str, name: str, patience_seconds: float = PATIENCE_SECONDS
) -> AsyncIterator[aiohttp.ClientSession]:
    """An outage, or an answer that doesn't fit its model, becomes a page that names the provider."""
    try:
        async with (
            asyncio.timeout(patience_seconds),
            aiohttp.ClientSession(headers={"User-Agent": USER_AGENT}, raise_for_status=True) as client,
        ):
            yield client
    except (TimeoutError, aiohttp.ClientError, ValidationError) as error:
        # Never the error's words, which may quote a token.
        log.warning(f"{way}_failed", error=type(error).__name__, status=getattr(error, "status", None))
        raise Problem(
            503, f"{name} is down or slow, or gave no clear answer; try again in a moment."
        ) from None
