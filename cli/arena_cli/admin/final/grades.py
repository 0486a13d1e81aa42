from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from arena_cli.admin.final import gradebook, regrades
from arena_cli.admin.final.gradebook import AllowMissing
from arena_cli.admin.rounds.following import after_start
from arena_cli.admin.rounds.printing import show_round
from arena_cli.admin.session import Commands, Handle, Session, Yes, confirm
from arena_cli.new_files import new_file
from arena_cli.options import argument, flag, option
from arena_cli.output import print_fields, print_table, say
from arena_client.boards.rule_words import counted
from arena_common.errors import ArenaError, UsageError
from arena_common.files import write_private
from arena_grading.scoring.gradebooks import PLAIN_HEADS
from arena_ops.staff import Staff
from arena_proto.v1 import grades_pb2 as pb
from arena_proto.v1.registry_pb2 import StaffRequest
from arena_proto.v1.scheduler_pb2 import Round

TIMEOUT_SECONDS = 300
UNPUBLISHED = "Warning: the final is not published yet, so these grades may still change."

app = Commands("Grades, from the final.")


class Format(StrEnum):
    csv = "csv"
    canvas = "canvas"
    moodle = "moodle"


class Match(StrEnum):
    idnumber = "idnumber"
    id = "id"
    email = "email"
    username = "username"


@app.command()
def show(session: Session) -> None:
    """Show every student's score and letter, and how far luck could move them."""
    sheet = session.ask(lambda staff: staff.grades.GetGradeSheet(pb.GradeSheetRequest(actor=staff.actor)))
    if not sheet.final_is_published:
        say(UNPUBLISHED)
    for handle, reason in sorted(sheet.uncredited.items()):
        say(f"{handle} {reason}.")
    if session.as_json:
        print_fields(sheet, grades=[_as_in_the_csv(grade) for grade in sheet.grades])
    else:
        _show(sheet)


@app.command()
def adjust(
    session: Session,
    handle: Handle,
    reason: Annotated[str, option("TEXT", "The student sees it.")],
    score: Annotated[str, option("N", "From 0 to 100. No late penalty comes off it.")] = "",
    remove: Annotated[bool, flag("--remove", "Go back to the formula.")] = False,
) -> None:
    """Set one student's score by hand."""
    request = pb.AdjustGradeRequest(
        actor=session.actor, handle=handle, score=score, reason=reason, remove=remove
    )
    session.perform(
        lambda staff: staff.grades.AdjustGrade(request),
        lambda grade: print(f"{grade.handle} has {grade.score:.2f}, which is {grade.letter}."),
    )


@app.command()
def references(
    session: Session,
    names: Annotated[
        list[str] | None, argument("NAME...", "random, greedy, lookahead, template, or a staff upload's id.")
    ] = None,
    wait: Annotated[bool, flag("--follow", "Show its progress, and then its results.")] = False,
) -> None:
    """Have reference agents, by default random and template, play the final. They count for nobody."""

    async def call(staff: Staff) -> Round:
        started = await staff.grades.PlayReferences(pb.PlayReferencesRequest(actor=staff.actor, names=names))
        return await after_start(staff, started, wait=wait)

    session.perform(call, show_round)


@app.command()
def scale(
    session: Session,
    letters: Annotated[str, argument("LETTERS", 'Such as "A template + 20, B template + 5, F 0".')],
) -> None:
    """Set each letter's lowest score, by number or against a reference agent."""
    request = pb.SetScaleRequest(actor=session.actor, letters=letters)
    session.perform(lambda staff: staff.grades.SetScale(request), _show_scale)


@app.command()
def release(session: Session, allow_missing: AllowMissing = None, yes: Yes = False) -> None:
    """Let each student see their own grade, and ask for a regrade."""
    if not yes:
        confirm("Show every student their own grade?")
    request = pb.ReleaseGradesRequest(actor=session.actor, allow_missing=allow_missing)
    session.perform(
        lambda staff: staff.grades.ReleaseGrades(request, timeout=TIMEOUT_SECONDS),
        lambda sheet: print("Each student can see their own grade at /grade, with any later change."),
    )


@app.command()
def withhold(session: Session) -> None:
    """Hide grades from students again."""
    session.perform(
        lambda staff: staff.grades.WithholdGrades(StaffRequest(actor=staff.actor)),
        lambda sheet: print("Students no longer see their grades."),
    )


app.command()(gradebook.send)
app.command("regrades")(regrades.list_requests)
app.command()(regrades.answer)


