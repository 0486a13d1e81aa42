"""A submission's life: upload, screen, smoke test, activation."""

import dataclasses
from collections.abc import AsyncIterator
from datetime import UTC, datetime

import structlog
from google.protobuf.empty_pb2 import Empty

from arena_client.faults import one_line
from arena_client.findings import WARNING
from arena_client.limits import MIB, Limits
from arena_common import jobs
from arena_common.database import Connection, Pool, Row, audit, transaction
from arena_common.messages import to_dict, to_message
from arena_common.paging import paged
from arena_common.rpc import Code, Context, Refusal, callers, pieces
from arena_proto.v1 import game_pb2, registry_pb2_grpc
from arena_proto.v1 import registry_pb2 as pb
from arena_proto.v1.competition_pb2 import Terms
from arena_registry.accounts import approved_account, staff_handle
from arena_registry.activation import (
    activate,
    activate_if_newest,
    entries,
    sql,
    why_not_active,
    why_not_in_a_round,
)
from arena_registry.screening import screen_apart
from arena_registry.terms import Competition, own_deadline

LONGEST_FILENAME = 200
COULD_NOT_TEST = "The arena failed, not this upload, and could not test it; tell staff, and upload again."

log = structlog.get_logger()


async def enqueue_untested(connection: Connection) -> None:
    await jobs.enqueue(connection, jobs.SMOKE_TEST, await sql.testing(connection))


class Submissions(registry_pb2_grpc.SubmissionsServicer):
    def __init__(self, pool: Pool, competition: Competition, uploads_only_from: list[str] | None) -> None:
        self._pool = pool
        self._competition = competition
        self._uploads_only_from = uploads_only_from

    @callers("gateway")
    async def Upload(
        self, request_iterator: AsyncIterator[pb.UploadPiece], context: Context
    ) -> pb.UploadResult:
        terms = await self._competition.terms(self._pool)
        limits = Limits().changed(terms.limits)
        actor, filename, data = await _receive(request_iterator, limits.upload_mib * MIB)
        received_at = datetime.now(UTC)
        handle = (await approved_account(self._pool, actor))["handle"]
        _refuse_if_closed(terms)
        await _refuse_if_late(self._pool, handle, received_at)
        if self._uploads_only_from is not None and handle not in self._uploads_only_from:
            raise Refusal(
                Code.PERMISSION_DENIED,
                "This demo has no isolation, so it takes no uploads; install bubblewrap or Docker.",
            )
        screened = await screen_apart(filename, data, limits)
        findings = [to_message(game_pb2.Finding, finding) for finding in screened.findings]
        if screened.code is None:
            log.info("upload_rejected", handle=handle)
            return pb.UploadResult(findings=findings)
        async with transaction(self._pool) as connection:
            submission_id = await sql.add_submission(
                connection,
                handle=handle,
                filename=one_line(filename)[-LONGEST_FILENAME:],
                entry=screened.code.entry,
                findings=[dataclasses.asdict(finding) for finding in screened.findings],
                has_warnings=any(finding.severity == WARNING for finding in screened.findings),
                received_at=received_at,
            )
            await sql.add_bundle(connection, id=submission_id, zip=screened.code.bundle)
            await jobs.enqueue(connection, jobs.SMOKE_TEST, [submission_id])
            await audit(connection, handle, "submission.upload", id=submission_id)
            return pb.UploadResult(submission=await _current(connection, submission_id), findings=findings)

    @callers("gateway", "scheduler", "admin")
    async def GetSubmission(self, request: pb.SubmissionRequest, context: Context) -> pb.Submission:
        return _message(await _visible(self._pool, request, to_staff=True))

    @callers("gateway", "admin")
    async def ListSubmissions(
        self, request: pb.ListSubmissionsRequest, context: Context
    ) -> pb.SubmissionList:
        handle = (await approved_account(self._pool, request.actor))["handle"]
        rows = sql.submissions(self._pool, handle=handle)
        shown, page = paged([row async for row in rows], request.page)
        active = await sql.active_submission(self._pool, handle=handle)
        return pb.SubmissionList(
            submissions=map(_message, shown), page=page, active=_message(active) if active else None
        )

    @callers("gateway")
    async def AcknowledgeWarnings(self, request: pb.SubmissionRequest, context: Context) -> pb.Submission:
        async with transaction(self._pool) as connection:
            await _visible(connection, request, to_staff=False)
            _refuse_if_closed(await self._competition.terms(connection))
            handle = await sql.lock_owner(connection, id=request.id)
            if await sql.acknowledge(connection, id=request.id):
                await audit(connection, handle, "submission.acknowledge", id=request.id)
                await activate_if_newest(connection, request.id, handle)
            return await _current(connection, request.id)

    @callers("gateway")
    async def Activate(self, request: pb.SubmissionRequest, context: Context) -> pb.Submission:
        async with transaction(self._pool) as connection:
            if reason := why_not_active(await _visible(connection, request, to_staff=False)):
                raise Refusal(Code.FAILED_PRECONDITION, reason)
            _refuse_if_closed(await self._competition.terms(connection))
            handle = await sql.lock_owner(connection, id=request.id)
            await _refuse_if_late(connection, handle, datetime.now(UTC))
            await activate(connection, request.id, handle)
            return await _current(connection, request.id)

    @callers("gateway", "admin")
    async def MarkRead(self, request: pb.SubmissionRequest, context: Context) -> pb.Submission:
        async with transaction(self._pool) as connection:
            actor = await staff_handle(connection, request.actor)
            await _visible(connection, request, to_staff=True)
            await sql.mark_read(connection, id=request.id, actor=actor)
            await audit(connection, actor, "submission.mark_read", id=request.id)
            return await _current(connection, request.id)

    @callers("scheduler")
    async def ListEntries(self, request: Empty, context: Context) -> pb.Entries:
        return await entries(self._pool)

    @callers("scheduler")
    async def FindUnread(self, request: pb.SubmissionIds, context: Context) -> pb.SubmissionIds:
        return pb.SubmissionIds(ids=await sql.unread(self._pool, ids=list(request.ids)))

    @callers("worker")
    async def Download(self, request: pb.SubmissionId, context: Context) -> AsyncIterator[pb.CodePiece]:
        code = await sql.code(self._pool, id=request.id)
        if code is None:
            raise Refusal(
                Code.NOT_FOUND, f"There is no submission {request.id}; see `arena admin submissions list`."
            )
        yield pb.CodePiece(entry=code["entry"])
        for piece in pieces(code["zip"]):
            yield pb.CodePiece(data=piece)

    @callers("worker")
    async def BeginSmokeTest(self, request: pb.SubmissionId, context: Context) -> pb.SmokeAttempt:
        attempt = await sql.begin_smoke_test(self._pool, id=request.id)
        limits = (await self._competition.terms(self._pool)).limits
        return pb.SmokeAttempt(submission_id=request.id, attempt=attempt, limits=limits)

    @callers("worker")
    async def ReportSmokeTest(self, request: pb.SmokeResult, context: Context) -> Empty:
        async with transaction(self._pool) as connection:
            await _end_smoke_test(connection, request.submission_id, request.attempt, request.report)
        return Empty()

    @callers("worker")
    async def ReportSmokeError(self, request: pb.SmokeAttempt, context: Context) -> Empty:
        async with transaction(self._pool) as connection:
            await sql.lock_owner(connection, id=request.submission_id)
            counted = await sql.count_smoke_error(
                connection, id=request.submission_id, attempt=request.attempt
            )
            if counted and counted["smoke_errors"] >= jobs.MAX_ERRORS:
                report = game_pb2.SmokeReport(problem=COULD_NOT_TEST)
                await _end_smoke_test(connection, request.submission_id, counted["smoke_attempt"], report)
        return Empty()


