"""`arena admin grades send`."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

from arena_cli.admin.session import Session
from arena_cli.options import flag, option
from arena_cli.output import print_fields, print_table, progress, say
from arena_common.errors import ArenaError
from arena_ops.staff import Staff

if TYPE_CHECKING:
    from arena_common.lms.sending import Report

AllowMissing = Annotated[
    list[str] | None, option("HANDLE", "An account whose work is to earn no student a grade. Repeatable.")
]


def send(
    session: Session,
    column: Annotated[str, option("TITLE", "Which of the arena's columns, if it has several.")] = "",
    scale: Annotated[
        str | None, option("LETTERS", 'The course\'s letters there, or "" for those that it comes with.')
    ] = None,
    raw: Annotated[
        bool, flag("--raw", "Send scores as they are, although their letters may change.")
    ] = False,
    allow_missing: AllowMissing = None,
    again: Annotated[bool, flag("--again", "Send even those that the gradebook has accepted.")] = False,
) -> None:
    """Send released grades to the connected course. It sends what has changed, and keeps your choices."""
    from arena_common.lms import sending  # here, since no other command should wait for aiohttp

    async def call(staff: Staff) -> tuple[int, "Report"]:
        choices = sending.Choices(column, scale, raw, allow_missing or (), again)
        begun = await sending.begin(staff, staff.actor, choices)
        with progress("Grades") as show:
            return await begun.run(show), await sending.report(staff, staff.actor)

    newly_sent, report = session.ask(call)
    counts = Counter(each.result for each in report.results)
    if report.converted_to:
        say(
            f"Each score was moved to keep its letter on the scale {report.converted_to}. "
            "If your course has another, send again with --scale. --raw sends scores as they are."
        )
    if session.as_json:
        print_fields(report, newly_sent=newly_sent)
    else:
        rows = ([each.student_id, each.name, each.score, each.result, each.reason] for each in report.results)
        print_table(["Student id", "Name", ">Score", "Result", "Reason"], rows)
        has = f"{counts[sending.SENT]} of {counts.total()} grades"
        print(f'\n"{report.column}" has {has}, {newly_sent} of them new.')
    if lacking := counts.total() - counts[sending.SENT]:
        raise ArenaError(
            f"{report.problem} The gradebook lacks {lacking}; the same command sends only those.".strip()
        )
