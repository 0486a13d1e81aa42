"""Canvas's habits, for `lms_stand_in`.

Hosted schools share one issuer and one key set, and a client id has many deployments. So a well-signed
launch may come from elsewhere: `id_token(..., aud=OTHER_CLIENT)` or `deployment_id=OTHER_DEPLOYMENT`.
"""

import hashlib
import math
import secrets
import uuid
from types import MappingProxyType

from aiohttp import web

from tests.support.campus.keys import without_nones
from tests.support.campus.lms import CLAIM, VOCABULARY, Lms

OTHER_CLIENT, OTHER_DEPLOYMENT = "20000000000007", "8:5c1f0e7a9b3d4c6e8f0a1b2c3d4e5f6a7b8c9d0e"
PRIVACY_LEVEL = "https://canvas.instructure.com/lti/privacy_level"
LEARNER, INSTRUCTOR = f"{VOCABULARY}membership#Learner", f"{VOCABULARY}membership#Instructor"
INSTITUTION_ROLES = {
    **dict.fromkeys(["student", "test_student"], "Student"),
    **dict.fromkeys(["teacher", "ta", "designer"], "Instructor"),
    "admin": "Administrator",
}


class Canvas(Lms):
    FAMILY, VERSION, QUERY, INVALID = "canvas", "cloud", "", 422
    LAUNCH_SECONDS, MEMBERS_A_PAGE, LINE_ITEMS_A_PAGE = 3600, 50, 10
    PATHS = MappingProxyType(
        {
            "authorize": "/api/lti/authorize_redirect",
            "token": "/login/oauth2/token",
            "jwks": "/api/lti/security/jwks",
            "configuration": "/api/lti/security/openid-configuration",
            "register": "/api/lti/registrations",
            "members": "/api/lti/courses/42/names_and_roles",
            "line_items": "/api/lti/courses/42/line_items",
            "line_item": "/api/lti/courses/42/line_items/{number}",
        }
    )
    ROLES = MappingProxyType(
        {
            "student": [LEARNER],
            "test_student": [LEARNER, "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"],
            "teacher": [INSTRUCTOR],
            "ta": [f"{VOCABULARY}membership/Instructor#TeachingAssistant", INSTRUCTOR],
            "designer": [f"{VOCABULARY}membership#ContentDeveloper"],
            "observer": [f"{VOCABULARY}membership#Mentor"],
            "admin": [],  # of the account, and not enrolled in the course
        }
    )

    def __init__(self, tool_url=None):
        super().__init__(tool_url)
        self.client_id, self.deployment_id = "10000000000003", "7:0d9e8c7b6a5f4e3d2c1b0a9f8e7d6c5b4a3f2e1d"
        self.context = {"id": secrets.token_hex(20), "label": "CS 101", "title": "Artificial Intelligence"}
        self.resource_link_id = self.context["id"]  # as for a link in the course's navigation
        self.unpublished = set()  # numbers of line items

    def new_user_id(self, number):
        return str(uuid.uuid4())

    def login_hint(self, person):
        """It is the user's id of LTI 1.1, and not the `sub`."""
        return hashlib.sha1(person.user_id.encode()).hexdigest()

    def new_message_hint(self):
        return secrets.token_urlsafe(300)  # a JWT, and as long

    def find_launch(self, hint):
        return self.hints.get(hint, (None, None))

    def variables(self, person):
        known = {"$Canvas.user.id": str(person.canvas_id), "$Canvas.course.id": "42"}
        known |= dict.fromkeys(["$Canvas.user.loginId", "$User.username"], person.login)
        known |= dict.fromkeys(["$Canvas.user.sisSourceId", "$Person.sourcedId"], person.sis_id)
        return without_nones(known)

    def own_claims(self, person):
        """The roles include the institution's, which say what the person is in any course."""
        anywhere = {INSTITUTION_ROLES.get(person.role), "Instructor" if person.teaches_elsewhere else None}
        roles = [f"{VOCABULARY}institution/person#{name}" for name in anywhere if name]
        roles += self.ROLES[person.role] if person.status == "Active" else []
        lis = {"person_sourcedid": person.sis_id or "$Person.sourcedId", "course_offering_sourcedid": None}
        return {
            "azp": self.client_id,
            "roles": sorted([*roles, f"{VOCABULARY}system/person#User"]),
            "context": {**self.context, "type": [f"{VOCABULARY}course#CourseOffering"]},
            "tool_platform": {
                "guid": "stand-in:canvas-lms",
                "name": "Example University",
                "product_family_code": self.FAMILY,
                "version": self.VERSION,
            },
            "lis": lis if self.shares_names else None,
        }

    def configuration_url(self, token):
        return f"{self.url}{self.PATHS['configuration']}?registration_token={token}"

    async def configuration(self, request):
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if request.query.get("registration_token", bearer) not in self.registration_tokens:
            return self.refusal(401, "The registration token is unknown or was used")
        return await super().configuration(request)

    def registration_checks(self, asked, tool):
        return {
            "application_type": asked.get("application_type") == "web",
            "grant_types": {"client_credentials", "implicit"} <= set(asked.get("grant_types", [])),
            **{name: isinstance(tool.get(name), list) for name in ("claims", "messages")},
        }

    def install(self, tool):
        """The reply has no deployment id: a deployment is made later, when someone adds the app."""
        self.privacy = tool.get(PRIVACY_LEVEL, "anonymous")
        for message in tool["messages"]:
            if message.get("type") == "LtiResourceLinkRequest":
                self.custom |= message.get("custom_parameters", {})
        return {}

    def granted_scopes(self, asked):
        return asked if set(asked) <= set(self.scopes) else []

    def refusal(self, status, message):
        kind = {400: "bad_request", 401: "unauthorized", 404: "not_found", 422: "unprocessable_entity"}[
            status
        ]
        return web.json_response({"errors": {"type": kind, "message": message}}, status=status)

    def check_request(self, request):
        if request.method != "GET" and not request.content_type.endswith("json"):
            return self.refusal(400, "The body must be JSON")
        if request.query.get("rlid", self.resource_link_id) != self.resource_link_id:
            return self.refusal(400, "There is no such resource link")
        return None

    def page_of(self, request, rows, usual_size):
        """`next` is one of several links, and never the first."""
        size = min(int(request.query.get("limit") or request.query.get("per_page") or usual_size), 50)
        page, last = int(request.query.get("page", 1)), max(1, math.ceil(len(rows) / size))
        pages = {"current": page, "next": page + 1, "prev": page - 1, "first": 1, "last": last}
        links = [
            f'<{request.url.update_query(page=number, per_page=size)}>; rel="{rel}"'
            for rel, number in pages.items()
            if 1 <= number <= last
        ]
        return rows[(page - 1) * size : page * size], {"Link": ",".join(links)}

    def member(self, person, request):
        """The custom parameters, and so the login and the numeric id, come only when asked for by `rlid`."""
        member = {"status": person.status, "user_id": person.user_id, "roles": self.ROLES[person.role]}
        member |= {"lti11_legacy_user_id": self.login_hint(person)} | self.personal_claims(person)
        if self.shares_names and person.sis_id:
            member["lis_person_sourcedid"] = person.sis_id
        if "rlid" in request.query:
            message = {CLAIM + "message_type": "LtiResourceLinkRequest"}
            member["message"] = [message | {CLAIM + "custom": self.custom_claim(person)}]
        return member

    def check_score(self, number, score, gradable, timestamp, last):
        if not gradable:
            return self.refusal(422, "User not found in course or is not a student")
        if last is not None and timestamp < last:
            return self.refusal(
                400, f"Provided timestamp of {score['timestamp']} before last updated timestamp"
            )
        if "scoreGiven" in score and (score.get("scoreMaximum", 0) <= 0 or score["scoreGiven"] < 0):
            return self.refusal(422, "scoreGiven must not be negative, and needs a positive scoreMaximum")
        if number in self.unpublished:
            return self.refusal(422, "This assignment is still unpublished")
        return None

    def record(self, item, score, points):
        if score["gradingProgress"] in ("FullyGraded", "PendingManual"):
            self.gradebook[item["label"], score["userId"]] = points

    def score_accepted(self, item):
        return web.json_response({"resultUrl": f"{item['id']}/results/1"})
