from typing import Annotated

from arena_cli.admin.rounds.printing import show_list
from arena_cli.admin.session import Commands, Handle, Session
from arena_cli.options import option
from arena_cli.output import print_table
from arena_proto.v1 import classroom_pb2 as pb
from arena_proto.v1.registry_pb2 import StaffRequest
from arena_proto.v1.scheduler_pb2 import RoundList

app = Commands("The class at a glance.")


@app.command()
def overview(session: Session) -> None:
    """Say where the term stands, and what needs a person next."""

    def show(found: pb.Overview) -> None:
        print(found.stage)
        print(
            f"Students: {found.students}. With an account: {found.with_account}. "
            f"With an active upload: {found.with_active_upload}."
        )
        for task in found.tasks:
            print(f"To do: {task.text}.")

    session.perform(lambda staff: staff.classroom.GetOverview(StaffRequest(actor=staff.actor)), show)


@app.command("list")
def list_class(
    session: Session,
    search: Annotated[str, option("TEXT", "A part of a name, id, email or handle.")] = "",
    section: Annotated[str, option("NAME", "Only this section.")] = "",
    only: Annotated[
        str,
        option(
            "FILTER",
            "no-account, not-approved, off-roster, no-upload, faults, unread, question or extension.",
        ),
    ] = "",
) -> None:
    """List each student with their upload, runs, faults, review, extension and grade."""
    request = pb.ListClassRequest(actor=session.actor, search=search, section=section, only=only)
    session.perform(lambda staff: staff.classroom.ListClass(request), lambda found: _show_rows(*found.rows))


@app.command()
def show(session: Session, handle: Handle) -> None:
    """Show one student's row, and their runs."""

    def show_student(found: pb.StudentDetail) -> None:
        _show_rows(found.row)
        if found.runs:
            print()
            show_list(RoundList(rounds=found.runs))

    session.perform(lambda staff: staff.classroom.GetStudent(staff.account_request(handle)), show_student)


def _show_rows(*rows: pb.ClassRow) -> None:
    def cells(row: pb.ClassRow) -> list[object]:
        student, account, activity = row.student, row.student.account, row.activity
        return [
            *(student.student_id, student.name, student.section),
            f"{account.handle} ({account.status})" if account.blocker else account.handle,
            *(activity.active_id or "", row.runs),
            f"{row.faults.count} of {row.faults.environments}" if row.faults.count else "",
            *(activity.review, activity.extension),
            f"{row.grade.score:.2f} {row.grade.letter}" if row.HasField("grade") else "",
        ]

    heads = [
        "Student id",
        "Name",
        "Section",
        "Account",
        ">Upload",
        ">Runs",
        ">Faults",
        "Review",
        "Extension",
        "Grade",
    ]
    print_table(heads, map(cells, rows))
