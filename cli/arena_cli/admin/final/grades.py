from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from google.protobuf.empty_pb2 import Empty

from arena_cli.admin.session import Fields, perform
from arena_cli.new_files import new_file
from arena_cli.options import JsonOption
from arena_cli.output import print_table, say
from arena_common.errors import ArenaError, UsageError
from arena_common.files import write_private
from arena_proto.v1.final_pb2 import FinalRequest
from arena_proto.v1.registry_pb2 import StaffRequest

if TYPE_CHECKING:
    from arena_grading.scoring.grades import Grade, Grading
    from arena_ops.staff import Staff

DEFAULT_TITLE, DEFAULT_POINTS = "Othello Arena", "100"
TIMEOUT_SECONDS = 300

app = typer.Typer(help="Grades, from the final.", no_args_is_help=True)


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
def show(context: typer.Context, as_json: JsonOption = False) -> None:
    """Show every student's score and letter."""
    from arena_grading.scoring.gradebooks import plain_row

    async def call(staff: "Staff") -> Fields:
        grading, grades, missing = await _gather(staff)
        for handle, reason in missing.items():
            say(f"{handle} {reason}.")
        return {
            "sae_weight": grading.sae_weight,
            "possible_league_points": grading.possible_points,
            "letters": [{"name": each.name, "lowest": each.lowest} for each in grading.letters],
            "grades": [plain_row(grade, grading) for grade in grades],
        }

    perform(context, call, as_json, _show)


@app.command()
def export(
    context: typer.Context,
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
        list[str] | None,
        typer.Option(
            metavar="HANDLE", help="An account whose work is to earn no student a grade. Repeatable."
        ),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Write the grades as plain CSV, or in the form that Canvas or Moodle imports."""
    from arena_grading.scoring import gradebooks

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

    async def call(staff: "Staff") -> Fields:
        grading, grades, missing = await _gather(staff)
        await _refuse_if_unsettled(staff, allow_missing or [], for_students=form is not Format.csv)
        _refuse_if_missing(missing, allow_missing or [])
        if form is Format.csv:
            content = gradebooks.plain(grades, grading)
        elif form is Format.canvas:
            content = gradebooks.canvas(grades, title, possible)
        else:
            content = gradebooks.moodle(grades, title, possible, match)
        _write(file, content, force)
        written = [grade for grade in grades if grade.student or form is Format.csv]
        return {
            "file": str(file),
            "students": len(written),
            "zeros": [{"student": each.who, "status": each.status} for each in written if not each.standing],
            "left_out": [each.handle for each in grades if not each.student and form is not Format.csv],
        }

    perform(context, call, as_json, _show_export)


async def _gather(staff: "Staff") -> "tuple[Grading, list[Grade], dict[str, str]]":
    from arena_grading.scoring.grades import Grading, uncredited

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
    grading = Grading(league.standings, final.environments, final.sae_weight, letters)
    grades = grading.grades(roster.students, accounts)
    if not league.published:
        say("Warning: the final is not published yet, so these grades may still change.")
    return grading, grades, uncredited(grades, roster, accounts)


async def _refuse_if_unsettled(staff: "Staff", allowed: list[str], *, for_students: bool) -> None:
    """Until publication. Students see a gradebook, so that also waits for the look at each match."""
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


def _show(report: Fields) -> None:
    def figure(value: float | None, decimals: int) -> str:
        return "" if value is None else f"{value:.{decimals}f}"

    print_table(
        ["Student id", "Name", "Handle", ">SAE", ">Points", ">Score", "Letter", "Status", "Alias"],
        (
            [
                *(row["student_id"], row["name"], row["handle"]),
                *(figure(row["sae"], 4), figure(row["league_points"], 1), figure(row["score"], 2)),
                *(row["letter"], row["status"], row["alias"]),
            ]
            for row in report["grades"]
        ),
    )
    weight, possible = report["sae_weight"], report["possible_league_points"]
    if possible:
        print(f"\nScore = 100 x ({weight:g} x SAE + {1 - weight:g} x points / {possible}).")
    else:
        print("\nScore = 100 x SAE, since a lone entrant has no league games.")
    print("Letters from:", ", ".join(f"{each['name']} {each['lowest']:g}" for each in report["letters"]))


def _show_export(export: Fields) -> None:
    from arena_client.boards.rule_words import counted

    print(f"Wrote {counted(export['students'], 'grade')} to {export['file']}.")
    for each in export["zeros"]:
        print(f"0 for {each['student']}: {each['status']}")
    if export["left_out"]:
        print(f"Left out, as not on the roster: {', '.join(export['left_out'])}")
