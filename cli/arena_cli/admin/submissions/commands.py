import itertools
from pathlib import Path
from typing import Annotated

import typer

from arena_cli.admin.session import Commands, Id, Session
from arena_cli.admin.submissions import notes
from arena_cli.admin.submissions.reading import show_reading
from arena_cli.new_files import new_file, refuse_to_overwrite
from arena_cli.options import argument, flag, option
from arena_cli.output import print_fields, print_table, progress, say
from arena_common.net.messages import to_dict
from arena_common.net.readings import Reading, gather
from arena_ops.staff import Staff
from arena_proto.v1 import review_pb2 as pb
from arena_proto.v1.paging_pb2 import Page
from arena_proto.v1.registry_pb2 import Submission, SubmissionRequest

PAGE_SIZE = 1000  # a term's uploads may not fit in one message
START_OF_DATA = pb.TextLimit(lines=20, characters=2000)

app = Commands("What students have uploaded.")


@app.command("list")
def list_submissions(
    session: Session,
    handle: Annotated[
        str | None, typer.Option("--handle", metavar="HANDLE", help="Only this person's.")
    ] = None,
    active: Annotated[bool, flag("--active", "Only the active ones.")] = False,
    unread: Annotated[bool, flag("--unread", "Only those that nobody has read.")] = False,
) -> None:
    """List submissions, newest first, with who has read each."""
    session.perform(lambda staff: _uploads(staff, handle=handle, active=active, unread=unread), _show_list)


@app.command()
def read(
    session: Session,
    submission_id: Id,
    file: Annotated[str | None, argument("[FILE]", "Only this file of the upload, in full.")] = None,
) -> None:
    """Show a submission's files, with the screen's findings at their lines."""

    async def fetch(staff: Staff) -> tuple[pb.Upload, Reading]:
        upload = await staff.review.GetUpload(SubmissionRequest(actor=staff.actor, id=submission_id))
        request = pb.ReadFilesRequest(
            actor=staff.actor, id=submission_id, path=file, data=START_OF_DATA if file is None else None
        )
        return upload, await gather(staff.review.ReadFiles(request))

    upload, reading = session.ask(fetch)
    if session.as_json:
        files = [to_dict(each.about) | {"text": each.text} for each in reading.files]
        print_fields(upload, findings=reading.findings, files=files)
    else:
        show_reading(upload, reading)


for command in (notes.diff, notes.note, notes.ask, notes.notes):
    app.command()(command)


@app.command()
def mark_read(
    session: Session,
    submission_ids: Annotated[list[int], typer.Argument(min=1, max=2**31 - 1, metavar="ID...")],
) -> None:
    """Record that you have read submissions. One with warnings enters no round before that."""

    async def mark(staff: Staff) -> pb.UploadList:
        requests = [SubmissionRequest(actor=staff.actor, id=each) for each in dict.fromkeys(submission_ids)]
        for request in requests:  # one mistyped id marks none
            await staff.review.GetUpload(request)
        for request in requests:
            await staff.submissions.MarkRead(request)
        return pb.UploadList(submissions=[await staff.review.GetUpload(request) for request in requests])

    def show(reply: pb.UploadList) -> None:
        for upload in reply.submissions:
            print(f"Submission {upload.id} ({upload.handle}) is marked as read.")

    session.perform(mark, show)


@app.command()
def retest(session: Session, submission_id: Id) -> None:
    """Test a failed submission again, as when the arena or a busy machine failed it. It keeps its time."""

    def show(upload: Submission) -> None:
        print(f"Submission {upload.id} ({upload.handle}) is being tested again.")

    request = SubmissionRequest(actor=session.actor, id=submission_id)
    session.perform(lambda staff: staff.submissions.Retest(request), show)


@app.command()
def download(
    session: Session,
    submission_id: Id,
    file: Annotated[Path, argument("FILE", "The zip to write; it must not exist.")],
) -> None:
    """Save a submission's files, as the sandbox gets them, and show the screen's findings."""

    async def save(staff: Staff) -> Submission:
        refuse_to_overwrite([file])
        _write_new(file, await _bundle(staff, submission_id))
        request = SubmissionRequest(actor=staff.actor, id=submission_id)
        submission: Submission = await staff.submissions.GetSubmission(request)
        return submission

    def show(submission: Submission) -> None:
        print(f"Saved {submission.handle}'s submission {submission_id} as {file}.")
        for finding in submission.findings:
            place = f", line {finding.line}" if finding.line else ""
            print(f"{finding.severity}: {finding.file}{place}: {finding.message}")

    session.perform(save, show)


