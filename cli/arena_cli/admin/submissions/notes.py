"""`arena admin submissions diff`, `note`, `ask` and `notes`."""

from textwrap import indent
from typing import Annotated

from arena_cli.admin.session import Id, Session
from arena_cli.options import argument, flag
from arena_proto.v1 import review_pb2 as pb
from arena_proto.v1.registry_pb2 import SubmissionRequest


def diff(
    session: Session,
    submission_id: Id,
    template: Annotated[bool, flag("--template", "Against the template instead.")] = False,
) -> None:
    """Show what an upload changes in its owner's previous one."""

    def show(changes: pb.Changes) -> None:
        if not (template or changes.previous_id):
            print("No earlier upload of its owner's has files.")
            return
        print(f"Against {'the template' if template else f'submission {changes.previous_id}'}:")
        for file in changes.files:
            print(
                f"\n{file.name} is {file.state}{'' if file.compared else ', and is data or too long'}.",
                *file.lines,
                sep="\n",
            )
        if not changes.files:
            print("The files are the same.")

    request = pb.ChangesRequest(
        actor=session.actor, id=submission_id, against="template" if template else "previous"
    )
    session.perform(lambda staff: staff.review.GetChanges(request), show)


def note(
    session: Session, submission_id: Id, text: Annotated[str, argument("TEXT", "Only staff see it.")]
) -> None:
    """Add a note to an upload."""
    request = pb.NoteRequest(actor=session.actor, id=submission_id, text=text)
    session.perform(lambda staff: staff.review.AddNote(request), _show)


def ask(
    session: Session, submission_id: Id, text: Annotated[str, argument("TEXT", "Its owner sees it.")]
) -> None:
    """Ask an upload's owner a question. The upload is unread until it is marked as read again."""
    request = pb.NoteRequest(actor=session.actor, id=submission_id, text=text, question=True)
    session.perform(lambda staff: staff.review.AddNote(request), _show)


def notes(session: Session, submission_id: Id) -> None:
    """List an upload's notes, questions and answers."""
    session.perform(
        lambda staff: staff.review.ListNotes(SubmissionRequest(actor=staff.actor, id=submission_id)), _show
    )


def _show(found: pb.Notes) -> None:
    for each in found.notes:
        print(
            f"{each.kind.capitalize()} by {each.author}, {each.at.ToJsonString():.19}Z:\n"
            f"{indent(each.text, '    ')}"
        )
    if not found.notes:
        print("It has no notes.")
