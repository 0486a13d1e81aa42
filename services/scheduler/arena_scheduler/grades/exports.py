"""Exports grades. Scores are converted so that a gradebook's own scale gives the same letters as ours."""

from dataclasses import replace

from arena_common.errors import UsageError, reraising
from arena_common.net.rpc import invalid, listed, not_found
from arena_grading.scoring import gradebooks, scales
from arena_grading.scoring.grades import Grade
from arena_proto.v1.grades_pb2 import (
    ExportedGrades,
    ExportGradesRequest,
    GradebookScores,
    GradebookScoresRequest,
)
from arena_scheduler.grades.sheet import Sheet

DEFAULT_TITLE, DEFAULT_POINTS = "Othello Arena", "100"


def is_for_a_gradebook(request: ExportGradesRequest) -> bool:
    """Also refuses options that don't go together."""
    if request.format not in ("", "csv", *scales.GRADEBOOK_SCALES):
        raise invalid(f"The format is csv, canvas or moodle, not {request.format[:40]!r}.")
    is_gradebook = request.format in scales.GRADEBOOK_SCALES
    if not is_gradebook and (
        request.raw
        or request.HasField("assignment")
        or request.HasField("points")
        or request.HasField("scale")
    ):
        raise invalid(
            "--assignment and --points, --scale and --raw are for a gradebook; add --format canvas or moodle."
        )
    if request.HasField("match") and request.format != "moodle":
        raise invalid("--match is for Moodle; add --format moodle, or leave it out.")
    if request.HasField("match") and request.match not in gradebooks.MOODLE_KEYS:
        raise invalid(f"--match is one of {', '.join(gradebooks.MOODLE_KEYS)}, not {request.match[:40]!r}.")
    _refuse_raw_with_a_scale(raw=request.raw, has_scale=request.HasField("scale"))
    return is_gradebook


def export(sheet: Sheet, request: ExportGradesRequest) -> ExportedGrades:
    grades = _section(sheet.grades, request.section) if request.HasField("section") else sheet.grades
    reply = ExportedGrades(final_is_published=sheet.final["published_at"] is not None)
    if is_for_a_gradebook(request):
        reply.left_out.extend(grade.handle for grade in grades if not grade.student)
        grades = [grade for grade in grades if grade.student]
        with reraising(UsageError, invalid):
            content = _for_gradebook(sheet, grades, request, reply)
    else:
        content = gradebooks.plain(grades, sheet.grading)
    reply.content, reply.students = content.decode(), len(grades)
    for grade in grades:
        if not (grade.standing or grade.adjustment):
            reply.zeros.add(student=grade.who, status=grade.status)
    return reply


def _for_gradebook(
    sheet: Sheet, grades: list[Grade], request: ExportGradesRequest, reply: ExportedGrades
) -> bytes:
    title = request.assignment.strip() if request.HasField("assignment") else DEFAULT_TITLE
    gradebooks.check_title(title, for_canvas=request.format == "canvas")
    points = gradebooks.read_points(request.points if request.HasField("points") else DEFAULT_POINTS)
    if not request.raw:
        typed = request.scale if request.HasField("scale") else scales.GRADEBOOK_SCALES[request.format]
        grades, converted_to = _converted(sheet, grades, typed)
        if converted_to:
            reply.converted_to = converted_to
    if request.format == "canvas":
        return gradebooks.canvas(grades, title, points)
    return gradebooks.moodle(grades, title, points, request.match or None)


def gradebook_scores(sheet: Sheet, request: GradebookScoresRequest) -> GradebookScores:
    _refuse_raw_with_a_scale(raw=request.raw, has_scale=bool(request.scale))
    grades = [grade for grade in sheet.grades if grade.student]
    typed = "" if request.raw else request.scale or scales.GRADEBOOK_SCALES.get(request.product, "")
    moved, converted_to = _converted(sheet, grades, typed) if typed else (grades, "")
    reply = GradebookScores(converted_to=converted_to)
    # A graded student with no LTI id may also have a course row with no entry, so hold back zeros.
    strays = [each.who for each in grades if each.standing and each.student and not each.student.lti_id]
    hold = f"A 0 waits, as the course has not named {listed(strays, max_bytes=200)}, who may be this student."
    for grade, there in zip(grades, moved, strict=True):
        assert grade.student
        is_scored = grade.standing or grade.adjustment
        reply.scores.add(
            **{field: getattr(grade.student, field) for field in ("student_id", "name", "lti_id")},
            score=f"{there.score:.2f}",
            hold=hold if strays and not is_scored else "",
            comment=f"In the arena: {grade.score:.2f}, {grade.letter if is_scored else grade.status}.",
        )
    return reply


def _converted(sheet: Sheet, grades: list[Grade], typed: str) -> tuple[list[Grade], str]:
    """Returns the converted grades, and the gradebook's scale as text, or "" if it equals ours."""
    ours = [scales.Letter(name=each.name, lowest=each.lowest) for each in sheet.grading.letters]
    with reraising(ValueError, invalid):
        convert = scales.converter(ours, theirs := scales.read_letters(typed))
    moved = [
        replace(grade, score=convert(grade.score)) if grade.standing or grade.adjustment else grade
        for grade in grades
    ]
    return moved, "" if ours == theirs else scales.written(theirs)


def _refuse_raw_with_a_scale(*, raw: bool, has_scale: bool) -> None:
    if raw and has_scale:
        raise invalid("--raw sends scores as they are, so it takes no --scale; give one or the other.")


def _section(grades: list[Grade], typed: str) -> list[Grade]:
    sections = sorted({each.student.section for each in grades if each.student and each.student.section})
    alike = (
        [typed] if typed in sections else [each for each in sections if each.lower() == typed.strip().lower()]
    )
    if not alike:
        known = f"it has {listed(sections)}" if sections else "import one that has a column Section"
        raise not_found(f"The roster has no section {typed[:60]!r}; {known}.")
    return [each for each in grades if each.student and each.student.section == alike[0]]
