"""Asks GitHub who someone is: OAuth's code flow, with PKCE and no scopes."""

from dataclasses import dataclass
from typing import Self
from urllib.parse import urlencode

import aiohttp
from aiohttp import web
from pydantic import BaseModel, Field

from arena_common.errors import ArenaError
from arena_common.logs import log
from arena_common.settings import Settings
from arena_gateway.providers.trips import PATIENCE_SECONDS, Trip, calling
from arena_gateway.web.problems import Problem
from arena_proto.v1.sign_in_pb2 import GitHubUser

CALLBACK = "/github/callback"

_TELL_STAFF = "tell the course staff, who can also give you a sign-in link."
_REFUSALS = {
    "access_denied": (
        403,
        "You cancelled at GitHub, so nothing has changed. Try again, and choose Authorize.",
    ),
    "bad_verification_code": (400, "GitHub's answer has expired or has been used; try again."),
    "unverified_user_email": (403, "GitHub wants you to verify your email address there; then try again."),
    "incorrect_client_credentials": (502, f"GitHub refuses this arena's client id or secret; {_TELL_STAFF}"),
    "redirect_uri_mismatch": (502, f"This arena's GitHub app has the wrong callback URL; {_TELL_STAFF}"),
    "application_suspended": (502, f"GitHub has suspended this arena's app; {_TELL_STAFF}"),
}


class _Grant(BaseModel):
    access_token: str = Field(default="", pattern=r"^[!-~]*$")
    error: str = "no_token"


class _User(BaseModel):
    id: int = Field(strict=True, gt=0, lt=2**63)
    login: str = Field(pattern=r"^[!-~]{1,100}$")


@dataclass(frozen=True)
class GitHubApp:
    settings: Settings
    patience_seconds: float = PATIENCE_SECONDS

    @classmethod
    def of(cls, settings: Settings) -> Self | None:
        if bool(settings.github_client_id) != bool(settings.github_client_secret):
            missing = "github_client_secret" if settings.github_client_id else "github_client_id"
            raise ArenaError(
                f"GitHub sign-in is half set up: {missing} is missing. "
                "Set both the client id and the secret, or neither."
            )
        return cls(settings) if settings.github_client_id else None

    def authorize_url(self, trip: Trip) -> str:
        return f"{self.settings.github_authorize_url}?{urlencode(self._identity | trip.with_pkce)}"

    async def user(self, code: str, verifier: str) -> GitHubUser:
        async with calling("github", "GitHub", self.patience_seconds) as client:
            return await self._ask(client, code, verifier)

    @property
    def _identity(self) -> dict[str, str | None]:
        return {
            "client_id": self.settings.github_client_id,
            "redirect_uri": self.settings.site_url + CALLBACK,
        }

    async def _ask(self, client: aiohttp.ClientSession, code: str, verifier: str) -> GitHubUser:
        """The access token goes no further than this."""
        proof = {"client_secret": self.settings.github_client_secret, "code": code, "code_verifier": verifier}
        async with client.post(
            self.settings.github_token_url,
            data=self._identity | proof,
            headers={"Accept": "application/json"},
            allow_redirects=False,
        ) as reply:
            grant = _Grant.model_validate_json(await reply.read())
        if not grant.access_token:  # GitHub's refusals come as 200 OK
            raise refusal(grant.error)
        async with client.get(
            self.settings.github_user_url,
            headers={
                "Accept": "application/vnd.github+json",
                "Authorization": f"Bearer {grant.access_token}",
            },
            allow_redirects=False,
        ) as reply:
            user = _User.model_validate_json(await reply.read())
        return GitHubUser(id=user.id, login=user.login)


def refusal(error: str) -> Problem:
    """In our own words: GitHub's come through the address bar, where anyone can write."""
    log.warning("github_refused", error=error[:60])
    return Problem(*_REFUSALS.get(error, (400, f"GitHub did not sign you in. Try again, or {_TELL_STAFF}")))


GITHUB: web.AppKey[GitHubApp | None] = web.AppKey("github")