@app.command()
def download_active(
    session: Session, folder: Annotated[Path, argument("DIR", "It is made if it is missing.")]
) -> None:
    """Save every active submission as DIR/HANDLE-ID.zip. If one of those exists, nothing is written."""

    async def save(staff: Staff) -> dict[Path, pb.Upload]:
        uploads = (await _uploads(staff, active=True)).submissions
        files = {folder / f"{upload.handle}-{upload.id}.zip": upload for upload in uploads}
        refuse_to_overwrite(files)
        folder.mkdir(parents=True, exist_ok=True)
        for file, upload in files.items():
            _write_new(file, await _bundle(staff, upload.id))
        return files

    files = session.ask(save)
    if session.as_json:
        print_fields(
            saved=[{"id": each.id, "handle": each.handle, "file": str(file)} for file, each in files.items()]
        )
    else:
        print(f"Zips saved in {folder}: {len(files)}.")


@app.command()
def similarity(
    session: Session,
    out: Annotated[
        Path | None, option("FILE", "Also write the pairs side by side, as a new HTML file.")
    ] = None,
    source: Annotated[
        list[Path] | None,
        option("PATH", "Another possible source: a .py file, a zip or a folder. Repeatable."),
    ] = None,
    threshold: Annotated[
        int, typer.Option(min=0, max=100, metavar="PERCENT", help="The least share that is listed.")
    ] = 30,
) -> None:
    """Rank the pairs of active submissions that share code. Once the final has started, of its entries."""
    from arena_cli.admin.submissions import similarity as report
    from arena_grading.similarity import works
    from arena_grading.similarity.matching import similar_pairs
    from arena_proto.v1.copying_pb2 import CopyingRequest

    refuse_to_overwrite([out] if out else [])
    sources = works.reference_agents(with_lines=out is not None)
    sources += [works.from_path(path) for path in source or []]

    async def compare(staff: Staff) -> report.Summary:
        entered = (await staff.copying.ListComparedEntries(CopyingRequest(actor=staff.actor))).submission_ids
        uploads = works.to_compare((await _uploads(staff, active=not entered)).submissions, set(entered))
        everything = list(sources)
        with progress("Uploads") as show:
            for done, upload in enumerate(uploads, 1):
                is_source = upload.from_staff and upload.id not in entered
                everything.append(
                    works.from_upload(upload, await _bundle(staff, upload.id), is_source=is_source)
                )
                show(done, len(uploads))
        pairs = similar_pairs(everything, threshold / 100)
        if out:
            _write_new(out, report.as_html(everything, pairs).encode())
            say(f"Wrote {out}.")
        return report.summarise(everything, pairs)

    session.perform(compare, report.show)


async def _uploads(
    staff: Staff, *, handle: str | None = None, active: bool = False, unread: bool = False
) -> pb.UploadList:
    request = pb.ListUploadsRequest(actor=staff.actor, handle=handle, only_active=active, only_unread=unread)
    by_id: dict[int, pb.Upload] = {}  # a new upload pushes one on to the next page, where it comes again
    for number in itertools.count(1):
        request.page.CopyFrom(Page(number=number, size=PAGE_SIZE))
        uploads = (await staff.review.ListUploads(request)).submissions
        by_id |= {upload.id: upload for upload in uploads}
        if len(uploads) < PAGE_SIZE:
            break
    return pb.UploadList(submissions=by_id.values())


async def _bundle(staff: Staff, submission_id: int) -> bytes:
    request = pb.DownloadUploadRequest(actor=staff.actor, id=submission_id)
    return b"".join([piece.data async for piece in staff.review.DownloadUpload(request)])


def _write_new(file: Path, data: bytes) -> None:
    with new_file(file) as saved:
        saved.write(data)


def _show_list(reply: pb.UploadList) -> None:
    if not reply.submissions:
        print("There are no such submissions.")
        return
    print_table(
        [">Id", "Handle", "File", "Status", "Active", "Warnings", "Read by"],
        (
            [
                *(each.id, each.handle, each.filename, _status(each)),
                "yes" if each.active else "",
                "block rounds" if each.blocks_a_round else "yes" if each.has_warnings else "",
                each.read_by,
            ]
            for each in reply.submissions
        ),
    )


def _status(upload: pb.Upload) -> str:
    status = "the arena failed" if upload.arena_failed else upload.status
    return f"{status}, late" if upload.late else status
