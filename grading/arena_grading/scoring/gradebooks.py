"""Grades as files: plain CSV, and the forms that Canvas and Moodle import."""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

from arena_common.errors import ArenaError, UsageError
from arena_common.spreadsheets import Cell, csv_bytes
from arena_grading.scoring.grades import GRADED, Grade, Grading
from arena_proto.v1.people_pb2 import RosterStudent

LONGEST_TITLE = 255
CANVAS_HEADS = ("Student", "ID", "SIS User ID", "SIS Login ID", "Section")
CANVAS_RESERVED = (*CANVAS_HEADS, "LastName", "FirstName", "Integration ID", "Root Account")
CANVAS_DROPS = re.compile(r"(?:Current|Final) (?:Score|Points|Grade)|Override (?:Score|Grade)")
# By the field that Moodle matches on: the column's title, and the roster's field.
MOODLE_KEYS = {
    "idnumber": ("ID number", "student_id"),
    "id": ("User ID", "student_id"),
    "email": ("Email address", "email"),
    "username": ("Username", "username"),
}
# The field that Moodle can match a student id to, by the id's kind.
MOODLE_MATCHES = {"": "idnumber", "moodle_id": "id", "email": "email", "username": "username"}
PLAIN_HEADS = (
    *("student_id", "name", "email", "username", "section", "handle", "on_roster", "status"),
    *("rank", "sae", "league_points", "possible_league_points", "score", "letter", "alias"),
    *("submission_id", "earned", "days_late", "penalty", "adjustment"),
    *("score_low", "score_high", "best_rank", "worst_rank"),
)


def check_title(title: str, *, for_canvas: bool) -> None:
    if not (title[:1].isalnum() and title.isprintable() and len(title) <= LONGEST_TITLE):
        raise UsageError(
            f"--assignment must be one line of up to {LONGEST_TITLE} characters, "
            "starting with a letter or digit."
        )
    if for_canvas and (dropped := CANVAS_DROPS.search(title)):
        raise UsageError(
            f'Canvas silently drops a column whose title has "{dropped[0]}" in it; '
            "choose another --assignment."
        )
    if for_canvas and title in CANVAS_RESERVED:
        raise UsageError(f'Canvas has a column of its own called "{title}"; choose another --assignment.')


def read_points(text: str) -> Decimal:
    if not (re.fullmatch(r"[0-9]{1,5}(\.[0-9]{1,2})?", text) and Decimal(text)):
        raise UsageError(f"--points must be from 0.01 to 99999, with up to two decimals, not {text[:40]!r}.")
    return Decimal(text)


def plain_row(grade: Grade, grading: Grading) -> dict[str, Cell]:
    student, standing = grade.student or RosterStudent(), grade.standing
    cells: list[Cell] = [student.student_id, student.name, student.email, student.username, student.section]
    cells += [grade.handle, "yes" if grade.student else "no", grade.status]
    if standing:
        cells += [standing.rank, standing.sae, standing.points, grading.possible_points]
    else:
        cells += [None] * 4
    cells += [float(grade.score), grade.letter, standing.alias if standing else ""]
    cells += [
        grading.submission_ids.get(grade.handle),
        float(grade.earned),
        grading.days_late.get(grade.handle, 0),
    ]
    cells += [float(grade.penalty), grade.adjustment.reason if grade.adjustment else ""]
    luck = grading.luck.get(grade.handle) if standing else None
    if luck and not grade.adjustment:
        cells += [round(max(end - float(grade.penalty), 0), 2) for end in (luck.low, luck.high)]
    else:
        cells += [None] * 2
    cells += [luck.best_rank, luck.worst_rank] if luck else [None] * 2
    return dict(zip(PLAIN_HEADS, cells, strict=True))


def plain(grades: Sequence[Grade], grading: Grading) -> bytes:
    return csv_bytes(PLAIN_HEADS, (list(plain_row(grade, grading).values()) for grade in grades))


def canvas(grades: Sequence[Grade], title: str, points: Decimal) -> bytes:
    """The ID column is Canvas's own number, not the school's. A notes column would become an assignment."""
    rows = []
    for student, earned, grade in _enrolled(grades, points):
        ids = [student.canvas_id, "" if student.id_kind else student.student_id, student.username]
        if not any(ids):
            raise ArenaError(
                f"The roster gives {grade.who} no id or username that Canvas knows; "
                "import Canvas's gradebook export as the roster, or use --format csv."
            )
        rows.append([student.name or student.student_id, *ids, student.section, earned])
    return csv_bytes([*CANVAS_HEADS, title], [["Points Possible", "", "", "", "", f"{points:f}"], *rows])


def moodle(grades: Sequence[Grade], title: str, points: Decimal, match: str | None) -> bytes:
    """With no `match`, Moodle matches on the kind of id that the roster was imported with."""
    enrolled = _enrolled(grades, points)
    match = match or MOODLE_MATCHES.get(enrolled[0][0].id_kind, "idnumber")
    head, field = MOODLE_KEYS[match]
    # Moodle gives the grade of a row that has no key to the student in the row before.
    keys = Counter(getattr(student, field).lower() for student, _, _ in enrolled)
    for student, _, grade in enrolled:
        key = getattr(student, field)
        is_another_id = field == "student_id" and MOODLE_MATCHES.get(student.id_kind) != match
        if not key or keys[key.lower()] > 1 or is_another_id:
            raise ArenaError(
                f"The roster gives {grade.who} no {match} of their own for Moodle to match; "
                "fix the roster and import it again, or choose another --match."
            )
    rows = (
        [
            getattr(student, field),
            student.name,
            earned,
            grade.letter if grade.status == GRADED or grade.adjustment else grade.status,
        ]
        for student, earned, grade in enrolled
    )
    return csv_bytes([head, "Full name", title, f"{title} (feedback)"], rows)


def _enrolled(grades: Sequence[Grade], points: Decimal) -> list[tuple[RosterStudent, str, Grade]]:
    """Points are not rounded, since rounding could move them across a letter's boundary."""
    enrolled = [
        (grade.student, f"{(grade.score * points / 100).normalize():f}", grade)
        for grade in grades
        if grade.student
    ]
    if not enrolled:
        raise ArenaError(
            "Canvas and Moodle know students by their ids, and there is no roster; "
            "run `arena admin roster import FILE`, or use --format csv."
        )
    return enrolled
