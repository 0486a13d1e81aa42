"""The course's students, as rows for the roster."""

from collections import Counter

from pydantic import BaseModel, ConfigDict, Field

from arena_common.errors import ArenaError
from arena_common.lms.client import connected_course, open_lms
from arena_common.lms.roles import TEST_STUDENT, role_of
from arena_common.net.roles import Role
from arena_common.net.stubs import RegistryStubs
from arena_proto.v1.people_pb2 import ImportRosterRequest, RosterStudent

SCOPE = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"
MEDIA_TYPE = "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"


class Member(BaseModel):
    """Which details are there depends on the LMS and on its privacy settings."""

    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    user_id: str = Field(min_length=1)
    roles: list[str]
    status: str = "Active"
    name: str | None = None
    given_name: str | None = None
    family_name: str | None = None
    email: str | None = None
    lis_person_sourcedid: str | None = None
    ext_user_username: str | None = None

    @property
    def is_student(self) -> bool:
        return (
            self.status == "Active" and role_of(self.roles) is Role.STUDENT and TEST_STUDENT not in self.roles
        )

    def as_student(self, product: str) -> RosterStudent:
        student = RosterStudent(
            student_id=self.lis_person_sourcedid or "",
            lti_id=self.user_id,
            name=self.name or " ".join(filter(None, (self.given_name, self.family_name))),
            email=self.email or "",
            username=self.ext_user_username or "",
        )
        if not student.student_id:
            student.student_id = self.user_id
            student.id_kind = "moodle_id" if product == "moodle" else "lti_id"
        return student


class _Page(BaseModel):
    members: list[Member]


async def read_class(registry: RegistryStubs, actor: str) -> list[ImportRosterRequest.Row]:
    """All of it or an error, since half a list would take the other half off the roster."""
    setup = await connected_course(registry, actor)
    if not setup.course.members_url:
        raise ArenaError(
            "The course does not share its members with the arena. Switch on Names and Role Provisioning "
            "in the tool's settings at the LMS, and open the arena from the course once more."
        )
    async with open_lms(registry, actor, setup, [SCOPE]) as lms:
        pages = lms.pages(setup.course.members_url, MEDIA_TYPE)
        members = [each async for page in pages for each in page.read(_Page, "its members").members]
    students = {
        each.user_id: each
        for each in members
        if each.is_student and each.user_id not in setup.staff_ids  # Moodle lists assistants as learners
    }.values()
    if not students:
        raise ArenaError("The course has no active students; enrol them at the LMS, and publish the course.")
    # Moodle may let people type their own ID number.
    uses = Counter((each.lis_person_sourcedid or "").lower() for each in students)
    for each in students:
        if uses[(each.lis_person_sourcedid or "").lower()] > 1:
            each.lis_person_sourcedid = None
    return [
        ImportRosterRequest.Row(line=place, student=each.as_student(setup.course.product))
        for place, each in enumerate(students, 1)
    ]
