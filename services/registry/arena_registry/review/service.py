"""Staff's view of the uploads: what is left to read, and the files themselves."""

import asyncio
from collections.abc import AsyncIterator, Sequence

from arena_common.database import Pool, Row, load_queries, transaction
from arena_common.net.paging import Asked, paged
from arena_common.net.roles import ASSISTANT, callers, for_staff
from arena_common.net.rpc import Context, invalid, not_found, pieces
from arena_grading.play.built_in import BUILT_IN_IDS, built_in_code
from arena_proto.v1 import review_pb2 as pb
from arena_proto.v1 import review_pb2_grpc
from arena_proto.v1.registry_pb2 import CodePiece, StaffRequest, SubmissionIds, SubmissionRequest
from arena_registry.accounts.lookup import find_account
from arena_registry.review import changes, notes, reading
from arena_registry.submissions.activation import refuse_without_files, why_not_in_a_round

sql = load_queries(__file__)


class Review(review_pb2_grpc.ReviewServicer):
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    @for_staff(ASSISTANT)
    async def ListUploads(self, request: pb.ListUploadsRequest, context: Context) -> pb.UploadList:
        owner = await find_account(self._pool, request.handle) if request.HasField("handle") else None
        rows = sql.uploads(
            self._pool,
            handle=owner["handle"] if owner else None,
            only_active=request.only_active,
            only_unread=request.only_unread,
        )
        return _listing([row async for row in rows], request.page)

    @for_staff(ASSISTANT)
    async def ListQueue(self, request: pb.ListQueueRequest, context: Context) -> pb.UploadList:
        rows = sql.queue(self._pool, also_ids=list(request.also_ids))
        return _listing([row async for row in rows], request.page)

    @for_staff(ASSISTANT)
    async def GetUpload(self, request: SubmissionRequest, context: Context) -> pb.Upload:
        return _message(await self._upload(request.id))

    @for_staff(ASSISTANT)
    async def ReadFiles(
        self, request: pb.ReadFilesRequest, context: Context
    ) -> AsyncIterator[pb.ReadingPiece]:
        upload = await self._upload(request.id)
        refuse_without_files(upload)
        bundle = await sql.bundle(self._pool, id=request.id)
        to_read = reading.read_files(bundle, upload["entry"], upload["findings"], request)
        # Inflating and hashing can take seconds, and every sign-in waits on this event loop.
        while (piece := await asyncio.to_thread(next, to_read, None)) is not None:
            yield piece

    @for_staff(ASSISTANT)
    async def DownloadUpload(
        self, request: pb.DownloadUploadRequest, context: Context
    ) -> AsyncIterator[CodePiece]:
        refuse_without_files(await self._upload(request.id))
        data = await sql.bundle(self._pool, id=request.id)
        if request.HasField("path"):
            data = await asyncio.to_thread(reading.one_file, data, request.path)
        for piece in pieces(data):
            yield CodePiece(data=piece)

    @for_staff(ASSISTANT)
    async def GetChanges(self, request: pb.ChangesRequest, context: Context) -> pb.Changes:
        if request.against not in ("", "previous", "template"):
            raise invalid(
                f"An upload is compared against previous or template, not {request.against[:40]!r}."
            )
        refuse_without_files(upload := await self._upload(request.id))
        if request.against == "template":
            template = built_in_code(BUILT_IN_IDS["template"])
            previous_id, entry, old = None, template.entry, template.bundle
        elif previous := await sql.previous(self._pool, handle=upload["handle"], id=request.id):
            previous_id, entry, old = previous
        else:
            return pb.Changes()
        new = await sql.bundle(self._pool, id=request.id)
        files = await asyncio.to_thread(changes.compare, old, entry, new, upload["entry"])
        return pb.Changes(previous_id=previous_id, files=files)

    @for_staff(ASSISTANT)
    async def ListNotes(self, request: SubmissionRequest, context: Context) -> pb.Notes:
        return await notes.read(self._pool, (await self._upload(request.id))["id"], for_staff=True)

    @for_staff(ASSISTANT)
    async def AddNote(self, request: pb.NoteRequest, context: Context) -> pb.Notes:
        refuse_without_files(upload := await self._upload(request.id))
        async with transaction(self._pool) as connection:
            await notes.add(connection, upload, request)
            return await notes.read(connection, request.id, for_staff=True)

    @callers("gateway")
    async def ListOpenQuestions(self, request: StaffRequest, context: Context) -> SubmissionIds:
        return SubmissionIds(ids=await notes.sql.open_questions(self._pool, handle=request.actor))

    @callers("gateway")
    async def ListQuestions(self, request: SubmissionRequest, context: Context) -> pb.Notes:
        return await notes.read(self._pool, (await self._own_upload(request))["id"], for_staff=False)

    @callers("gateway")
    async def AnswerQuestion(self, request: pb.NoteRequest, context: Context) -> pb.Notes:
        upload = await self._own_upload(request)
        async with transaction(self._pool) as connection:
            await notes.answer(connection, upload, request.text)
            return await notes.read(connection, request.id, for_staff=False)

    async def _own_upload(self, request: SubmissionRequest | pb.NoteRequest) -> Row:
        upload: Row | None = await sql.upload(self._pool, id=request.id)
        if upload is None or upload["handle"] != request.actor:
            raise not_found(f"You have no submission {request.id}; use the id that the upload gave.")
        return upload

    async def _upload(self, upload_id: int) -> Row:
        upload: Row | None = await sql.upload(self._pool, id=upload_id)
        if upload is None:
            raise not_found(f"There is no submission {upload_id}; see `arena admin submissions list`.")
        return upload


def _listing(rows: Sequence[Row], asked: Asked) -> pb.UploadList:
    shown, page = paged(rows, asked)
    return pb.UploadList(submissions=map(_message, shown), page=page)


def _message(row: Row) -> pb.Upload:
    blocker = why_not_in_a_round(row)
    fields = {name: value for name, value in row.items() if name in pb.Upload.DESCRIPTOR.fields_by_name}
    return pb.Upload(**fields, blocker=blocker, blocks_a_round=row["active"] and blocker is not None)
