"""The tool's key. It is made when first needed, and its private half never leaves the registry."""

import asyncio
import json
import secrets
import time
from functools import lru_cache

from joserfc import jwt
from joserfc.jwk import RSAKey

from arena_common.database import Pool
from arena_proto.v1.lti_pb2 import LtiPlatform
from arena_registry.lti.setup import sql

ASSERTION_SECONDS = 240


async def key_set(pool: Pool) -> str:
    return json.dumps({"keys": [(await _key(pool)).as_dict(private=False)]})


async def assertion(pool: Pool, platform: LtiPlatform) -> str:
    key, now = await _key(pool), int(time.time())
    claims = {
        "iss": platform.client_id,
        "sub": platform.client_id,
        "aud": platform.token_url,
        "iat": now - 5,  # the LMS's clock may be behind
        "exp": now + ASSERTION_SECONDS,
        "jti": secrets.token_hex(16),
    }
    return jwt.encode({"alg": "RS256", "kid": key.kid}, claims, key)


async def _key(pool: Pool) -> RSAKey:
    if (stored := await sql.private_key(pool)) is None:
        made = await asyncio.to_thread(
            RSAKey.generate_key, 2048, {"alg": "RS256", "use": "sig"}, auto_kid=True
        )
        stored = await sql.keep_first_key(pool, private_key=json.dumps(made.as_dict(private=True)))
    return await asyncio.to_thread(_imported, stored)


@lru_cache(maxsize=1)
def _imported(stored: str) -> RSAKey:
    """Importing tests the key's primes, which takes far longer than signing."""
    return RSAKey.import_key(json.loads(stored))
