from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated

import typer

from arena_cli.admin.session import Commands, Session
from arena_cli.new_files import new_file, refuse_to_overwrite
from arena_cli.options import argument, flag, option
from arena_cli.output import print_fields, print_table, say
from arena_client.boards.rule_words import counted
from arena_common.errors import ArenaError, UsageError
from arena_common.roster_file import CHOOSABLE, read_links, read_roster
from arena_ops.staff import Staff
from arena_proto.v1 import people_pb2 as pb
from arena_proto.v1.registry_pb2 import StaffRequest

app = Commands("The class list, which links accounts to student ids.")

STUDENT_HELP = "A student id, or a username or email that only one student has."

Column = Annotated[str | None, option("TITLE", "If its title is not a usual one.")]
DryRun = Annotated[bool, flag("--dry-run", "Report, and change nothing.")]
OverrideObjections = Annotated[
    bool, flag("--override", "Although it moves a link, or removes many or someone with uploads.")
]

Override = Annotated[bool, flag("--override", "Although the change of section makes an upload late.")]


@app.command("import")
def import_roster(
    session: Session,
    file: Annotated[Path, argument("FILE", "CSV, as a spreadsheet, Canvas or Moodle saves it.")],
    approve: Annotated[bool, flag("--approve", "Approve the pending accounts that are linked.")] = False,
    dry_run: DryRun = False,
    override: OverrideObjections = False,
    invite: Annotated[
        Path | None, option("LINKS.csv", "Write an invitation for each student who has no account.")
    ] = None,
    id_column: Column = None,
    github_column: Column = None,
    handle_column: Column = None,
    name_column: Column = None,
    email_column: Column = None,
    username_column: Column = None,
    section_column: Column = None,
) -> None:
    """Replace the roster, and report what changed and what did not match."""
    titles = (
        id_column,
        github_column,
        handle_column,
        name_column,
        email_column,
        username_column,
        section_column,
    )
    roster = read_roster(
        _read(file), {name: title for name, title in zip(CHOOSABLE, titles, strict=True) if title}
    )
    request = pb.ImportRosterRequest(
        actor=session.actor, rows=roster.rows(), approve=approve, dry_run=dry_run, override=override
    )
    with _invitations_file(None if dry_run else invite) as links:
        report = session.ask(lambda staff: staff.people.ImportRoster(request))
        invited = _invite(session, links) if links else None
    for note in roster.notes:
        say(note)
    if session.as_json:
        print_fields(report, columns=roster.columns, **({"invited": invited.invited} if invited else {}))
        return
    print("Columns:", ", ".join(f"{name} from {title!r}" for name, title in roster.columns.items()))
    _show_report(report, with_unlinked=not invited)
    if invited:
        _show_invitations(invited, invite)


@app.command()
def sync(session: Session, dry_run: DryRun = False, override: OverrideObjections = False) -> None:
    """Replace the roster with the connected course's active students."""
    from arena_common.lms.members import read_class  # here, since no other command should wait for aiohttp

    async def call(staff: Staff) -> pb.RosterReport:
        rows = await read_class(staff, staff.actor)
        request = pb.ImportRosterRequest(actor=staff.actor, rows=rows, dry_run=dry_run, override=override)
        return await staff.people.ImportRoster(request)

    session.perform(call, lambda report: _show_report(report, with_unlinked=False))


@app.command("invite")
def invite_students(session: Session, file: Annotated[Path, typer.Argument(metavar="LINKS.csv")]) -> None:
    """Write an invitation for each student who has no account. Earlier ones still work."""
    with _invitations_file(file) as links:
        assert links
        invited = _invite(session, links)
    if session.as_json:
        print_fields(file=str(file), invited=invited.invited)
    else:
        _show_invitations(invited, file)


@app.command("list")
def list_roster(session: Session) -> None:
    """List every student, and the accounts that are no student's."""
    request = StaffRequest(actor=session.actor)
    session.perform(lambda staff: staff.people.GetRoster(request), _show_roster)


@app.command()
def link(
    session: Session,
    student: Annotated[str | None, argument("STUDENT", STUDENT_HELP)] = None,
    handle: Annotated[str | None, typer.Argument(metavar="HANDLE")] = None,
    file: Annotated[
        Path | None,
        typer.Option("--file", metavar="FILE", help="CSV with Handle, and Student ID, Username or Email."),
    ] = None,
    approve: Annotated[bool, flag("--approve", "Approve the accounts, if pending.")] = False,
    override: Override = False,
) -> None:
    """Say whose an account is, for one student or a file of them. It lasts across imports."""
    if file and not student:
        links = read_links(_read(file))
    elif student and handle and not file:
        links = [(student, handle)]
    else:
        raise UsageError("Say whom to link: give either STUDENT and HANDLE, or --file.")

    wanted = [pb.LinkStudentsRequest.Link(student=name, handle=account) for name, account in links]
    request = pb.LinkStudentsRequest(actor=session.actor, links=wanted, approve=approve, override=override)
    session.perform(lambda staff: staff.people.LinkStudents(request), _show_links)


