"""Checks an OpenID id_token. An LTI launch is one too."""

from collections.abc import Sequence
from typing import Any

import aiohttp
from google.protobuf.timestamp_pb2 import Timestamp
from joserfc import errors, jws, jwt
from joserfc.jwk import KeySet
from pydantic import BaseModel

from arena_common.logs import log
from arena_gateway.web.problems import Problem

ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "ES256", "ES384"]
LEEWAY_SECONDS = 60
AGAIN = "start again from your course or the sign-in page."
TELL_STAFF = "tell the course staff."

_REFUSALS = {
    "exp": f"This sign-in has expired; {AGAIN} If it happens again, the arena's clock may be wrong.",
    "iat": f"This sign-in is dated in the future, so a clock is wrong; {TELL_STAFF}",
    "nonce": f"This sign-in was begun elsewhere, or has been used already; {AGAIN}",
    "iss": f"This sign-in comes from a site that the arena is not registered with; {TELL_STAFF}",
    "aud": f"This sign-in is meant for another application than this arena; {TELL_STAFF}",
    "sub": "This sign-in does not say who you are; sign in at your campus first, and try again.",
    "signature": f"This sign-in is not signed with a key of your campus, so it is refused; {AGAIN}",
}


class _Keys(BaseModel):
    keys: list[dict[str, Any]]


async def verified(
    client: aiohttp.ClientSession,
    token: str,
    jwks_url: str,
    issuers: Sequence[str],
    client_id: str,
    nonce: str,
) -> dict[str, Any]:
    """Its claims. The keys are fetched each time, so a new one works at once and a withdrawn one doesn't."""
    async with client.get(jwks_url) as reply:
        keys = _Keys.model_validate_json(await reply.read()).keys
    registry = jws.JWSRegistry(algorithms=ALGORITHMS, strict_check_header=False)
    try:
        signing = KeySet.import_key_set({"keys": [key for key in keys if key.get("use", "sig") == "sig"]})
        claims = jwt.decode(token, signing, registry=registry).claims
    except (errors.JoseError, ValueError, KeyError, TypeError):
        raise _refusal("signature") from None
    expected = jwt.JWTClaimsRegistry(
        leeway=LEEWAY_SECONDS,
        iss={"essential": True, "values": list(issuers)},
        aud={"essential": True, "value": client_id},
        nonce={"essential": True, "value": nonce},
        sub={"essential": True},
        exp={"essential": True},
    )
    try:
        expected.validate(claims)
    except errors.ClaimError as error:
        raise _refusal(error.claim) from None
    if claims.get("azp", client_id) != client_id:
        raise _refusal("aud")
    if not (isinstance(claims["sub"], str) and len(claims["sub"]) <= 255 and claims["sub"].isprintable()):
        raise _refusal("sub")
    return claims


def accepted_until(claims: dict[str, Any]) -> Timestamp:
    return Timestamp(seconds=int(min(claims["exp"], 2**33)) + 2 * LEEWAY_SECONDS)


def text_of(value: object) -> str:
    """A claim as a cell of the roster. Empty unless it is text or a whole number."""
    text = str(value) if type(value) in (str, int) else ""
    return "".join(filter(str.isprintable, text)).strip()[:255]


def _refusal(what: str) -> Problem:
    log.warning("id_token_refused", error=what)
    return Problem(403, _REFUSALS.get(what, f"This sign-in has no valid {what[:20]}; {TELL_STAFF}"))
