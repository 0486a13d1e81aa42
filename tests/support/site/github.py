"""A stand-in for GitHub's OAuth on loopback, with its habits.

    async with github_stand_in() as github, arena_up(path, **github.variables) as arena:
        github.user = {"id": 7, "login": "octocat"}

A browser gets a page with the buttons Authorize and Cancel. `github.answer` presses one for a Surfer.
"""

import asyncio
import base64
import hashlib
import itertools
import secrets
from contextlib import asynccontextmanager
from urllib.parse import urlencode

import aiohttp
from aiohttp import web
from aiohttp.test_utils import TestServer
from yarl import URL

CLIENT_ID, CLIENT_SECRET = "stand-in-client", "stand-in-secret-5f0c"
AUTHORIZE, TOKEN, USER = "/login/oauth/authorize", "/login/oauth/access_token", "/user"
CONSENT = """<!doctype html><title>GitHub stand-in</title><link rel="icon" href="data:,">
<form method="post"><button name="agree" value="yes">Authorize</button><button>Cancel</button></form>"""

_ids = itertools.count(2**32)  # past what 32 bits hold


class GitHub:
    """`user` is who is signed in there. `mishaps` maps a path to a handler that answers in its place."""

    def __init__(self):
        self.url, self.mishaps, self.codes, self.tokens = None, {}, {}, {}
        self.new_user()

    def new_user(self, login=None):
        number = next(_ids)
        self.user = {"id": number, "login": login or f"octo-{number}"}
        return self.user

    @property
    def settings(self):
        return {
            "github_client_id": CLIENT_ID,
            "github_client_secret": CLIENT_SECRET,
            "github_authorize_url": self.url + AUTHORIZE,
            "github_token_url": self.url + TOKEN,
            "github_user_url": self.url + USER,
        }

    @property
    def variables(self):
        return {f"ARENA_{name.upper()}": value for name, value in self.settings.items()}

    async def answer(self, authorize_url, *, agree=True):
        """The path and query at the arena that the browser is sent back to."""
        assert authorize_url.startswith(self.url + AUTHORIZE)
        data = {"agree": "yes"} if agree else {}
        async with aiohttp.request("POST", authorize_url, data=data, allow_redirects=False) as reply:
            return URL(reply.headers["Location"]).raw_path_qs

    async def sign_in(self, surfer, start="/github/sign-in", *, agree=True):
        """The arena's reply to the callback."""
        return await surfer.get(await self.answer((await surfer.get(start)).headers["Location"], agree=agree))

    async def authorize(self, request):
        asked = request.query
        if asked.get("client_id") != CLIENT_ID:
            raise web.HTTPNotFound
        if "code_challenge" in asked and asked.get("code_challenge_method") != "S256":
            raise web.HTTPBadRequest(text="code_challenge_method must be S256")
        if request.method == "GET":
            return web.Response(text=CONSENT, content_type="text/html")
        answer = {
            "error": "access_denied",
            "error_description": "The user has denied your application access.",
        }
        if (await request.post()).get("agree"):
            answer = {"code": secrets.token_hex(10)}
            self.codes[answer["code"]] = asked, dict(self.user)
        raise web.HTTPFound(URL(asked["redirect_uri"]).with_query(**answer, state=asked.get("state", "")))

    async def exchange(self, request):
        """Even an error is 200 OK, and the reply is a form unless JSON is asked for."""
        answer = self._grant(await request.post())
        if request.headers.get("Accept") == "application/json":
            return web.json_response(answer)
        return web.Response(text=urlencode(answer), content_type="application/x-www-form-urlencoded")

    def _grant(self, form):
        if (form.get("client_id"), form.get("client_secret")) != (CLIENT_ID, CLIENT_SECRET):
            return {"error": "incorrect_client_credentials"}
        asked, user = self.codes.pop(form.get("code"), (None, None))
        digest = hashlib.sha256(form.get("code_verifier", "").encode()).digest()
        challenge = base64.urlsafe_b64encode(digest).decode().rstrip("=")
        if asked is None or asked.get("code_challenge", challenge) != challenge:
            return {"error": "bad_verification_code"}
        if form.get("redirect_uri", asked["redirect_uri"]) != asked["redirect_uri"]:
            return {"error": "redirect_uri_mismatch"}
        token = f"gho_{secrets.token_hex(18)}"
        self.tokens[token] = user
        return {"access_token": token, "token_type": "bearer", "scope": asked.get("scope", "")}

    async def describe_user(self, request):
        user = self.tokens.get(request.headers.get("Authorization", "").removeprefix("Bearer "))
        if user is None:
            return web.json_response({"message": "Bad credentials"}, status=401)
        return web.json_response({**user, "type": "User", "name": None, "email": None})


def answering(status=200, **options):
    async def mishap(request):
        return web.Response(status=status, **options)

    return mishap


async def hanging_up(request):
    request.transport.abort()
    return web.Response()


async def never_answering(request):
    await asyncio.Event().wait()


@asynccontextmanager
async def github_stand_in():
    github = GitHub()

    @web.middleware
    async def with_mishaps(request, handler):
        return await github.mishaps.get(request.path, handler)(request)

    app = web.Application(middlewares=[with_mishaps])
    app.add_routes(
        [
            web.get(AUTHORIZE, github.authorize),
            web.post(AUTHORIZE, github.authorize),
            web.post(TOKEN, github.exchange),
            web.get(USER, github.describe_user),
        ]
    )
    async with TestServer(app, host="127.0.0.1") as server:
        github.url = f"http://127.0.0.1:{server.port}"
        yield github