@app.command()
def unlink(
    session: Session, student: Annotated[str, argument("STUDENT", STUDENT_HELP)], override: Override = False
) -> None:
    """Part a student from their account. Only `link` joins those two again."""
    request = pb.UnlinkStudentRequest(actor=session.actor, student=student, override=override)
    session.perform(lambda staff: staff.people.UnlinkStudent(request), _show_links)


def _read(file: Path) -> bytes:
    try:
        return file.expanduser().read_bytes()
    except OSError as error:
        raise UsageError(
            f"{file} can't be read: {error.strerror}. Check its path and permissions."
        ) from error


@contextmanager
def _invitations_file(file: Path | None) -> Iterator[IO[bytes] | None]:
    """Opened first, so that nothing changes where it can't be written."""
    if file is None:
        yield None
        return
    refuse_to_overwrite([file.expanduser()])
    try:
        with new_file(file.expanduser()) as links:
            yield links
    except OSError as error:
        raise ArenaError(f"{file} can't be written: {error.strerror}. Choose another place.") from error


def _invite(session: Session, links: IO[bytes]) -> pb.Invitations:
    invited = session.ask(lambda staff: staff.people.Invite(StaffRequest(actor=staff.actor)))
    links.write(invited.content.encode())
    return invited


def _show_invitations(invited: pb.Invitations, file: Path | None) -> None:
    print(f"Wrote {counted(invited.invited, 'invitation')} to {file}, each good once and for 30 days.")
    print("Whoever has a link can become that student, so send each student only their own.")
    if invited.with_account:
        print(f"Left out, as they have an account: {invited.with_account}.")
    _show_some("With no email address", invited.without_email)


def _show_links(reply: pb.RosterStudents) -> None:
    for student in reply.students:
        who = f"{student.student_id} {student.name}".strip()
        if student.HasField("account"):
            print(f"{who} is linked to {student.account.handle}, which is {student.account.status}.")
        else:
            print(f"{who} has no account, and scores 0 unless one is linked.")


def _show_report(report: pb.RosterReport, *, with_unlinked: bool) -> None:
    roster = report.roster
    _show_count(roster)
    if len(report.added) < len(roster.students) or report.removed:
        _show_some("Added", report.added)
        _show_some("Removed", report.removed)
        for change in report.changed:
            print(f"Changed: {change.student_id}'s {change.field}, from {change.old!r} to {change.new!r}")
        if not (report.added or report.removed or report.changed):
            print("The roster is the same as before.")
    _show_some("Approved", report.approved)
    unmatched = [student for student in roster.students if not student.HasField("account")]
    if unmatched and with_unlinked:
        print()
        print_table(
            ["Student id", "Name", "Not linked, because"],
            ([each.student_id, each.name, each.problem] for each in unmatched),
        )
        print("To link them: arena admin roster link STUDENT HANDLE, or --file FILE for many.")
    _show_outsiders(roster)
    if report.dry_run:
        if report.objections:
            print("\nWithout --override this import is refused, because students could lose their grades:")
            print("\n".join(f"  {objection}" for objection in report.objections))
        print("\nThis was a dry run, so nothing has changed.")


def _show_roster(roster: pb.Roster) -> None:
    if not roster.students:
        print("There is no roster; import one with `arena admin roster import FILE`.")
        return
    print_table(
        ["Student id", "Name", "Section", "Account", "Status"],
        (
            [
                *(each.student_id, each.name, each.section),
                *(
                    (each.account.handle, each.account.status)
                    if each.HasField("account")
                    else ("", each.problem)
                ),
            ]
            for each in roster.students
        ),
    )
    print()
    _show_count(roster)
    _show_outsiders(roster)


def _show_count(roster: pb.Roster) -> None:
    linked = sum(student.HasField("account") for student in roster.students)
    print(f"Students: {len(roster.students)}, of whom {linked} linked to an account.")


def _show_some(label: str, names: Sequence[str]) -> None:
    if names:
        print(f"{label} ({len(names)}): {', '.join(names)}")


def _show_outsiders(roster: pb.Roster) -> None:
    if roster.not_on_roster:
        print()
        print_table(
            ["Not on the roster", "GitHub", "Status"],
            ([each.handle, each.github_login, each.status] for each in roster.not_on_roster),
        )
