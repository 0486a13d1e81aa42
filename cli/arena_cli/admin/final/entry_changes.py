"""`arena admin final admit`, `replace` and `withdraw`."""

from typing import Annotated

import typer

from arena_cli.admin.rounds.following import after_start
from arena_cli.admin.rounds.printing import show_round
from arena_cli.admin.session import Handle, Session
from arena_cli.options import flag, option
from arena_ops.staff import Staff
from arena_proto.v1.final_pb2 import ChangeEntryRequest
from arena_proto.v1.scheduler_pb2 import Round

RECOMPUTE_SECONDS = 600

Reason = Annotated[str, option("TEXT", "Why, for staff. The public record lists only the change.")]
Submission = Annotated[
    int | None,
    typer.Option(
        min=1, max=2**31 - 1, metavar="ID", help="By default the upload that the final would take now."
    ),
]
Follow = Annotated[bool, flag("--follow", "Show its progress, and then the final's standings.")]


def admit(
    session: Session, handle: Handle, reason: Reason, submission: Submission = None, wait: Follow = False
) -> None:
    """Add a student to the finished final. They play under the same key, and meet every other entrant."""
    request = ChangeEntryRequest(handle=handle, change="admitted", submission_id=submission, reason=reason)
    _change(session, request, wait)


def replace(
    session: Session, handle: Handle, reason: Reason, submission: Submission = None, wait: Follow = False
) -> None:
    """Play another of an entrant's uploads in place of their entry. The old results stay on record."""
    request = ChangeEntryRequest(handle=handle, change="replaced", submission_id=submission, reason=reason)
    _change(session, request, wait)


def withdraw(session: Session, handle: Handle, reason: Reason) -> None:
    """Take someone who should not have entered out of the final's standings, with all their games."""
    _change(session, ChangeEntryRequest(handle=handle, change="withdrawn", reason=reason), False)


def _change(session: Session, request: ChangeEntryRequest, wait: bool) -> None:
    async def call(staff: Staff) -> Round:
        request.actor = staff.actor
        started: Round = await staff.final.ChangeEntry(request, timeout=RECOMPUTE_SECONDS)
        if not started.rerun_of:
            return started
        started = await after_start(staff, started, wait=wait)
        return await staff.rounds.GetRound(staff.round_request(started.rerun_of)) if wait else started

    session.perform(call, show_round)
