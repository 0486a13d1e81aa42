"""A strict stand-in for an OpenID provider on loopback, which can imitate Google and Entra.

    async with openid_stand_in(Google, site_url) as google:
        google.new_user(email="ada@example.edu")
        reply = await google.sign_in(surfer)

It shows no page: the browser is sent straight back, signed in as `user`.
"""

import base64
import hashlib
import re
import secrets
import time
from contextlib import asynccontextmanager
from urllib.parse import unquote_plus

import aiohttp
from aiohttp import web
from aiohttp.test_utils import TestServer
from yarl import URL

from tests.support.campus.keys import Keys, without_nones

DISCOVERY = "/.well-known/openid-configuration"
SCOPE_OF = {"email": "email", "email_verified": "email", "name": "profile", "preferred_username": "profile"}


class OpenId:
    # The secret changes when it is form-encoded, which HTTP Basic requires of a client (RFC 6749, 2.3.1).
    client_id, client_secret = "stand-in-client", "stand-in+secret/5f0c"

    def __init__(self, tool_url=None):
        self.url, self.tool_url, self.keys, self.codes, self.tokens = None, tool_url, Keys(), {}, {}
        self.auth_methods = ["client_secret_basic", "client_secret_post"]  # None: not said, so only Basic
        self.only_in_userinfo = False  # the id_token says no more of the user than `sub`
        self.error = None  # such as "access_denied", which is sent back in place of a code
        self.signing_key, self.header = None, {}  # of the id_token
        # What to change in the id_token, in userinfo and in discovery. A value of None removes the member.
        self.token_overrides, self.userinfo_overrides, self.discovery_overrides = {}, {}, {}
        self.mishaps = {}  # maps a path to a handler that answers in its place
        self.new_user()

    @property
    def issuer(self):
        return self.url

    @property
    def token_issuer(self):
        return self.issuer

    def new_user(self, **claims):
        sub = secrets.token_hex(8)
        self.user = without_nones({"sub": sub, "name": "Ada Lovelace", **self.usual_claims(sub), **claims})
        return self.user

    def usual_claims(self, sub):
        return {"email": f"user-{sub}@example.edu", "email_verified": True}

    async def answer(self, authorize_url):
        """The path and query at the arena that the browser is sent back to."""
        assert authorize_url.startswith(f"{self.url}/authorize")
        async with aiohttp.request("GET", authorize_url, allow_redirects=False) as reply:
            assert reply.status == 302, await reply.text()
            return URL(reply.headers["Location"]).raw_path_qs

    async def sign_in(self, surfer, start="/oidc/start"):
        """The arena's reply to the callback."""
        return await surfer.get(await self.answer((await surfer.get(start)).headers["Location"]))

    def routes(self):
        return [
            web.get(DISCOVERY, self.discover),
            web.get("/authorize", self.authorize),
            web.post("/token", self.exchange),
            web.get("/userinfo", self.describe_user),
            web.get("/jwks", self.key_set),
        ]

    def published_issuer(self, request):
        return self.issuer

    async def discover(self, request):
        document = {
            "issuer": self.published_issuer(request),
            "authorization_endpoint": f"{self.url}/authorize",
            "token_endpoint": f"{self.url}/token",
            "userinfo_endpoint": f"{self.url}/userinfo",
            "jwks_uri": f"{self.url}/jwks",
            "response_types_supported": ["code"],
            "subject_types_supported": ["public"],
            "scopes_supported": ["openid", "email", "profile"],
            "id_token_signing_alg_values_supported": ["RS256"],
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": self.auth_methods,
        }
        return web.json_response(without_nones(document | self.discovery_overrides))

    async def key_set(self, request):
        return web.json_response(self.keys.key_set())

    async def authorize(self, request):
        asked = request.query
        redirect_uri = asked.get("redirect_uri", "")
        site = re.escape(self.tool_url) if self.tool_url else r"http://127\.0\.0\.1:\d+"
        checks = {
            "client_id": asked.get("client_id") == self.client_id,
            "redirect_uri": re.fullmatch(f"{site}/oidc/callback", redirect_uri),
            "response_type": asked.get("response_type") == "code",
            "scope": "openid" in asked.get("scope", "").split(),
            "state": asked.get("state"),
            "nonce": asked.get("nonce"),
            "code_challenge": asked.get("code_challenge"),
            "code_challenge_method": asked.get("code_challenge_method") == "S256",
        }
        if wrong := [name for name, passed in checks.items() if not passed]:
            raise web.HTTPBadRequest(text=f"Missing or wrong: {', '.join(wrong)}")
        answer = {"error": self.error}
        if not self.error:
            answer = {"code": secrets.token_urlsafe(16)}
            scopes = asked["scope"].split()
            user = {
                name: value for name, value in self.user.items() if SCOPE_OF.get(name, "openid") in scopes
            }
            self.codes[answer["code"]] = asked, user
        raise web.HTTPFound(URL(redirect_uri).with_query(**answer, state=asked["state"]))

    def _is_the_client(self, request, form):
        offered = {}
        if (header := request.headers.get("Authorization", "")).startswith("Basic "):
            pair = base64.b64decode(header.removeprefix("Basic ")).decode().split(":", 1)
            offered["client_secret_basic"] = tuple(map(unquote_plus, pair))
        if "client_secret" in form:
            offered["client_secret_post"] = form.get("client_id"), form["client_secret"]
        methods = self.auth_methods or ["client_secret_basic"]
        return any(offered == {method: (self.client_id, self.client_secret)} for method in methods)

    async def exchange(self, request):
        form = await request.post()
        if not self._is_the_client(request, form):
            return web.json_response({"error": "invalid_client"}, status=401)
        if form.get("grant_type") != "authorization_code":
            return web.json_response({"error": "unsupported_grant_type"}, status=400)
        asked, user = self.codes.pop(form.get("code"), (None, None))
        verifier = form.get("code_verifier", "")
        challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")
        if (
            asked is None
            or not re.fullmatch(r"[A-Za-z0-9._~-]{43,128}", verifier)
            or (challenge, form.get("redirect_uri")) != (asked["code_challenge"], asked["redirect_uri"])
        ):
            return web.json_response({"error": "invalid_grant"}, status=400)
        token, now = secrets.token_urlsafe(16), int(time.time())
        self.tokens[token] = user
        claims = {"iss": self.token_issuer, "aud": self.client_id, "iat": now, "exp": now + 3600}
        claims |= {"nonce": asked["nonce"], "sub": user["sub"]} | ({} if self.only_in_userinfo else user)
        id_token = self.keys.sign(claims | self.token_overrides, self.signing_key, self.header)
        return web.json_response(
            {"access_token": token, "token_type": "Bearer", "expires_in": 3600, "id_token": id_token}
        )

    async def describe_user(self, request):
        user = self.tokens.get(request.headers.get("Authorization", "").removeprefix("Bearer "))
        if user is None:
            raise web.HTTPUnauthorized(headers={"WWW-Authenticate": 'Bearer error="invalid_token"'})
        return web.json_response(without_nones(user | self.userinfo_overrides))


