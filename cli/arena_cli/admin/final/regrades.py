"""`arena admin grades regrades` and `answer`."""

from textwrap import indent
from typing import Annotated

from arena_cli.admin.session import Id, Session
from arena_cli.options import argument
from arena_proto.v1.grades_pb2 import AnswerRegradeRequest, Regrades
from arena_proto.v1.registry_pb2 import StaffRequest


def list_requests(session: Session) -> None:
    """List students' regrade requests, the unanswered first."""
    session.perform(lambda staff: staff.grades.ListRegrades(StaffRequest(actor=staff.actor)), _show)


def answer(
    session: Session, request_id: Id, text: Annotated[str, argument("TEXT", "The student sees it.")]
) -> None:
    """Answer a regrade request. That changes no score; `adjust` does."""
    request = AnswerRegradeRequest(actor=session.actor, id=request_id, answer=text)
    session.perform(
        lambda staff: staff.grades.AnswerRegrade(request),
        lambda answered: print(f"{answered.handle} can see your answer."),
    )


def _show(found: Regrades) -> None:
    for each in found.regrades:
        print(f"Request {each.id}, from {each.handle}:\n{indent(each.text, '    ')}")
        print(
            f"{each.answered_by} answered:\n{indent(each.answer, '    ')}\n"
            if each.answer
            else "No answer yet.\n"
        )
    if not found.regrades:
        print("Nobody has asked for a regrade.")
