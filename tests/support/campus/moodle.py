"""Moodle's habits, for `lms_stand_in`."""

import json
import secrets
from types import MappingProxyType

from aiohttp import web

from tests.support.campus.lms import VOCABULARY, Lms
from tests.support.campus.lms_registration import TOOL_CONFIGURATION
from tests.support.campus.lms_services import (
    LINE_ITEM_TYPE,
    LINE_ITEMS_TYPE,
    MEMBERS_TYPE,
    SCOPES,
    SCORE_TYPE,
)

OLD_MEMBERS_TYPE = "application/vnd.ims.lis.v2.membershipcontainer+json"
LEARNER, INSTRUCTOR = f"{VOCABULARY}membership#Learner", f"{VOCABULARY}membership#Instructor"


class Moodle(Lms):
    FAMILY, VERSION, QUERY, INVALID = "moodle", "4.5", "?type_id=3", 400
    LAUNCH_SECONDS, MEMBERS_A_PAGE, LINE_ITEMS_A_PAGE = 60, None, None  # it pages only when given a limit
    PATHS = MappingProxyType(
        {
            "authorize": "/mod/lti/auth.php",
            "token": "/mod/lti/token.php",
            "jwks": "/mod/lti/certs.php",
            "configuration": "/mod/lti/openid-configuration.php",
            "register": "/mod/lti/openid-registration.php",
            "members": "/mod/lti/services.php/CourseSection/2/bindings/3/memberships",
            "line_items": "/mod/lti/services.php/2/lineitems",
            "line_item": "/mod/lti/services.php/2/lineitems/{number}/lineitem",
        }
    )
    ROLES = MappingProxyType(
        {
            "student": [LEARNER],
            "teacher": [INSTRUCTOR],
            "ta": [INSTRUCTOR],  # a non-editing teacher
            "observer": [LEARNER],  # like anyone else who can't manage the activity
            "admin": [
                f"{VOCABULARY}institution/person#Administrator",
                INSTRUCTOR,
                f"{VOCABULARY}system/person#Administrator",
            ],
        }
    )

    def __init__(self, tool_url=None):
        super().__init__(tool_url)
        self.client_id, self.deployment_id, self.resource_link_id = "StandIn0Client1", "3", "5"
        self.context = {"id": "2", "label": "CS101", "title": "Artificial Intelligence"}

    def new_user_id(self, number):
        return str(number)

    def login_hint(self, person):
        return person.user_id

    def new_message_hint(self):
        return json.dumps({"cmid": 9, "launchid": f"ltilaunch5_{secrets.randbelow(10**9)}"}, separators=",:")

    def find_launch(self, hint):
        """A hint works once."""
        return self.hints.pop(hint, (None, None))

    def variables(self, person):
        return {
            "$User.id": person.user_id,
            "$User.username": person.login,
            "$Person.sourcedId": person.sis_id or "",
        }

    def own_claims(self, person):
        return {
            "roles": self.ROLES[person.role],
            "context": {**self.context, "type": ["CourseSection"]},
            "tool_platform": {
                "guid": "stand-in-moodle",
                "name": "Example University",
                "product_family_code": self.FAMILY,
                "version": "2024100700",
            },
            "lis": {"person_sourcedid": person.sis_id or "", "course_section_sourcedid": ""},
            "ext": {"lms": "moodle-2"} | ({"user_username": person.login} if self.shares_names else {}),
        }

    def configuration_url(self, token):
        return self.url + self.PATHS["configuration"]

    def registration_checks(self, asked, tool):
        return {"application_type": asked.get("application_type", "web") == "web"}

    def install(self, tool):
        """It shares what `claims` asks for. Any scope of AGS brings those that read and post scores."""
        claims = set(tool.get("claims", []))
        names, emails = bool(claims & {"name", "given_name", "family_name"}), "email" in claims
        self.privacy = [["anonymous", "email_only"], ["name_only", "public"]][names][emails]
        if any("lti-ags" in scope for scope in self.scopes):
            self.scopes = sorted(
                {*self.scopes, SCOPES["scores"], SCOPES["results"], SCOPES["read_line_items"]}
            )
        kept = {name: value for name, value in tool.items() if name != "messages"}
        return {TOOL_CONFIGURATION: kept | {"deployment_id": self.deployment_id}}

    def granted_scopes(self, asked):
        return [scope for scope in asked if scope in self.scopes]

    def refusal(self, status, message):
        return web.json_response({"status": status, "reason": message}, status=status)

    def check_request(self, request):
        accepted = request.headers.get("Accept")
        if request.path == self.PATHS["members"]:
            old = {"@type": "Page", "pageOf": {"@type": "LISMembershipContainer"}}
            return None if accepted == MEMBERS_TYPE else web.json_response(old, content_type=OLD_MEMBERS_TYPE)
        if request.query.get("type_id") != self.deployment_id:
            return self.refusal(403, "The URL has lost its type_id")
        if request.method == "GET":
            wanted = LINE_ITEM_TYPE if "number" in request.match_info else LINE_ITEMS_TYPE
            return None if accepted in (None, wanted) else self.refusal(400, f"Accept must be {wanted}")
        wanted = SCORE_TYPE if request.path.endswith("/scores") else LINE_ITEM_TYPE
        return None if request.content_type == wanted else self.refusal(400, f"Content-Type must be {wanted}")

    def page_of(self, request, rows, usual_size):
        start = int(request.query.get("from", 0))
        end = start + int(request.query.get("limit") or usual_size or len(rows))
        link = f'<{request.url.update_query({"from": end})}>; rel="next"'
        return rows[start:end], {"Link": link} if end < len(rows) else {}

    def member(self, person, request):
        """Roles are short names. Whoever can't edit the course, even a teacher, is a Learner here."""
        roles = ["Instructor" if person.role == "teacher" else "Learner"]
        member = {"status": person.status, "roles": roles, "user_id": person.user_id}
        member |= {"lis_person_sourcedid": person.sis_id or ""} | self.personal_claims(person)
        return member | ({"ext_user_username": person.login} if self.shares_names else {})

    def check_score(self, number, score, gradable, timestamp, last):
        if not gradable or ("scoreGiven" in score and score.get("scoreMaximum", 0) <= 0):
            return self.refusal(400, "Incorrect score received")
        if last is not None and int(timestamp) <= int(last):
            return self.refusal(409, "Refusing score with an earlier timestamp")
        return None

    def record(self, item, score, points):
        """A score that is not FullyGraded is accepted, and clears the grade."""
        if score["gradingProgress"] == "FullyGraded":
            self.gradebook[item["label"], score["userId"]] = min(max(points, 0), item["scoreMaximum"])
        else:
            self.gradebook.pop((item["label"], score["userId"]), None)

    def score_accepted(self, item):
        return web.Response(content_type=SCORE_TYPE)
