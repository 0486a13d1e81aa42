"""An LTI 1.3 launch: the LMS says who opened the arena, from which course, and in what role."""

from collections.abc import Mapping
from typing import Any

from yarl import URL

from arena_common.lms.addresses import LAUNCH
from arena_common.lms.members import Member
from arena_common.lms.roles import TEST_STUDENT, role_of
from arena_gateway.providers import id_tokens
from arena_gateway.providers.id_tokens import text_of
from arena_gateway.providers.trips import Trip, calling
from arena_gateway.web.problems import Problem
from arena_proto.v1.lti_pb2 import LtiCourse, LtiPlatform
from arena_proto.v1.sign_in_pb2 import CampusSignIn, CampusUser

NAME = "Your course's site"
LOGIN_PARAMETERS = ("iss", "client_id", "login_hint", "lti_message_hint")

_CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
_MEMBERS = "https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice"
_GRADES = "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"


def check_login(platform: LtiPlatform, given: Mapping[str, str]) -> None:
    if not given.get("login_hint"):
        raise Problem(400, "This address is for your course's site to open; use the arena's link there.")
    if (given.get("iss"), given.get("client_id") or platform.client_id) != (
        platform.issuer,
        platform.client_id,
    ):
        raise Problem(
            403,
            "The arena is registered with another site than the one that sent you, "
            "or under another client id; tell your instructor.",
        )


def authorize_url(platform: LtiPlatform, given: Mapping[str, str], trip: Trip, site_url: str) -> str:
    query = {"scope": "openid", "response_type": "id_token", "response_mode": "form_post", "prompt": "none"}
    query |= {name: given[name] for name in ("login_hint", "lti_message_hint") if name in given}
    query |= {"client_id": platform.client_id, "redirect_uri": site_url + LAUNCH}
    return str(URL(platform.authorize_url).update_query(query | {"state": trip.state, "nonce": trip.nonce}))


async def sign_in(platform: LtiPlatform, token: str, trip: Trip) -> CampusSignIn:
    async with calling("lti", NAME) as client:
        claims = await id_tokens.verified(
            client, token, platform.jwks_url, [platform.issuer], platform.client_id, trip.nonce
        )
    kind = claims.get(_CLAIM + "message_type"), claims.get(_CLAIM + "version")
    if kind != ("LtiResourceLinkRequest", "1.3.0"):
        raise Problem(
            400, "The arena only opens from a plain link; add it by its launch URL, not by deep linking."
        )
    course = _course(claims)
    if not (course.deployment_id and course.context_id):
        raise Problem(403, "This link is not inside a course; open the arena from your course.")
    return CampusSignIn(
        user=_user(claims, course.product),
        course=course,
        nonce=trip.nonce,
        expires_at=id_tokens.accepted_until(claims),
    )


def _course(claims: dict[str, Any]) -> LtiCourse:
    context, grades = _part(claims, _CLAIM + "context"), _part(claims, _GRADES)
    return LtiCourse(
        deployment_id=text_of(claims.get(_CLAIM + "deployment_id")),
        context_id=text_of(context.get("id")),
        title=text_of(context.get("title") or context.get("label")),
        product=text_of(_part(claims, _CLAIM + "tool_platform").get("product_family_code")).lower(),
        members_url=str(_part(claims, _MEMBERS).get("context_memberships_url") or ""),
        columns_url=str(grades.get("lineitems") or ""),
        column_url=str(grades.get("lineitem") or ""),
        link_id=text_of(_part(claims, _CLAIM + "resource_link").get("id")),
        scopes=_texts(grades.get("scope")),
    )


def _user(claims: dict[str, Any], product: str) -> CampusUser:
    roles = _texts(claims.get(_CLAIM + "roles"))
    role = role_of(roles)
    if role is None:
        raise Problem(403, "Only the course's students, assistants and instructors can open the arena.")
    # An LMS leaves a variable that it has no value for as it is.
    custom = {name: text_of(value) for name, value in _part(claims, _CLAIM + "custom").items()}
    custom = {name: value for name, value in custom.items() if product == "canvas" and value[:1] != "$"}
    details = Member(
        user_id=claims["sub"],
        roles=roles,
        **{name: text_of(claims.get(name)) for name in ("name", "given_name", "family_name", "email")},
        lis_person_sourcedid=text_of(_part(claims, _CLAIM + "lis").get("person_sourcedid")).partition("$")[0],
        ext_user_username=text_of(_part(claims, _CLAIM + "ext").get("user_username"))
        or custom.get("canvas_login_id"),
    ).as_student(product)
    details.canvas_id = custom.get("canvas_user_id", "")
    vouched = {"lti_id": details.lti_id, "canvas_id": details.canvas_id, "username": details.username}
    if product == "moodle":  # where people may type their own ID number
        vouched["moodle_id"] = details.lti_id
    elif not details.id_kind:
        vouched["student_id"] = details.student_id
    return CampusUser(
        way="lti",
        issuer=claims["iss"],
        subject=claims["sub"],
        vouched=[f"{field}:{value}" for field, value in vouched.items() if value],
        details=details,
        role=role,
        is_test_student=TEST_STUDENT in roles,
    )


def _part(claims: dict[str, Any], name: str) -> dict[str, Any]:
    part = claims.get(name)
    return part if isinstance(part, dict) else {}


def _texts(claim: object) -> list[str]:
    return [text_of(each) for each in claim] if isinstance(claim, list) else []