class Google(OpenId):
    """A personal account has no `hd`, even with a school's address: `new_user(hd=None)`."""

    omits_scheme = False

    @property
    def token_issuer(self):
        return self.issuer.removeprefix("http://") if self.omits_scheme else self.issuer

    def usual_claims(self, sub):
        return super().usual_claims(sub) | {"hd": "example.edu"}


class Entra(OpenId):
    """`issuer` is one tenant's. Discovery at `common_issuer` publishes a template that fits every tenant."""

    tenant = "0a1b2c3d-0000-4000-8000-00000000cafe"

    @property
    def issuer(self):
        return f"{self.url}/{self.tenant}/v2.0"

    @property
    def common_issuer(self):
        return f"{self.url}/common/v2.0"

    @property
    def token_issuer(self):
        return f"{self.url}/{self.user.get('tid', self.tenant)}/v2.0"

    def usual_claims(self, sub):
        address = f"user-{sub}@example.edu"
        return {"email": address, "preferred_username": address, "tid": self.tenant, "oid": f"object-{sub}"}

    def routes(self):
        return [web.get("/{tenant}/v2.0" + DISCOVERY, self.discover), *super().routes()[1:]]

    def published_issuer(self, request):
        tenant = request.match_info["tenant"]
        return f"{self.url}/{'{tenantid}' if tenant in ('common', 'organizations') else tenant}/v2.0"


@asynccontextmanager
async def openid_stand_in(flavour=OpenId, tool_url=None):
    """Without `tool_url`, the callback may be on any port of 127.0.0.1."""
    provider = flavour(tool_url)

    @web.middleware
    async def with_mishaps(request, handler):
        return await provider.mishaps.get(request.path, handler)(request)

    app = web.Application(middlewares=[with_mishaps])
    app.add_routes(provider.routes())
    async with TestServer(app, host="127.0.0.1") as server:
        provider.url = f"http://localhost:{server.port}"
        yield provider
