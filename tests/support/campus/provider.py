"""A real OpenID provider, `oidc-provider-mock`, as a process on loopback.

    async with oidc_provider(site_url) as provider:
        await provider.set_user("ada", email="ada@example.edu", email_verified=True)

A browser gets a page with the field `sub` and the buttons Authorize and Deny. `provider.answer` presses one
for a Surfer. It ignores PKCE, which the stand-in of `openid.py` checks.
"""

from contextlib import asynccontextmanager
from urllib.parse import quote

import aiohttp
from yarl import URL

from tests.support.campus.environments import call, running
from tests.support.machine.ports import free_ports


class Provider:
    def __init__(self, issuer, client_id, client_secret):
        self.issuer, self.client_id, self.client_secret = issuer, client_id, client_secret

    async def set_user(self, sub, **claims):
        await call("PUT", f"{self.issuer}/users/{quote(sub, safe='')}", claims)

    async def answer(self, authorize_url, sub, *, agree=True):
        """The path and query at the arena that the browser is sent back to."""
        assert authorize_url.startswith(f"{self.issuer}/")
        data = {"sub": sub} if agree else {"action": "deny"}
        async with aiohttp.request("POST", authorize_url, data=data, allow_redirects=False) as reply:
            assert reply.status == 302, await reply.text()
            return URL(reply.headers["Location"]).raw_path_qs


@asynccontextmanager
async def oidc_provider(tool_url=None, *, auth_method="client_secret_basic"):
    """Without `tool_url` no client is registered, and it accepts any secret and any redirect URI."""
    port = free_ports(1)
    arguments = ["-m", "oidc_provider_mock", "--host=127.0.0.1", f"--port={port}", "--require-nonce=true"]
    arguments.append(f"--require-registration={tool_url is not None}")
    discovery_url = f"http://localhost:{port}/.well-known/openid-configuration"
    async with running("oidc-provider", arguments, discovery_url) as discovery:
        client = {"client_id": "any-client", "client_secret": "any-secret"}
        if tool_url is not None:
            asked = {
                "redirect_uris": [f"{tool_url}/oidc/callback"],
                "token_endpoint_auth_method": auth_method,
            }
            client = await call("POST", discovery["registration_endpoint"], asked)
        yield Provider(discovery["issuer"], client["client_id"], client["client_secret"])
