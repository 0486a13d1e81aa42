from typing import Annotated

import typer
from google.protobuf.empty_pb2 import Empty

from arena_cli.admin.session import Commands, Handle, Session
from arena_cli.options import argument, flag
from arena_cli.output import print_fields, print_table
from arena_common.errors import UsageError
from arena_common.terms_text import terms_as_text
from arena_ops.staff import Staff
from arena_proto.v1 import competition_pb2 as pb
from arena_proto.v1.registry_pb2 import StaffRequest

app = Commands("What can be changed while the arena runs.")

Override = Annotated[bool, flag("--override", "Change it although that makes an upload late.")]


@app.command()
def show(session: Session) -> None:
    """The settings in force, and who has an extension."""
    terms, extensions = session.ask(_read_terms)
    if session.as_json:
        print_fields(terms, extensions)
        return
    _show(terms)
    if any(each.HasField("deadline") for each in extensions.sections):
        print()
        _show_sections(extensions)
    if extensions.extensions:
        print()
        print_table(
            ["Extension for", "Deadline"], ([each.handle, _deadline(each)] for each in extensions.extensions)
        )


@app.command("set")
def change(
    session: Session,
    pairs: Annotated[list[str], typer.Argument(metavar="NAME=VALUE...")],
    override: Override = False,
) -> None:
    """Change settings at once. They override arena.toml; a round keeps the limits that it started with.

    For example: "deadline=2027-03-14 23:59 America/New_York" sae_weight=0.6 "letters=A 70, B 55, C 40, F 0"
    """
    values = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise UsageError(
                f'{pair!r} has no "="; write NAME=VALUE, with quotes around a value that has spaces.'
            )
        values[name.strip()] = value.strip()
    _change(session, values, [], override=override)


@app.command()
def reset(
    session: Session,
    names: Annotated[list[str], typer.Argument(metavar="NAME...")],
    override: Override = False,
) -> None:
    """Put settings back to arena.toml's value, or the default."""
    _change(session, {}, names, override=override)


@app.command()
def extend(
    session: Session,
    handle: Handle,
    when: Annotated[list[str] | None, argument("WHEN", "Such as 2027-03-16 23:59 America/New_York.")] = None,
    end: Annotated[bool, flag("--end", "End it now. What has arrived stays in time.")] = False,
    remove: Annotated[bool, flag("--remove", "Take the extension away.")] = False,
    override: Annotated[
        bool, flag("--override", "Shorten or remove it although that makes an upload late.")
    ] = False,
) -> None:
    """Give one student a later upload deadline."""

    if bool(when) + end + remove != 1:
        raise UsageError(
            'Give either a time, such as "2027-03-16 23:59 America/New_York", --end or --remove.'
        )
    until = " ".join(when) if when else None
    request = pb.ExtendDeadlineRequest(
        actor=session.actor, handle=handle, until=until, end_now=end, override=override
    )
    session.perform(lambda staff: staff.competition.ExtendDeadline(request), _show_deadline)


@app.command()
def section(
    session: Session,
    name: Annotated[str, argument("SECTION", "As the roster has it.")],
    when: Annotated[list[str] | None, argument("WHEN", "Such as 2027-03-16 23:59 America/New_York.")] = None,
    remove: Annotated[bool, flag("--remove", "Give it the general deadline again.")] = False,
    override: Override = False,
) -> None:
    """Give a section a deadline of its own, earlier or later than the general one."""
    if bool(when) == remove:
        raise UsageError('Give either a time, such as "2027-03-16 23:59 America/New_York", or --remove.')
    request = pb.SectionDeadlineRequest(
        actor=session.actor, section=name, override=override, until=" ".join(when) if when else None
    )
    session.perform(lambda staff: staff.competition.SetSectionDeadline(request), _show_sections)


def _show_sections(found: pb.ExtensionList) -> None:
    rows = ([each.name, each.students, _deadline(each)] for each in found.sections)
    print_table(["Section", ">Students", "Its own deadline"], rows)


async def _read_terms(staff: Staff) -> tuple[pb.Terms, pb.ExtensionList]:
    extensions = await staff.competition.ListExtensions(StaffRequest(actor=staff.actor))
    return await staff.competition.GetTerms(Empty()), extensions


def _change(session: Session, values: dict[str, str], names: list[str], *, override: bool) -> None:
    request = pb.ChangeTermsRequest(actor=session.actor, values=values, reset=names, override=override)
    session.perform(lambda staff: staff.competition.ChangeTerms(request), _show)


def _show_deadline(own: pb.OwnDeadline) -> None:
    print(f"Deadline for {own.handle}: {_deadline(own)}")


def _deadline(
    owner: pb.Terms | pb.OwnDeadline | pb.ExtensionList.Extension | pb.ExtensionList.Section,
) -> str:
    if not owner.HasField("deadline"):
        return "none"
    deadline = owner.deadline
    utc = deadline.last_second.ToJsonString().replace("T", " ").replace("Z", " UTC")
    both = utc if utc == deadline.local else f"{deadline.local} ({utc})"
    return f"through {both}" + (", which has passed" if deadline.passed else "")


def _show(terms: pb.Terms) -> None:
    values = terms_as_text(terms) | {"deadline": _deadline(terms)}
    print_table(
        ["Setting", "Value", "Set by staff"],
        ([name, value, "yes" if name in terms.changed else ""] for name, value in values.items()),
    )
    if terms.HasField("uploads_ended_at"):
        ended = terms.uploads_ended_at.ToJsonString()
        print(
            f"\nThe final started at {ended:.19}Z, which ended uploads for all who have no later extension."
        )
