"""What a person's roles in a course make them here."""

from collections.abc import Iterable

from arena_common.net.roles import Role

_MEMBERSHIP = "http://purl.imsglobal.org/vocab/lis/v2/membership"
TEST_STUDENT = "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"


def role_of(roles: Iterable[str]) -> Role | None:
    """None for an observer or a guest. A role at the school, such as teaching another course, is no role."""
    own = {role.removeprefix(_MEMBERSHIP).lstrip("#/") for role in roles}
    # Canvas calls an assistant an instructor too.
    if any(role.startswith("Instructor#") and "Teaching" in role for role in own) or own & {
        "TeachingAssistant",
        "Instructor#Grader",
    }:
        return Role.ASSISTANT
    if "Instructor" in own:
        return Role.INSTRUCTOR
    return Role.STUDENT if "Learner" in own else None
