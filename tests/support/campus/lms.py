"""A strict stand-in for an LTI 1.3 platform on loopback, with one course.

    async with lms_stand_in(Canvas, site_url) as canvas:
        ada = canvas.add("student", name="Ada Lovelace")
        await page.goto(canvas.launch_url(ada))

This file has people and launches, and `lms_services.py` what a tool calls afterwards.
`canvas.py` and `moodle.py` have the two platforms' habits.
"""

import itertools
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass

from aiohttp import web
from aiohttp.test_utils import TestServer
from yarl import URL

from tests.support.campus.keys import Keys
from tests.support.campus.lms_pages import FRAME, page, posting_page
from tests.support.campus.lms_registration import TOOL_CONFIGURATION, Registration
from tests.support.campus.lms_services import SCOPES, Services

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
AGS_CLAIM = "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
NRPS_CLAIM = "https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice"
VOCABULARY = "http://purl.imsglobal.org/vocab/lis/v2/"
SHORT_NAMES = {"ags": AGS_CLAIM, "nrps": NRPS_CLAIM} | {
    name: CLAIM + name
    for name in (
        *("message_type", "version", "deployment_id", "target_link_uri", "resource_link", "roles"),
        *("context", "tool_platform", "launch_presentation", "lis", "custom", "ext"),
    )
}

_numbers = itertools.count(101)


@dataclass
class Person:
    """`role` is a key of the platform's `ROLES`. Any `status` but "Active" is out of the course."""

    user_id: str
    name: str
    email: str | None
    sis_id: str | None
    login: str
    canvas_id: int
    role: str
    status: str = "Active"
    teaches_elsewhere: bool = False

    @property
    def names(self):
        given, _, family = self.name.partition(" ")
        return {"name": self.name, "given_name": given, "family_name": family}