@app.command()
def export(
    session: Session,
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    form: Annotated[Format, typer.Option("--format", help="What will read the file.")] = Format.csv,
    section: Annotated[str | None, option("NAME", "Only this section's students.")] = None,
    assignment: Annotated[
        str | None, option("TITLE", "Its name in Canvas or Moodle. By default Othello Arena.")
    ] = None,
    points: Annotated[str | None, option("N", "Its points possible there. By default 100.")] = None,
    scale: Annotated[
        str | None, option("LETTERS", 'The course\'s letters there, such as "A 90, B 80, F 0".')
    ] = None,
    raw: Annotated[
        bool, flag("--raw", "Send scores as they are, although their letters may change.")
    ] = False,
    match: Annotated[
        Match | None,
        typer.Option(help="The field that Moodle knows students by.", show_default="the roster's ids"),
    ] = None,
    allow_missing: AllowMissing = None,
    force: Annotated[bool, flag("--force", "Replace FILE if it exists.")] = False,
) -> None:
    """Write the grades as plain CSV, or for Canvas or Moodle with each score where it keeps its letter."""
    if file.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise UsageError(
            f"Grades are written as CSV, which spreadsheets open; name the file {file.stem}.csv."
        )
    request = pb.ExportGradesRequest(
        actor=session.actor,
        format=form,
        section=section,
        assignment=assignment,
        points=points,
        scale=scale,
        raw=raw,
        match=match,
        allow_missing=allow_missing,
    )
    exported = session.ask(lambda staff: staff.grades.ExportGrades(request, timeout=TIMEOUT_SECONDS))
    if not exported.final_is_published:
        say(UNPUBLISHED)
    _write(file, exported.content.encode(), force)
    if exported.converted_to:
        say(
            f"Each score was moved to keep its letter on the scale {exported.converted_to}. "
            "If your course has another, give it as --scale. --raw sends scores as they are."
        )
    _report_export(file, exported, session.as_json)


def _write(file: Path, content: bytes, force: bool) -> None:
    try:
        if force:
            write_private(file, content)
        else:
            with new_file(file) as saved:
                saved.write(content)
    except FileExistsError:
        raise ArenaError(
            f"{file} exists already; choose another name, or add --force to replace it."
        ) from None
    except OSError as error:
        raise ArenaError(f"{file} can't be written: {error.strerror}. Choose another place.") from error


def _as_in_the_csv(grade: pb.Grade) -> dict[str, object]:
    def value(name: str) -> object:
        is_missing = grade.DESCRIPTOR.fields_by_name[name].has_presence and not grade.HasField(name)  # type: ignore[arg-type]
        return None if is_missing else getattr(grade, name)

    return {name: value(name) for name in PLAIN_HEADS} | {"on_roster": "yes" if grade.on_roster else "no"}


def _show(sheet: pb.GradeSheet) -> None:
    def cells(grade: pb.Grade) -> list[object]:
        note = ", adjusted" if grade.adjustment else f", late -{grade.penalty:g}" if grade.penalty else ""
        return [
            *(grade.student_id, grade.name, grade.handle),
            *((f"{grade.sae:.4f}", f"{grade.league_points:.1f}") if grade.rank else ("", "")),
            *(f"{grade.score:.2f}", grade.letter, grade.status + note, grade.alias),
            f"{grade.score_low:.1f} to {grade.score_high:.1f}" if grade.HasField("score_low") else "",
            f"{grade.rank} ({grade.best_rank} to {grade.worst_rank})" if grade.rank else "",
        ]

    heads = ["Student id", "Name", "Handle", ">SAE", ">Points", ">Score", "Letter", "Status", "Alias"]
    print_table([*heads, ">95% range", ">Rank"], map(cells, sheet.grades))
    if possible := sheet.possible_league_points:
        print(
            f"\nScore = 100 x ({sheet.sae_weight:g} x SAE + {1 - sheet.sae_weight:g} x points / {possible})."
        )
    else:
        print("\nScore = 100 x SAE, since a lone entrant has no league games.")
    _show_scale(sheet)


def _show_scale(sheet: pb.GradeSheet) -> None:
    print("Letters from:", ", ".join(f"{each.name} {each.lowest:g}" for each in sheet.letters))
    if sheet.references:
        print(
            "References:",
            ", ".join(f"{each.name} {each.score:.2f} ({each.letter})" for each in sheet.references),
        )


def _report_export(file: Path, exported: pb.ExportedGrades, as_json: bool) -> None:
    if as_json:
        print_fields(
            file=str(file),
            students=exported.students,
            zeros=list(exported.zeros),
            left_out=list(exported.left_out),
            converted_to=exported.converted_to or None,
        )
        return
    print(f"Wrote {counted(exported.students, 'grade')} to {file}.")
    for zero in exported.zeros:
        print(f"0 for {zero.student}: {zero.status}")
    if exported.left_out:
        print(f"Left out, as not on the roster: {', '.join(exported.left_out)}")
