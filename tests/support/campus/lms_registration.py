"""Dynamic registration at an LMS stand-in."""

import secrets
from html import escape

from aiohttp import web
from yarl import URL

from tests.support.campus.lms_pages import AWAIT_CLOSE, FRAME, page
from tests.support.campus.lms_services import SCOPES

TOOL_CONFIGURATION = "https://purl.imsglobal.org/spec/lti-tool-configuration"


class Registration:
    """The part of `Lms` that installs a tool. `registration` is what the tool sent."""

    def __init__(self):
        super().__init__()
        self.registration, self.registration_tokens = None, set()

    def registration_parameters(self):
        """What the platform adds to the query of the tool's registration URL. The token works once."""
        self.registration_tokens.add(token := secrets.token_urlsafe(16))
        return {"openid_configuration": self.configuration_url(token), "registration_token": token}

    def registration_page_url(self, tool_registration_url):
        """The administrator's page, with the tool in an iframe. It says "Closed" when the tool asks it to."""
        return str(URL(f"{self.url}/install").with_query(url=tool_registration_url))

    async def registration_page(self, request):
        url = URL(request.query["url"]).update_query(self.registration_parameters())
        return page(AWAIT_CLOSE + FRAME.format(escape(str(url))))

    async def configuration(self, request):
        platform = {"product_family_code": self.FAMILY, "version": self.VERSION}
        platform["messages_supported"] = [{"type": "LtiResourceLinkRequest"}]
        return web.json_response(
            {
                "issuer": self.url,
                "authorization_endpoint": self.values["authorize_url"],
                "token_endpoint": self.values["token_url"],
                "jwks_uri": self.values["jwks_url"],
                "registration_endpoint": self.url + self.PATHS["register"],
                "token_endpoint_auth_methods_supported": ["private_key_jwt"],
                "token_endpoint_auth_signing_alg_values_supported": ["RS256"],
                "id_token_signing_alg_values_supported": ["RS256"],
                "scopes_supported": ["openid", *SCOPES.values()],
                "response_types_supported": ["id_token"],
                "subject_types_supported": ["public"],
                "claims_supported": ["sub", "iss", "name", "given_name", "family_name", "email"],
                "https://purl.imsglobal.org/spec/lti-platform-configuration": platform,
            }
        )

    async def register(self, request):
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if token not in self.registration_tokens:
            return self.refusal(401, "The registration token is unknown or was used")
        asked = await request.json() if request.content_type == "application/json" else {}
        tool = asked.get(TOOL_CONFIGURATION, {})
        checks = {
            **{name: asked.get(name) for name in ("client_name", "initiate_login_uri", "jwks_uri")},
            **{name: tool.get(name) for name in ("domain", "target_link_uri")},
            "redirect_uris": isinstance(asked.get("redirect_uris"), list) and asked["redirect_uris"],
            "response_types": "id_token" in asked.get("response_types", []),
            "token_endpoint_auth_method": asked.get("token_endpoint_auth_method") == "private_key_jwt",
            **self.registration_checks(asked, tool),
        }
        if wrong := [name for name, passed in checks.items() if not passed]:
            return self.refusal(self.INVALID, f"Missing or wrong: {', '.join(wrong)}")
        self.registration_tokens.remove(token)
        self.registration, self.custom = asked, dict(tool.get("custom_parameters", {}))
        self.scopes = [scope for scope in asked.get("scope", "").split() if scope in SCOPES.values()]
        own = self.install(tool)
        return web.json_response(asked | {"client_id": self.client_id, "scope": " ".join(self.scopes)} | own)

    def routes(self):
        return [
            web.get("/install", self.registration_page),
            web.get(self.PATHS["configuration"], self.configuration),
            web.post(self.PATHS["register"], self.register),
            *super().routes(),
        ]
