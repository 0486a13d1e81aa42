"""Asks the campus's OpenID provider who someone is: the code flow, with PKCE."""

from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import quote_plus

import aiohttp
from aiohttp import web
from pydantic import BaseModel, Field, TypeAdapter
from yarl import URL

from arena_common.errors import ArenaError
from arena_common.lms.addresses import is_safe
from arena_common.logs import log
from arena_common.settings import Settings
from arena_gateway.providers import id_tokens
from arena_gateway.providers.id_tokens import TELL_STAFF, text_of
from arena_gateway.providers.trips import Trip, calling
from arena_gateway.web.problems import Problem
from arena_proto.v1.people_pb2 import RosterStudent
from arena_proto.v1.sign_in_pb2 import CampusSignIn, CampusUser

CALLBACK = "/oidc/callback"
GOOGLE = "https://accounts.google.com"
NAME = "Your campus's sign-in"
REQUIRED = ("oidc_issuer", "oidc_client_id", "oidc_client_secret")

_REFUSALS = {
    "access_denied": (
        403,
        "You cancelled, or your campus does not let you use the arena; nothing has changed.",
    ),
    "invalid_grant": (400, "Your campus's answer has expired or has been used; try again."),
    "invalid_client": (502, f"Your campus refuses this arena's client id or secret; {TELL_STAFF}"),
}


class _Discovery(BaseModel):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    userinfo_endpoint: str | None = None
    token_endpoint_auth_methods_supported: list[str] = ["client_secret_basic"]


class _Grant(BaseModel):
    id_token: str = ""
    access_token: str = Field(default="", pattern=r"^[!-~]*$")
    error: str = "no_token"


@dataclass(frozen=True)
class OpenIdProvider:
    issuer: str
    client_id: str
    client_secret: str
    roster_claim: str | None
    redirect_uri: str

    @classmethod
    def of(cls, settings: Settings) -> Self | None:
        missing = [name for name in REQUIRED if not getattr(settings, name)]
        if len(missing) == len(REQUIRED):
            return None
        if missing:
            raise ArenaError(
                f"OpenID sign-in is half set up: {missing[0]} is missing. "
                f"Set all of {', '.join(REQUIRED)}, or none."
            )
        issuer, client_id, secret = (getattr(settings, name) for name in REQUIRED)
        if not is_safe(issuer):
            raise ArenaError("The setting oidc_issuer must start with https://.")
        if settings.oidc_roster_claim == "email":
            raise ArenaError("An email address counts only if it is verified; remove oidc_roster_claim.")
        issuer = issuer.removesuffix("/.well-known/openid-configuration").rstrip("/")
        return cls(issuer, client_id, secret, settings.oidc_roster_claim, settings.site_url + CALLBACK)

    async def authorize_url(self, trip: Trip) -> str:
        async with calling("oidc", NAME) as client:
            found = await self._discover(client)
        query = {"response_type": "code", "scope": "openid email profile", "nonce": trip.nonce}
        query |= {"client_id": self.client_id, "redirect_uri": self.redirect_uri}
        return str(URL(found.authorization_endpoint).update_query(query | trip.with_pkce))

    async def sign_in(self, code: str, trip: Trip) -> CampusSignIn:
        """The tokens go no further than this."""
        async with calling("oidc", NAME) as client:
            found = await self._discover(client)
            grant = await self._exchange(client, found, code, trip)
            issuers = [found.issuer, found.issuer.partition("://")[2]]  # Google may leave the scheme out
            claims = await id_tokens.verified(
                client, grant.id_token, found.jwks_uri, issuers, self.client_id, trip.nonce
            )
            # A provider may put these only in its userinfo.
            if found.userinfo_endpoint and not {"email", self.roster_claim or "email"} <= claims.keys():
                claims = await _with_userinfo(client, found.userinfo_endpoint, grant, claims)
        user = CampusUser(
            way="oidc",
            issuer=found.issuer,
            subject=claims["sub"],
            vouched=vouched_claims(claims, found.issuer, self.roster_claim),
            details=RosterStudent(name=text_of(claims.get("name")), email=text_of(claims.get("email"))),
        )
        return CampusSignIn(user=user, nonce=trip.nonce, expires_at=id_tokens.accepted_until(claims))

    async def _discover(self, client: aiohttp.ClientSession) -> _Discovery:
        async with client.get(f"{self.issuer}/.well-known/openid-configuration") as reply:
            found = _Discovery.model_validate_json(await reply.read())
        urls = (found.authorization_endpoint, found.token_endpoint, found.jwks_uri, found.userinfo_endpoint)
        if found.issuer.rstrip("/") != self.issuer:
            cause = f"the provider calls itself {found.issuer[:200]}"
            fix = "your own tenant's address, with its id" if "{" in found.issuer else "that"
            raise Problem(502, f"The arena's oidc_issuer is wrong: {cause}. Staff must set it to {fix}.")
        if not all(map(is_safe, filter(None, urls))):
            raise Problem(502, f"The provider gives an address that is not https; {TELL_STAFF}")
        return found

    async def _exchange(
        self, client: aiohttp.ClientSession, found: _Discovery, code: str, trip: Trip
    ) -> _Grant:
        form = {"grant_type": "authorization_code", "code": code, "code_verifier": trip.verifier}
        form["redirect_uri"], headers = self.redirect_uri, {"Accept": "application/json"}
        if "client_secret_basic" in found.token_endpoint_auth_methods_supported:
            pair = quote_plus(self.client_id), quote_plus(self.client_secret)
            headers["Authorization"] = aiohttp.encode_basic_auth(*pair)
        else:
            form |= {"client_id": self.client_id, "client_secret": self.client_secret}
        async with client.post(
            found.token_endpoint, data=form, headers=headers, allow_redirects=False, raise_for_status=False
        ) as reply:
            grant = _Grant.model_validate_json(await reply.read())
        if not grant.id_token:
            raise refusal(grant.error)
        return grant


def vouched_claims(claims: dict[str, Any], issuer: str, roster_claim: str | None) -> list[str]:
    vouched, email = [], text_of(claims.get("email"))
    # Anyone can make a Google account with a campus address. Only the campus's own accounts have `hd`.
    if email and claims.get("email_verified") in (True, "true") and (issuer != GOOGLE or claims.get("hd")):
        vouched.append(f"email:{email}")
    if roster_claim and (value := text_of(claims.get(roster_claim))):
        vouched += [f"{field}:{value}" for field in ("student_id", "username", "email")]
    return vouched


async def _with_userinfo(
    client: aiohttp.ClientSession, url: str, grant: _Grant, claims: dict[str, Any]
) -> dict[str, Any]:
    headers = {"Authorization": f"Bearer {grant.access_token}"}
    async with client.get(url, headers=headers, allow_redirects=False) as reply:
        more = TypeAdapter(dict[str, Any]).validate_json(await reply.read())
    if more.get("sub") != claims["sub"]:
        raise Problem(502, f"Your campus's two answers name different people; {TELL_STAFF}")
    # An address and the word that it is verified must come from the same answer.
    if "email" in claims:
        more.pop("email_verified", None)
    else:
        claims.pop("email_verified", None)
    return more | claims


def refusal(error: str) -> Problem:
    """In our own words: the provider's come through the address bar, where anyone can write."""
    log.warning("oidc_refused", error=error[:60])
    return Problem(
        *_REFUSALS.get(error, (400, f"Your campus did not sign you in. Try again, or {TELL_STAFF}"))
    )


OIDC: web.AppKey[OpenIdProvider | None] = web.AppKey("oidc")
