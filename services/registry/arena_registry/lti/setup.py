"""The registered LMS and its connected course, one of each. Changes need `lock_people`."""

from datetime import timedelta

from google.protobuf.json_format import MessageToJson, Parse

from arena_common.database import Connection, Pool, audit, load_queries
from arena_common.lms.addresses import CUSTOM_PARAMETERS, JWKS, LAUNCH, LOGIN, is_safe
from arena_common.net.roles import Role
from arena_common.net.rpc import forbidden, invalid, not_found, not_now
from arena_proto.v1 import lti_pb2 as pb
from arena_proto.v1.sign_in_pb2 import CampusUser
from arena_registry.sign_in import campus, codes

CODE_LIFETIME = timedelta(days=1)
LONGEST_VALUE = 1000
NO_PLATFORM = "No LMS is registered with this arena; an instructor sets one up under Staff, Course."
URLS = {"authorize_url": "authorization URL", "token_url": "access token URL", "jwks_url": "key set URL"}

sql = load_queries(__file__)


async def read(database: Pool | Connection, site_url: str = "") -> pb.LtiSetup:
    found = pb.LtiSetup(
        login_url=site_url + LOGIN,
        launch_url=site_url + LAUNCH,
        jwks_url=site_url + JWKS,
        custom_parameters=[f"{name}={value}" for name, value in CUSTOM_PARAMETERS.items()],
    )
    if row := await sql.setup(database):
        Parse(row["platform"], found.platform)
        found.staff_ids.extend(row["staff_ids"])
        if row["course"]:
            Parse(row["course"], found.course)
    return found


async def platform(database: Pool | Connection) -> pb.LtiPlatform:
    found = await read(database)
    if not found.HasField("platform"):
        raise not_found(NO_PLATFORM)
    return found.platform


async def refuse_a_second_platform(database: Pool | Connection) -> None:
    if (found := await read(database)).HasField("course"):
        raise not_now(
            f"This arena is connected to {_title(found.course)}; to use another course or LMS, "
            "an instructor first removes that under Staff, Course, or with `arena admin lti remove`."
        )


async def set_platform(connection: Connection, actor: str, new: pb.LtiPlatform) -> None:
    for field in (each.name for each in new.DESCRIPTOR.fields):
        value = getattr(new, field).strip()
        setattr(new, field, value)
        words = URLS.get(field, field.replace("_", " "))
        if not (0 < len(value) <= LONGEST_VALUE and value.isprintable() and " " not in value):
            raise invalid(f"The {words} must be text with no spaces; copy it from the LMS again.")
        if field in URLS and not is_safe(value):
            raise invalid(f"The {words} must start with https://, and {value[:80]!r} does not.")
    old = (await read(connection)).platform
    if (old.issuer, old.client_id) != (new.issuer, new.client_id):
        await refuse_a_second_platform(connection)
        await codes.withdraw_all(connection, "course")
    await codes.withdraw_all(connection, "registration")
    await sql.set_platform(connection, platform=MessageToJson(new))
    await audit(connection, actor, "lti.register", issuer=new.issuer, client_id=new.client_id)


async def check_launch(connection: Connection, user: CampusUser, course: pb.LtiCourse) -> str | None:
    """Refuses a launch from another course. If none is connected, returns a code that connects this one."""
    found = await read(connection)
    if not found.HasField("course"):
        if user.role != Role.INSTRUCTOR:
            raise forbidden(
                "This arena is not connected to a course yet; ask your instructor to open it first."
            )
        course.connected_by = user.subject
        return await codes.issue(connection, "course", MessageToJson(course), CODE_LIFETIME)
    ours = found.course
    if (course.deployment_id, course.context_id) != (ours.deployment_id, ours.context_id):
        raise forbidden(
            f"This arena belongs to another course than {_title(course)}. "
            "Open it from the course that you take it in, or tell your instructor."
        )
    # A launch from the course's menu omits the assignment's column, so merge with what is stored.
    scopes = list(course.scopes or ours.scopes)
    ours.MergeFrom(course)
    ours.scopes[:] = scopes
    await sql.set_course(connection, course=MessageToJson(ours))
    return None


async def role_here(connection: Connection, user: CampusUser) -> str:
    """Moodle reports every teacher as an instructor, so only the user who connected the course stays one."""
    course = (await read(connection)).course
    if course.product == "moodle" and user.role == Role.INSTRUCTOR and user.subject != course.connected_by:
        return Role.ASSISTANT
    return user.role


async def connect(connection: Connection, actor: str, code: str) -> None:
    await refuse_a_second_platform(connection)
    offered = await codes.read(connection, "course", code)
    if offered is None:
        raise not_found(
            "That code is not known here, or is over a day old; open the arena from the course again."
        )
    await sql.set_course(connection, course=offered)
    await codes.withdraw_all(connection, "course")
    course = Parse(offered, pb.LtiCourse())
    await audit(connection, actor, "lti.connect", title=course.title, context_id=course.context_id)


async def remove(connection: Connection, actor: str) -> None:
    if await sql.remove(connection):
        await campus.forget_course(connection)
        await codes.withdraw_all(connection, "course")
        await audit(connection, actor, "lti.remove")


def _title(course: pb.LtiCourse) -> str:
    return f'"{course.title[:100]}"' if course.title else f"the course {course.context_id[:100]}"
