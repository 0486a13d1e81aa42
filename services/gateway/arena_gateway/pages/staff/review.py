"""Staff read students' code here: the queue, and one upload at a time."""

import asyncio
import posixpath

from arena_common.net import readings
from arena_gateway.api.staff import review as api
from arena_gateway.backend import sendable
from arena_gateway.display.colouring import coloured_files
from arena_gateway.models.review import ChangesQuery, FileQuery, QueueQuery, Upload, Uploads
from arena_gateway.pages.routing import Access, Response, Visit, page, redirect
from arena_gateway.pages.staff.actions import action
from arena_gateway.web.calls import Download
from arena_proto.v1 import review_pb2 as pb
from arena_proto.v1.final_pb2 import FinalRequest
from arena_proto.v1.registry_pb2 import SubmissionRequest

STREAM_SECONDS = 120

# What a page holds without making the gateway, or the browser, slow.
WHOLE_PAGE = pb.TextLimit(lines=10_000, characters=1_000_000)
EACH_SOURCE = pb.TextLimit(lines=3000, characters=200_000)
EACH_DATA_FILE = pb.TextLimit(lines=20, characters=2000)


@page("GET", "/staff/review", access=Access.STAFF)
async def queue(visit: Visit) -> Response:
    query, in_final = visit.query(QueueQuery), await _unread_in_final(visit)
    if query.show == "queue":
        listing = await visit.backend.review.ListQueue(
            pb.ListQueueRequest(actor=visit.actor, also_ids=in_final, page=query.message())
        )
    else:
        listing = await visit.backend.review.ListUploads(
            pb.ListUploadsRequest(actor=visit.actor, only_active=query.show == "active", page=query.message())
        )
    return await visit.render(
        "staff/review_queue.html", listing=Uploads.of(listing), show=query.show, in_final=in_final
    )


@page("GET", "/staff/review/{id}", access=Access.STAFF)
async def read(visit: Visit) -> Response:
    upload, path = await _upload(visit), _path(visit)
    request = pb.ReadFilesRequest(actor=visit.actor, id=visit.id, path=path, total=WHOLE_PAGE)
    if path is None:
        request.source.CopyFrom(EACH_SOURCE)
        request.data.CopyFrom(EACH_DATA_FILE)
    reading = await readings.gather(visit.backend.review.ReadFiles(request, timeout=STREAM_SECONDS))
    return await visit.render(
        "staff/review_upload.html",
        upload=upload,
        one_file=path is not None,
        reading=reading,
        coloured=await asyncio.to_thread(coloured_files, reading.files),
        notes=(await api.LIST_NOTES.send(visit)).notes,
    )


@page("GET", "/staff/review/{id}/changes", access=Access.STAFF)
async def show_changes(visit: Visit) -> Response:
    against = visit.query(ChangesQuery).against
    changes = await visit.backend.review.GetChanges(
        pb.ChangesRequest(actor=visit.actor, id=visit.id, against=against)
    )
    return await visit.render(
        "staff/review_changes.html", upload=await _upload(visit), changes=changes, against=against
    )


action(
    "/staff/review/{id}/notes",
    api.ADD_NOTE,
    on=read,
    at="/staff/review/{id}",
    done="Saved under Notes, at the foot of this page.",
)


@page("GET", "/staff/review/{id}/download", access=Access.STAFF)
async def download(visit: Visit) -> Response:
    upload, path = await _upload(visit), _path(visit)
    request = pb.DownloadUploadRequest(actor=visit.actor, id=visit.id, path=path)
    pieces = visit.backend.review.DownloadUpload(request, timeout=STREAM_SECONDS)
    content = b"".join([piece.data async for piece in pieces])
    if path is None:
        return Download(f"{upload.handle}-{upload.id}.zip", "application/zip", content).response()
    return Download(posixpath.basename(path), "application/octet-stream", content).response()


@page("POST", "/staff/review/{id}/read", access=Access.STAFF)
async def mark_read(visit: Visit) -> Response:
    """Leads on to the next in the queue. Any that the reader passed over come round again at the end."""
    request = pb.ListQueueRequest(actor=visit.actor, also_ids=await _unread_in_final(visit))
    waiting = [upload.id for upload in (await visit.backend.review.ListQueue(request)).submissions]
    await visit.backend.submissions.MarkRead(SubmissionRequest(actor=visit.actor, id=visit.id))
    if visit.id in waiting:
        place = waiting.index(visit.id)
        waiting = waiting[place + 1 :] + waiting[:place]
    return redirect(f"/staff/review/{waiting[0]}" if waiting else "/staff/review")


async def _upload(visit: Visit) -> Upload:
    return Upload.of(await visit.backend.review.GetUpload(SubmissionRequest(actor=visit.actor, id=visit.id)))


def _path(visit: Visit) -> str | None:
    path = visit.query(FileQuery).file
    return None if path is None else sendable(path)


async def _unread_in_final(visit: Visit) -> list[int]:
    final = await visit.backend.final.GetFinal(FinalRequest(actor=visit.actor))
    return [entrant.submission_id for entrant in final.unread]
