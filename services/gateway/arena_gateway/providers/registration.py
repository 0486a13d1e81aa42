"""LTI dynamic registration: the arena describes itself to an LMS, and gets its client id."""

from pydantic import BaseModel, ConfigDict, Field
from yarl import URL

from arena_common.lms import gradebook, members
from arena_common.lms.addresses import CUSTOM_PARAMETERS, JWKS, LAUNCH, LOGIN, is_safe
from arena_common.lms.client import Reply
from arena_gateway.providers.trips import calling
from arena_gateway.web.problems import Problem
from arena_proto.v1.lti_pb2 import LtiPlatform

NAME = "Othello Arena"
PATIENCE_SECONDS = 30
SCOPES = (members.SCOPE, gradebook.SCORE, gradebook.WRITE_COLUMNS, gradebook.READ_COLUMNS)

_CANVAS = "https://canvas.instructure.com/lti/"


class _Product(BaseModel):
    product_family_code: str = ""


class _Configuration(BaseModel):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    registration_endpoint: str
    scopes_supported: list[str] = list(SCOPES)
    lti: _Product = Field(_Product(), alias="https://purl.imsglobal.org/spec/lti-platform-configuration")


class _Registered(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    client_id: str


async def register(configuration_url: str, token: str, site_url: str) -> LtiPlatform:
    if not is_safe(configuration_url) or not (token.isascii() and token.isprintable()):
        raise Problem(400, "This address is for an LMS to open; paste it where the LMS registers a tool.")
    headers = {"Accept": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
    async with calling("lti", "The LMS", PATIENCE_SECONDS) as client:
        async with client.get(configuration_url, headers=headers, allow_redirects=False) as reply:
            found = _Configuration.model_validate_json(await reply.read())
        if not is_safe(found.registration_endpoint):
            raise Problem(502, "The LMS's registration address is not https, so the arena did not call it.")
        async with client.post(
            found.registration_endpoint,
            json=_description(found, site_url),
            headers=headers,
            allow_redirects=False,
            raise_for_status=False,
        ) as reply:
            answer = Reply(reply.status, await reply.read())
        if answer.status >= 300:
            raise Problem(502, f"The LMS refused the registration ({answer.reason}); start it again there.")
        client_id = _Registered.model_validate_json(answer.body).client_id
    return LtiPlatform(
        issuer=found.issuer,
        client_id=client_id,
        authorize_url=found.authorization_endpoint,
        token_url=found.token_endpoint,
        jwks_url=found.jwks_uri,
    )


def _description(lms: _Configuration, site_url: str) -> dict[str, object]:
    tool: dict[str, object] = {
        "domain": URL(site_url).host_port_subcomponent,
        "target_link_uri": site_url + LAUNCH,
        "claims": ["iss", "sub", "name", "given_name", "family_name", "email"],
        "messages": [],
    }
    if lms.lti.product_family_code == "canvas":
        link = {"type": "LtiResourceLinkRequest", "label": NAME, "placements": ["course_navigation"]}
        tool |= {
            "messages": [link],
            "custom_parameters": CUSTOM_PARAMETERS,
            f"{_CANVAS}privacy_level": "public",
        }
    return {
        "application_type": "web",
        "client_name": NAME,
        "grant_types": ["client_credentials", "implicit"],
        "response_types": ["id_token"],
        "token_endpoint_auth_method": "private_key_jwt",
        "initiate_login_uri": site_url + LOGIN,
        "redirect_uris": [site_url + LAUNCH],
        "jwks_uri": site_url + JWKS,
        "scope": " ".join(scope for scope in SCOPES if scope in lms.scopes_supported),
        "https://purl.imsglobal.org/spec/lti-tool-configuration": tool,
    }
