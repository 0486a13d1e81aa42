"""The course's gradebook: the arena's column in it, and a student's score."""

from datetime import UTC

from pydantic import BaseModel
from yarl import URL

from arena_common.errors import ArenaError
from arena_common.lms.client import Lms, Reply
from arena_common.net.rpc import listed
from arena_proto.v1.lti_pb2 import Delivery, Destination, LtiCourse

_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope"
SCORE, WRITE_COLUMNS, READ_COLUMNS = f"{_SCOPE}/score", f"{_SCOPE}/lineitem", f"{_SCOPE}/lineitem.readonly"
DEFAULT_LABEL, POINTS = "Othello Arena", 100


class Column(BaseModel):
    id: str
    label: str = ""


def scopes_for(course: LtiCourse) -> list[str]:
    if SCORE not in course.scopes or not (course.columns_url or course.column_url):
        raise ArenaError(
            "The course does not take grades from the arena. Switch on Assignment and Grade Services "
            "in the tool's settings at the LMS, and open the arena from the course once more."
        )
    return [SCORE, *(scope for scope in (WRITE_COLUMNS, READ_COLUMNS) if scope in course.scopes)]


async def choose_column(lms: Lms, course: LtiCourse, last: Destination, label: str) -> Column:
    """The LMS shows a tool only its own columns. Among several it never guesses, as a score overwrites."""
    if course.columns_url and len(scopes_for(course)) > 1:
        pages = lms.pages(course.columns_url, "application/vnd.ims.lis.v2.lineitemcontainer+json")
        columns = [
            each async for page in pages for each in page.read(list[Column], "the gradebook's columns")
        ]
    else:
        columns = [Column(id=course.column_url, label="the assignment that was last opened")]
    if label:
        fitting = [each for each in columns if each.label.strip().lower() == label.strip().lower()]
    else:
        fitting = [each for each in columns if last.column_url in ("", each.id)]
    if len(fitting) == 1:
        return fitting[0]
    if columns:
        names = listed((f'"{each.label[:100]}"' for each in columns), ", ")
        raise ArenaError(
            f"Nothing was sent, as it is unclear which column is meant. The arena's are {names}; "
            "name one with --column, and rename one at the LMS if two are alike."
        )
    if WRITE_COLUMNS not in course.scopes:
        raise ArenaError(
            "The gradebook has no column for the arena, and the arena may not add one. "
            "Add an assignment that opens the arena to the course, and try again."
        )
    wanted = {"label": label.strip() or DEFAULT_LABEL, "scoreMaximum": POINTS, "resourceId": "othello-arena"}
    # Open edX counts only a link's own column. Canvas refuses the link of its course menu.
    if course.link_id and course.product not in ("canvas", "moodle"):
        wanted["resourceLinkId"] = course.link_id
    url = URL(course.columns_url, encoded=True)
    reply = await lms.post(url, "application/vnd.ims.lis.v2.lineitem+json", wanted)
    return reply.read(Column, "a new column")


async def post_score(lms: Lms, column_url: str, delivery: Delivery) -> Reply:
    """The LMS scales it to the column's points."""
    column = URL(column_url, encoded=True)  # Moodle's has a query, which must stay last
    url = column.with_path(column.raw_path.rstrip("/") + "/scores", encoded=True, keep_query=True)
    score = {
        "userId": delivery.lti_id,
        "scoreGiven": float(delivery.score),
        "scoreMaximum": POINTS,
        "comment": delivery.comment,
        "timestamp": delivery.stamp.ToDatetime(UTC).isoformat(timespec="milliseconds"),
        "activityProgress": "Completed",
        "gradingProgress": "FullyGraded",
    }
    return await lms.post(url, "application/vnd.ims.lis.v1.score+json", score)
