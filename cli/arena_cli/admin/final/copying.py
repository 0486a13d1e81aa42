"""`arena admin final matches` and `mark-looked`."""

from collections.abc import Sequence
from typing import Annotated

import typer

from arena_cli.admin.session import Session
from arena_cli.options import argument, flag, option
from arena_cli.output import print_table
from arena_common.errors import ArenaError
from arena_ops.staff import Staff
from arena_proto.v1 import copying_pb2 as pb

TIMEOUT_SECONDS = 300
MATCHES_PER_GROUP = 10
MARK = "arena admin final mark-looked"


def matches(
    session: Session,
    show_all: Annotated[
        bool, typer.Option("--all", help=f"Show every match of a group, not only {MATCHES_PER_GROUP}.")
    ] = False,
    active: Annotated[bool, flag("--active", "Until the final starts, compare the active uploads.")] = False,
) -> None:
    """List the entries that share code, and the pairs whose results against each other are unusual."""

    async def fetch(staff: Staff) -> pb.CopyingReport:
        report, request = pb.CopyingReport(), pb.CopyingRequest(actor=staff.actor, active=active)
        async for piece in staff.copying.GetCopyingReport(request, timeout=TIMEOUT_SECONDS):
            report.MergeFrom(piece)
        if not report.HasField("progress"):
            raise ArenaError("The final has not started; add --active to compare the active uploads.")
        return report

    def show(report: pb.CopyingReport) -> None:
        _show_progress(report)
        for group in report.groups:
            _show_group(group, report.matches, None if show_all else MATCHES_PER_GROUP)
        _show_uncompared(report.uncompared)
        _show_unusual_pairs(report)

    session.perform(fetch, show)


def mark_looked(
    session: Session,
    sides: Annotated[list[str], argument("SIDE...", "Ids of submissions, and names of reference agents.")],
    note: Annotated[str, option("TEXT", "What you concluded.")] = "",
    uncompared: Annotated[
        bool, flag("--uncompared", "Mark these entries, which were not compared in full, instead.")
    ] = False,
) -> None:
    """Record that you have looked at every match between two of these sides. Publishing waits for that."""
    request = pb.MarkLookedRequest(actor=session.actor, sides=sides, uncompared=uncompared, note=note)
    session.perform(lambda staff: staff.similarity.MarkLooked(request, timeout=TIMEOUT_SECONDS), _show_marked)


def _show_marked(reply: pb.MarkedLooks) -> None:
    print(f"Marked as looked at: {reply.marked}. Marked before: {reply.already_marked}.")


def _show_progress(report: pb.CopyingReport) -> None:
    if not report.progress.finished:
        print(
            "The comparison is still running, so more matches may come. "
            f"Entries tokenised: {report.progress.tokenised} of {report.progress.entries}."
        )
        return
    waiting = sum(each.waiting for each in (*report.matches, *report.uncompared))
    print(
        f"The comparison has finished. Entries: {report.progress.entries}. "
        f"Matches: {len(report.matches)}. Waiting for a look: {waiting}."
    )
    if report.matches:
        print(
            "A match is a reason to read both, and no proof of copying. /staff/copying has them side by side."
        )


def _show_group(group: pb.CodeMatchGroup, all_matches: Sequence[pb.CodeMatch], limit: int | None) -> None:
    def cells(side: pb.CodeMatch.Side) -> list[object]:
        return [_name(side), side.submission_id or "", f"{side.share:.0%}"]

    own = [match for match in all_matches if match.group == group.number]
    shown = sorted(own, key=lambda match: not match.waiting)[:limit]
    print(f"\nGroup {group.number}: {', '.join(group.names)}")
    print_table(
        ["Entrant", ">Id", ">Share", "Is like", ">Id", ">Share", ">Shared", "Look"],
        ([*cells(each.first), *cells(each.second), each.shared, _look(each)] for each in shown),
    )
    if len(own) > len(shown):
        print(f"And {len(own) - len(shown)} more; --all shows them.")
    if group.waiting:
        print(f"Once you have looked: {MARK} {' '.join(group.sides)}")


def _show_uncompared(entries: Sequence[pb.CodeMatch]) -> None:
    if not entries:
        return
    print("\nThese entries were not compared in full, so read them for copying yourself:")
    print_table(
        ["Entrant", ">Id", "Why", "Look"],
        ([_name(each.first), each.first.submission_id, each.problem, _look(each)] for each in entries),
    )
    if waiting := [str(each.first.submission_id) for each in entries if each.waiting]:
        print(f"Once you have looked: {MARK} --uncompared {' '.join(waiting)}")


def _show_unusual_pairs(report: pb.CopyingReport) -> None:
    if not report.games_finished:
        print("\nUnusual results are looked for once the final has finished.")
    elif not report.unusual_pairs:
        print("\nNo pair has unusual results.")
    else:
        print(
            "\nThese results are far from what the other games of both predict. They don't hold publication."
        )
        print_table(
            ["Gainer", "Loser", ">Games", ">Points", ">Expected", ">Deviations"],
            (
                [
                    *(pair.gainer, pair.loser, pair.games),
                    *(f"{value:.1f}" for value in (pair.points, pair.expected_points, pair.deviations)),
                ]
                for pair in report.unusual_pairs
            ),
        )


def _name(side: pb.CodeMatch.Side) -> str:
    if not side.HasField("submission_id"):
        return f"reference: {side.name}"
    return f"{side.name}{' (disqualified)' if side.disqualified else ''}"


def _look(match: pb.CodeMatch) -> str:
    if match.HasField("look"):
        look = match.look
        return f"by {look.by} on {look.at.ToJsonString()[:10]}" + (f": {look.note}" if look.note else "")
    return "waiting" if match.waiting else "not needed"