class Lms(Registration, Services):
    """The tool is installed by hand at `tool_url`, with every scope. A dynamic registration replaces that."""

    def __init__(self, tool_url=None):
        super().__init__()
        self.url, self.tool_url, self.keys, self.people = None, tool_url, Keys(), []
        self.privacy = "public"  # or name_only, email_only, anonymous
        self.custom, self.scopes, self.hints = {}, list(SCOPES.values()), {}

    @property
    def values(self):
        urls = {f"{name}_url": self.url + self.PATHS[name] for name in ("authorize", "token", "jwks")}
        return {"issuer": self.url, "client_id": self.client_id, "deployment_id": self.deployment_id, **urls}

    @property
    def tool(self):
        return self.registration or {
            "initiate_login_uri": f"{self.tool_url}/lti/login",
            "redirect_uris": [f"{self.tool_url}/lti/launch"],
            "jwks_uri": f"{self.tool_url}/lti/jwks",
            TOOL_CONFIGURATION: {"target_link_uri": f"{self.tool_url}/lti/launch"},
        }

    @property
    def shares_names(self):
        return self.privacy in ("public", "name_only")

    @property
    def shares_emails(self):
        return self.privacy in ("public", "email_only")

    def add(self, role="student", **fields):
        assert role in self.ROLES, f"the roles are {list(self.ROLES)}"
        number = next(_numbers)
        login = fields.get("login", f"user{number}")
        usual = {"user_id": self.new_user_id(number), "canvas_id": number, "sis_id": f"S{number:07}"}
        usual |= {"name": f"Person {number}", "login": login, "email": f"{login}@example.edu"}
        if role == "test_student":
            usual |= {"name": "Test Student", "email": None, "sis_id": None}
        self.people.append(Person(role=role, **usual | fields))
        return self.people[-1]

    def personal_claims(self, person):
        email = {"email": person.email} if self.shares_emails and person.email else {}
        return (person.names if self.shares_names else {}) | email

    def custom_claim(self, person):
        """A variable that the platform doesn't know is sent as it was written."""
        variables = self.variables(person)
        return {name: variables.get(value, value) for name, value in self.custom.items()}

    def claims(self, person, nonce, **overrides):
        """LTI's claims go by their short names, such as `context`. An override of None removes the claim."""
        now = int(time.time())
        ags_scopes = [scope for scope in self.scopes if "lti-ags" in scope]
        nrps = {"context_memberships_url": self.members_url, "service_versions": ["2.0"]}
        claims = {
            "iss": self.url,
            "aud": self.client_id,
            "sub": person.user_id,
            "nonce": nonce,
            "iat": now,
            "exp": now + self.LAUNCH_SECONDS,
            "message_type": "LtiResourceLinkRequest",
            "version": "1.3.0",
            "deployment_id": self.deployment_id,
            "target_link_uri": self.tool[TOOL_CONFIGURATION]["target_link_uri"],
            "resource_link": {"id": self.resource_link_id, "title": "Othello Arena"},
            "launch_presentation": {"document_target": "iframe", "locale": "en"},
            "custom": self.custom_claim(person),
            "ags": {"scope": ags_scopes, "lineitems": self.line_items_url} if ags_scopes else None,
            "nrps": nrps if SCOPES["members"] in self.scopes else None,
        }
        claims |= self.personal_claims(person) | self.own_claims(person) | overrides
        return {SHORT_NAMES.get(name, name): value for name, value in claims.items()}

    def id_token(self, person, nonce, *, key=None, header=None, **overrides):
        return self.keys.sign(self.claims(person, nonce, **overrides), key, header)

    def login_parameters(self, person, **overrides):
        """What the browser posts to the tool. The authorize endpoint passes `overrides` to `id_token`."""
        hint = self.new_message_hint()
        self.hints[hint] = person, overrides
        return {
            "iss": self.url,
            "client_id": self.client_id,
            "lti_deployment_id": self.deployment_id,
            "target_link_uri": self.tool[TOOL_CONFIGURATION]["target_link_uri"],
            "login_hint": self.login_hint(person),
            "lti_message_hint": hint,
        }

    def launch_url(self, person, *, framed=True):
        """The course page with the tool in an iframe, or else a page that launches it in the whole window."""
        return f"{self.url}/{'course' if framed else 'start'}/{self.people.index(person)}"

    def answer(self, authorize_url):
        """The form that the browser would post to the tool, for tests that have no browser."""
        assert str(authorize_url).startswith(self.values["authorize_url"])
        return self._authorize(URL(authorize_url).query)

    def _authorize(self, asked):
        person, overrides = self.find_launch(asked.get("lti_message_hint"))
        fixed = {
            "scope": "openid",
            "response_type": "id_token",
            "response_mode": "form_post",
            "prompt": "none",
        }
        checks = {name: asked.get(name) == value for name, value in fixed.items()} | {
            "client_id": asked.get("client_id") == self.client_id,
            "redirect_uri": asked.get("redirect_uri") in self.tool["redirect_uris"],
            "nonce": asked.get("nonce"),
            "lti_message_hint": person,
            "login_hint": person and asked.get("login_hint") == self.login_hint(person),
        }
        if wrong := [name for name, passed in checks.items() if not passed]:
            raise web.HTTPBadRequest(text=f"Missing or wrong: {', '.join(wrong)}")
        state = {"state": asked["state"]} if "state" in asked else {}
        return {"id_token": self.id_token(person, asked["nonce"], **overrides), **state}

    async def authorize(self, request):
        asked = await request.post() if request.method == "POST" else request.query
        form = self._authorize(asked)
        return posting_page(asked["redirect_uri"], form)

    async def course_page(self, request):
        return page(FRAME.format(f"/start/{int(request.match_info['index'])}"))

    async def start_page(self, request):
        person = self.people[int(request.match_info["index"])]
        return posting_page(self.tool["initiate_login_uri"], self.login_parameters(person))

    async def key_set(self, request):
        return web.json_response(self.keys.key_set())

    def routes(self):
        return [
            web.get("/course/{index}", self.course_page),
            web.get("/start/{index}", self.start_page),
            web.get(self.PATHS["authorize"], self.authorize),
            web.post(self.PATHS["authorize"], self.authorize),
            web.get(self.PATHS["jwks"], self.key_set),
            *super().routes(),
        ]


@asynccontextmanager
async def lms_stand_in(flavour, tool_url=None):
    """`tool_url` may be set later, or left to a dynamic registration."""
    lms, app = flavour(tool_url), web.Application()
    app.add_routes(lms.routes())
    async with TestServer(app, host="127.0.0.1") as server:
        lms.url = f"http://localhost:{server.port}"
        yield lms
