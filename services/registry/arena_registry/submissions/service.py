"""A submission's life: upload, screen, smoke test, activation."""

import asyncio
from collections.abc import AsyncIterator
from datetime import UTC, datetime
from functools import partial
from typing import IO

from google.protobuf.empty_pb2 import Empty

from arena_client.limits import MIB, Limits
from arena_common.database import Connection, Pool, Row, audit, transaction
from arena_common.net.paging import paged
from arena_common.net.roles import ASSISTANT, callers, for_staff
from arena_common.net.rpc import Context, forbidden, not_found, not_now
from arena_common.settings import Settings
from arena_common.spool import open_spool
from arena_proto.v1 import registry_pb2 as pb
from arena_proto.v1 import registry_pb2_grpc
from arena_proto.v1.competition_pb2 import Terms
from arena_registry.accounts.lookup import approved_account
from arena_registry.settings.extensions import own_deadline
from arena_registry.settings.final_stage import refuse_once_published
from arena_registry.settings.terms import Competition
from arena_registry.submissions import activation, blobs, intake
from arena_registry.submissions.final_entries import end_uploads, final_entries
from arena_registry.submissions.verdicts import count_arena_error, end_testing, enqueue_next

SCREEN_WAIT_SECONDS = 45  # then reply without the screen's verdict; proxies often time out at 60


class Submissions(registry_pb2_grpc.SubmissionsServicer):
    def __init__(
        self, pool: Pool, competition: Competition, screens: intake.ScreenQueue, settings: Settings
    ) -> None:
        self._pool = pool
        self._competition = competition
        self._screens = screens
        self._uploads_only_from = settings.uploads_only_from
        self._spool_dir = settings.spool_dir

    @callers("gateway")
    async def Upload(
        self, request_iterator: AsyncIterator[pb.UploadPiece], context: Context
    ) -> pb.UploadResult:
        with open_spool(self._spool_dir) as spool:
            submission_id = await self._record(request_iterator, spool)
        await asyncio.wait([self._screens.start(submission_id)], timeout=SCREEN_WAIT_SECONDS)
        row = await activation.sql.submission(self._pool, id=submission_id)
        # The sender gets the rejection in this reply, so only the audit log keeps it.
        if activation.is_rejected(row) and not row["files_removed"] and not context.done():
            await intake.sql.forget(self._pool, id=submission_id)
            return pb.UploadResult(findings=row["findings"])
        return pb.UploadResult(submission=_message(row), findings=row["findings"])

    async def _record(self, upload: AsyncIterator[pb.UploadPiece], spool: IO[bytes]) -> int:
        called_at = datetime.now(UTC)
        terms = await self._competition.terms(self._pool)
        limits = Limits().changed(terms.limits)
        first = await _receive(upload, spool, limits.upload_mib * MIB)
        received_at = called_at
        if first.HasField("received_at"):
            received_at = min(called_at, first.received_at.ToDatetime(UTC))
        async with transaction(self._pool) as connection:
            await intake.sql.share_intake_lock(connection)
            handle = (await approved_account(connection, first.actor))["handle"]
            _refuse_if_closed(terms)
            await _refuse_if_late(connection, handle, received_at)
            if self._uploads_only_from is not None and handle not in self._uploads_only_from:
                raise forbidden(
                    "This demo has no isolation, so it takes no uploads; install bubblewrap or Docker."
                )
            return await intake.record_arrival(connection, handle, first.filename, spool, limits, received_at)

    @callers("gateway", "scheduler", "admin")
    async def GetSubmission(self, request: pb.SubmissionRequest, context: Context) -> pb.Submission:
        return _message(await _visible(self._pool, request, to_staff=True))

    @callers("gateway", "admin")
    async def ListSubmissions(
        self, request: pb.ListSubmissionsRequest, context: Context
    ) -> pb.SubmissionList:
        handle = (await approved_account(self._pool, request.actor))["handle"]
        rows = activation.sql.submissions(self._pool, handle=handle)
        shown, page = paged([row async for row in rows], request.page)
        active = await activation.sql.active_submission(self._pool, handle=handle)
        return pb.SubmissionList(
            submissions=map(_message, shown), page=page, active=_message(active) if active else None
        )

    @callers("gateway")
    async def AcknowledgeWarnings(self, request: pb.SubmissionRequest, context: Context) -> pb.Submission:
        async with transaction(self._pool) as connection:
            await _visible(connection, request, to_staff=False)
            _refuse_if_closed(await self._competition.terms(connection))
            handle = await activation.sql.lock_owner(connection, id=request.id)
            if await activation.sql.acknowledge(connection, id=request.id):
                await audit(connection, handle, "submission.acknowledge", id=request.id)
                await activation.activate_if_newest(connection, request.id, handle)
            return await _current(connection, request.id)

    @callers("gateway")
    async def Activate(self, request: pb.SubmissionRequest, context: Context) -> pb.Submission:
        async with transaction(self._pool) as connection:
            await _visible(connection, request, to_staff=False)
            await intake.sql.share_intake_lock(connection)
            handle, now = await activation.sql.lock_owner(connection, id=request.id), datetime.now(UTC)
            if reason := activation.why_not_active(
                await activation.sql.submission(connection, id=request.id)
            ):
                raise not_now(reason)
            _refuse_if_closed(await self._competition.terms(connection))
            await _refuse_if_late(connection, handle, now)
            await activation.activate(connection, request.id, handle)
            await activation.sql.add_choice(connection, id=request.id, handle=handle, at=now)
            return await _current(connection, request.id)

    @for_staff(ASSISTANT)
    async def MarkRead(self, request: pb.SubmissionRequest, context: Context) -> pb.Submission:
        async with transaction(self._pool) as connection:
            activation.refuse_without_files(await _visible(connection, request, to_staff=True))
            await activation.sql.mark_read(connection, id=request.id, actor=request.actor)
            await audit(connection, request.actor, "submission.mark_read", id=request.id)
            return await _current(connection, request.id)

    @for_staff(ASSISTANT)
    async def Retest(self, request: pb.SubmissionRequest, context: Context) -> pb.Submission:
        async with transaction(self._pool) as connection:
            await _visible(connection, request, to_staff=True)
            await activation.sql.lock_owner(connection, id=request.id)
            row = await activation.sql.submission(connection, id=request.id)
            if activation.is_rejected(row) or row["files_removed"]:
                activation.refuse_without_files(row)
            if not await activation.sql.retest(connection, id=request.id):
                raise not_now(
                    f"Submission {request.id} has not failed, and only a failed one is tested again."
                )
            await enqueue_next(connection, row["handle"])
            await audit(connection, request.actor, "submission.retest", id=request.id, handle=row["handle"])
            submission = await _current(connection, request.id)
        self._screens.start(request.id)  # in case it was the screen that broke
        return submission

    @callers("scheduler")
    async def ListEntries(self, request: Empty, context: Context) -> pb.Entries:
        return await activation.entries(self._pool)

    @callers("scheduler")
    async def ListFinalEntries(self, request: pb.FinalEntriesRequest, context: Context) -> pb.Entries:
        handle = request.handle if request.HasField("handle") else None
        return await final_entries(self._pool, await self._competition.terms(self._pool), handle)

    @callers("scheduler")
    async def EndUploads(self, request: pb.Entries, context: Context) -> Empty:
        async with transaction(self._pool) as connection:
            await intake.sql.take_intake_lock(connection)
            await end_uploads(connection, await self._competition.terms(connection), request)
        return Empty()

    @callers("scheduler")
    async def EndExtensions(self, request: Empty, context: Context) -> Empty:
        await activation.sql.note_publication(self._pool)
        return Empty()

    @callers("scheduler")
    async def FindUnread(self, request: pb.SubmissionIds, context: Context) -> pb.SubmissionIds:
        return pb.SubmissionIds(ids=await activation.sql.unread(self._pool, ids=list(request.ids)))

    @callers("worker")
    async def Download(self, request: pb.SubmissionId, context: Context) -> AsyncIterator[pb.CodePiece]:
        code = await activation.sql.code(self._pool, id=request.id)
        if code is None:
            raise not_found(f"There is no submission {request.id}; see `arena admin submissions list`.")
        yield pb.CodePiece(entry=code["entry"])
        async for piece in blobs.read(
            partial(activation.sql.piece_of_code, self._pool, id=request.id), code["size"]
        ):
            yield pb.CodePiece(data=piece)

    @callers("worker")
    async def BeginSmokeTest(self, request: pb.SubmissionId, context: Context) -> pb.SmokeAttempt:
        attempt = await activation.sql.begin_smoke_test(self._pool, id=request.id)
        limits = (await self._competition.terms(self._pool)).limits
        return pb.SmokeAttempt(submission_id=request.id, attempt=attempt, limits=limits)

    @callers("worker")
    async def ReportSmokeTest(self, request: pb.SmokeResult, context: Context) -> Empty:
        async with transaction(self._pool) as connection:
            await end_testing(connection, request.submission_id, request.attempt, request.report)
        return Empty()

    @callers("worker")
    async def ReportSmokeError(self, request: pb.SmokeAttempt, context: Context) -> Empty:
        async with transaction(self._pool) as connection:
            await count_arena_error(connection, request.submission_id, request.attempt)
        return Empty()