def _refuse_if_closed(terms: Terms) -> None:
    if terms.closed:
        raise Refusal(Code.FAILED_PRECONDITION, "The competition is closed, so your entry can't change.")


async def _refuse_if_late(database: Pool | Connection, handle: str, moment: datetime) -> None:
    deadline = (await own_deadline(database, handle, moment)).deadline
    if deadline.passed:
        raise Refusal(
            Code.FAILED_PRECONDITION,
            f"Your deadline was {deadline.local}, so you can't upload or go back to an earlier upload; "
            "ask staff if you need an extension.",
        )


async def _receive(upload: AsyncIterator[pb.UploadPiece], most_bytes: int) -> tuple[str, str, bytes]:
    """One byte over the limit is enough for the screen to refuse it, so no more is kept."""
    actor, filename, data = "", "", bytearray()
    async for piece in upload:
        actor, filename = actor or piece.actor, filename or piece.filename
        data += piece.data[: most_bytes + 1 - len(data)]
    return actor, filename, bytes(data)


async def _end_smoke_test(
    connection: Connection, submission_id: int, attempt: int, report: game_pb2.SmokeReport
) -> None:
    handle = await sql.lock_owner(connection, id=submission_id)
    status = "passed" if report.passed else "failed"
    if await sql.end_smoke_test(
        connection, id=submission_id, attempt=attempt, status=status, smoke=to_dict(report)
    ):
        log.info("smoke_test_ended", submission=submission_id, status=status)
        await audit(connection, handle, "submission.smoke_test", id=submission_id, status=status)
        await activate_if_newest(connection, submission_id, handle)


async def _visible(database: Pool | Connection, request: pb.SubmissionRequest, *, to_staff: bool) -> Row:
    """Someone else's submission looks the same as one that does not exist."""
    actor = await approved_account(database, request.actor)
    submission: Row | None = await sql.submission(database, id=request.id)
    if submission is None or not (submission["handle"] == actor["handle"] or (to_staff and actor["staff"])):
        raise Refusal(
            Code.NOT_FOUND, f"You have no submission {request.id}; use the id that the upload gave."
        )
    return submission


async def _current(connection: Connection, submission_id: int) -> pb.Submission:
    return _message(await sql.submission(connection, id=submission_id))


def _message(row: Row) -> pb.Submission:
    fields = {name: row[name] for name in pb.Submission.DESCRIPTOR.fields_by_name if name != "blocker"}
    return pb.Submission(**fields, blocker=why_not_in_a_round(row))
