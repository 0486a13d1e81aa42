from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena_cli.admin.session import Fields, Id, perform
from arena_cli.options import JsonOption
from arena_cli.output import print_table
from arena_proto.v1.registry_pb2 import ListSubmissionsRequest, SubmissionId, SubmissionRequest

if TYPE_CHECKING:
    from arena_cli.admin.staff import Staff

app = typer.Typer(help="What students have uploaded.", no_args_is_help=True)


@app.command("list")
def list_submissions(context: typer.Context, as_json: JsonOption = False) -> None:
    """List every submission, newest first."""
    perform(
        context,
        lambda staff: staff.submissions.ListSubmissions(
            ListSubmissionsRequest(actor=staff.actor, everyone=True)
        ),
        as_json,
        _show_list,
    )


@app.command()
def download(
    context: typer.Context,
    submission_id: Id,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The zip to write; it must not exist.")],
    as_json: JsonOption = False,
) -> None:
    """Save a submission's files, as the sandbox gets them, and show the screen's findings."""

    async def save(staff: "Staff") -> Fields:
        from arena_common.messages import to_dict

        submission = await staff.submissions.GetSubmission(
            SubmissionRequest(actor=staff.actor, id=submission_id)
        )
        pieces = [piece.data async for piece in staff.submissions.Download(SubmissionId(id=submission_id))]
        with file.open("xb") as saved:
            saved.writelines(pieces)
        return to_dict(submission)

    def show(submission: Fields) -> None:
        print(f"Saved {submission['handle']}'s submission {submission_id} as {file}.")
        for finding in submission["findings"]:
            print("{severity}: {file}, line {line}: {message}".format_map(finding).replace(", line 0:", ":"))

    perform(context, save, as_json, show)


@app.command()
def mark_read(context: typer.Context, submission_id: Id, as_json: JsonOption = False) -> None:
    """Record that you have read a submission. One with warnings enters no round before that."""
    perform(
        context,
        lambda staff: staff.submissions.MarkRead(SubmissionRequest(actor=staff.actor, id=submission_id)),
        as_json,
        lambda submission: print(f"Submission {submission['id']} is marked as read."),
    )


def _show_list(reply: Fields) -> None:
    print_table(
        [">Id", "Handle", "File", "Status", "Active", "Waiting for"],
        (
            [
                *(each["id"], each["handle"], each["filename"], each["status"]),
                *(("yes", each.get("blocker", "")) if each["active"] else ("", "")),
            ]
            for each in reply["submissions"]
        ),
    )