def _refuse_if_closed(terms: Terms) -> None:
    if terms.closed:
        raise not_now("The competition is closed, so your entry can't change.")


async def _refuse_if_late(database: Pool | Connection, handle: str, moment: datetime) -> None:
    await refuse_once_published(database)
    own = await own_deadline(database, handle, moment)
    end, what = own.deadline, "The final started at" if own.ended_by_final else "Your deadline was"
    if own.HasField("late_until"):
        end, what = own.late_until, "The late period ended at"
    if end.passed:
        raise not_now(
            f"{what} {end.local}, so you can't upload or go back to an earlier upload; "
            "ask staff if you need an extension."
        )


async def _receive(upload: AsyncIterator[pb.UploadPiece], spool: IO[bytes], max_bytes: int) -> pb.UploadPiece:
    """Spools the file and returns its first piece. Keeps one byte over the limit, so the screen sees it."""
    first = None
    async for piece in upload:
        first = first or piece
        spool.write(piece.data[: max_bytes + 1 - spool.tell()])
    spool.seek(0)
    return first or pb.UploadPiece()


async def _visible(database: Pool | Connection, request: pb.SubmissionRequest, *, to_staff: bool) -> Row:
    """Someone else's submission looks the same as one that does not exist."""
    actor = await approved_account(database, request.actor)
    submission: Row | None = await activation.sql.submission(database, id=request.id)
    if submission is None or not (submission["handle"] == actor["handle"] or (to_staff and actor["staff"])):
        raise not_found(f"You have no submission {request.id}; use the id that the upload gave.")
    return submission


async def _current(connection: Connection, submission_id: int) -> pb.Submission:
    return _message(await activation.sql.submission(connection, id=submission_id))


def _message(row: Row) -> pb.Submission:
    fields = {name: value for name, value in row.items() if name in pb.Submission.DESCRIPTOR.fields_by_name}
    return pb.Submission(
        **fields, blocker=activation.why_not_in_a_round(row), needs_reading=activation.needs_reading(row)
    )
