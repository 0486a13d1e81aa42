from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from google.protobuf.empty_pb2 import Empty

from arena_cli.admin.session import Commands, Session
from arena_cli.new_files import new_file
from arena_cli.options import flag, option
from arena_cli.output import print_fields, print_table, say
from arena_client.boards.rule_words import counted
from arena_common.errors import ArenaError, UsageError
from arena_common.files import write_private
from arena_grading.scoring import gradebooks
from arena_grading.scoring.gradebooks import plain_row
from arena_grading.scoring.grades import Grade, GradeSheet, grade_final
from arena_ops.staff import Staff
from arena_proto.v1.final_pb2 import FinalRequest
from arena_proto.v1.people_pb2 import RosterStudent
from arena_proto.v1.registry_pb2 import StaffRequest

DEFAULT_TITLE, DEFAULT_POINTS = "Othello Arena", "100"
TIMEOUT_SECONDS = 300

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
    """Show every student's score and letter."""
    sheet = session.ask(_fetch_sheet)
    for handle, reason in sheet.uncredited.items():
        say(f"{handle} {reason}.")
    if session.as_json:
        print_fields(
            sae_weight=sheet.grading.sae_weight,
            possible_league_points=sheet.grading.possible_points,
            letters=list(sheet.grading.letters),
            grades=[plain_row(grade, sheet.grading) for grade in sheet.grades],
        )
    else:
        _show(sheet)


@app.command()
def export(
    session: Session,
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    form: Annotated[Format, typer.Option("--format", help="What will read the file.")] = Format.csv,
    assignment: Annotated[
        str | None,
        typer.Option(metavar="TITLE", help="Its name in Canvas or Moodle.", show_default=DEFAULT_TITLE),
    ] = None,
    points: Annotated[
        str | None,
        typer.Option(
            metavar="N", help="Its points possible in Canvas or Moodle.", show_default=DEFAULT_POINTS
        ),
    ] = None,
    match: Annotated[
        Match | None,
        typer.Option(help="The field that Moodle knows students by.", show_default="the roster's ids"),
    ] = None,
    allow_missing: Annotated[
        list[str] | None, option("HANDLE", "An account whose work is to earn no student a grade. Repeatable.")
    ] = None,
    force: Annotated[bool, flag("--force", "Replace FILE if it exists.")] = False,
) -> None:
    """Write the grades as plain CSV, or in the form that Canvas or Moodle imports."""
    if file.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise UsageError(
            f"Grades are written as CSV, which spreadsheets open; name the file {file.stem}.csv."
        )
    if form is Format.csv and (assignment, points) != (None, None):
        raise UsageError("--assignment and --points are for a gradebook; add --format canvas or moodle.")
    if match and form is not Format.moodle:
        raise UsageError("--match is for Moodle; add --format moodle, or leave it out.")
    title = DEFAULT_TITLE if assignment is None else assignment.strip()
    gradebooks.check_title(title, for_canvas=form is Format.canvas)
    possible = gradebooks.read_points(DEFAULT_POINTS if points is None else points)

    async def fetch_settled(staff: Staff) -> GradeSheet:
        sheet = await _fetch_sheet(staff)
        await _refuse_if_unsettled(staff, allow_missing or [], for_students=form is not Format.csv)
        _refuse_if_missing(sheet.uncredited, allow_missing or [])
        return sheet

    sheet = session.ask(fetch_settled)
    if form is Format.csv:
        content = gradebooks.plain(sheet.grades, sheet.grading)
    elif form is Format.canvas:
        content = gradebooks.canvas(sheet.grades, title, possible)
    else:
        content = gradebooks.moodle(sheet.grades, title, possible, match)
    _write(file, content, force)
    written = [grade for grade in sheet.grades if grade.student or form is Format.csv]
    left_out = [grade.handle for grade in sheet.grades if not grade.student and form is not Format.csv]
    _report_export(file, written, left_out, session.as_json)


async def _fetch_sheet(staff: Staff) -> GradeSheet:
    # These come first, as they refuse someone who is not staff.
    accounts = (await staff.accounts.ListAccounts(StaffRequest(actor=staff.actor))).accounts
    roster = await staff.people.GetRoster(StaffRequest(actor=staff.actor))
    final = await staff.final.GetFinal(FinalRequest(actor=staff.actor))
    if not final.HasField("round_id"):
        raise ArenaError("Grades come from the final, which has not started; see `arena admin final show`.")
    league = await staff.rounds.GetRound(staff.round_request(final.round_id))
    if league.status != "finished":
        raise ArenaError(
            f"Grades come from the final, which is {league.status}; ask again once it has finished."
        )
    letters = (await staff.competition.GetTerms(Empty())).letters
    if not league.published:
        say("Warning: the final is not published yet, so these grades may still change.")
    return grade_final(final, league, letters, roster, accounts)


async def _refuse_if_unsettled(staff: Staff, allowed: list[str], *, for_students: bool) -> None:
    """Students can see a gradebook, so exporting one also waits for a look at each code match."""
    request = FinalRequest(actor=staff.actor, without=allowed, with_copying=for_students)
    final = await staff.final.GetFinal(request, timeout=TIMEOUT_SECONDS)
    if waits := [*final.unsettled, *(final.copying if final.copying_waits else ())]:
        remedy = ["--allow-missing HANDLE exports one person as they stand."] if final.unsettled else []
        raise ArenaError(
            "\n".join(["Nothing was written, as these grades are not settled.", *waits, *remedy])
        )


def _refuse_if_missing(missing: dict[str, str], allowed: list[str]) -> None:
    excused = {handle.lower() for handle in allowed}
    if named := [f"{handle} {reason}" for handle, reason in missing.items() if handle.lower() not in excused]:
        raise ArenaError(
            f"Nothing was written, because students could get 0 or no grade: {'; '.join(named)}. "
            "Link a student's account with `arena admin roster link STUDENT HANDLE`, "
            "and until publication let work that did not play do so with `final admit`. "
            "For each who is to get no credit, such as a student who has left, add --allow-missing HANDLE."
        )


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


def _show(sheet: GradeSheet) -> None:
    def cells(grade: Grade) -> list[object]:
        student, standing = grade.student or RosterStudent(), grade.standing
        return [
            *(student.student_id, student.name, grade.handle),
            *((f"{standing.sae:.4f}", f"{standing.points:.1f}") if standing else ("", "")),
            *(f"{grade.score:.2f}", grade.letter, grade.status, standing.alias if standing else ""),
        ]

    print_table(
        ["Student id", "Name", "Handle", ">SAE", ">Points", ">Score", "Letter", "Status", "Alias"],
        map(cells, sheet.grades),
    )
    grading = sheet.grading
    if possible := grading.possible_points:
        sae, league = grading.sae_weight, grading.league_weight
        print(f"\nScore = 100 x ({sae:g} x SAE + {league:g} x points / {possible}).")
    else:
        print("\nScore = 100 x SAE, since a lone entrant has no league games.")
    print("Letters from:", ", ".join(f"{each.name} {each.lowest:g}" for each in grading.letters))


def _report_export(file: Path, written: list[Grade], left_out: list[str], as_json: bool) -> None:
    zeros = [grade for grade in written if not grade.standing]
    if as_json:
        listed = [{"student": grade.who, "status": grade.status} for grade in zeros]
        print_fields(file=str(file), students=len(written), zeros=listed, left_out=left_out)
        return
    print(f"Wrote {counted(len(written), 'grade')} to {file}.")
    for grade in zeros:
        print(f"0 for {grade.who}: {grade.status}")
    if left_out:
        print(f"Left out, as not on the roster: {', '.join(left_out)}")
