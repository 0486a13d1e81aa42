"""The REST routes. The services decide who may do what; these only pass the question on."""

from collections.abc import Callable
from typing import Any

from aiohttp import BodyPartReader, web
from aiohttp.http_exceptions import HttpProcessingError
from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import Message
from pydantic import BaseModel

from arena_client.findings import REJECTED, Finding
from arena_client.limits import MIB
from arena_common.messages import from_message, to_dict
from arena_common.rpc import pieces
from arena_gateway import models
from arena_gateway.backend import sendable
from arena_gateway.problems import Problem
from arena_gateway.routing import Call, Handler, Route
from arena_proto.v1.registry_pb2 import ListSubmissionsRequest, SubmissionRequest, UploadPiece
from arena_proto.v1.scheduler_pb2 import QuotaRequest, RoundRequest, RunRequest

UPLOAD_SECONDS = 300
HOW_TO_UPLOAD = (
    'Send multipart/form-data with the upload in the field "file", as `curl -F file=@agent.py` does.'
)

ROUTES: list[Route] = []


def route(method: str, path: str, reply: type[BaseModel], **options: Any) -> Callable[[Handler], Handler]:
    def declare(handler: Handler) -> Handler:
        ROUTES.append(Route(method, path, reply, handler, **options))
        return handler

    return declare


@route(
    "POST",
    "/submissions",
    models.Submission,
    status=201,
    takes_file=True,
    errors={400: "No file was sent.", 422: "The screen rejected it; see `findings`."},
)
async def upload(call: Call) -> Message:
    """Upload a .py file or a zip. Its smoke test follows."""
    filename, data = await _read_file(call.request, call.backend.limits.upload_mib * MIB)
    stream = [
        UploadPiece(actor=call.actor, filename=filename),
        *(UploadPiece(data=piece) for piece in pieces(data)),
    ]
    result = await call.backend.submissions.Upload(iter(stream), timeout=UPLOAD_SECONDS)
    if not result.HasField("submission"):
        first = next(
            from_message(Finding, finding) for finding in result.findings if finding.severity == REJECTED
        )
        raise Problem(422, str(first), [models.Finding(**to_dict(finding)) for finding in result.findings])
    return result.submission


@route("GET", "/submissions", models.Submissions)
async def list_submissions(call: Call) -> Message:
    """Your submissions, newest first."""
    return await call.backend.submissions.ListSubmissions(ListSubmissionsRequest(actor=call.actor))


@route("GET", "/submissions/{id}", models.Submission)
async def get_submission(call: Call) -> Message:
    """One of your submissions, with its findings and smoke test."""
    return await call.backend.submissions.GetSubmission(SubmissionRequest(actor=call.actor, id=call.id))


@route("POST", "/submissions/{id}/acknowledge", models.Submission)
async def acknowledge_warnings(call: Call) -> Message:
    """Acknowledge the screen's warnings, so that the submission can become active."""
    return await call.backend.submissions.AcknowledgeWarnings(SubmissionRequest(actor=call.actor, id=call.id))


@route("POST", "/submissions/{id}/activate", models.Submission, errors={409: "It can't be active."})
async def activate_submission(call: Call) -> Message:
    """Go back to an earlier submission."""
    return await call.backend.submissions.Activate(SubmissionRequest(actor=call.actor, id=call.id))


@route(
    "POST",
    "/submissions/{id}/runs",
    models.Round,
    status=202,
    errors={409: "A run is live, or this submission can't be scored.", 429: "The quota is spent."},
)
async def request_run(call: Call) -> Message:
    """Spend one scored run on your active submission."""
    return await call.backend.rounds.RequestRun(RunRequest(actor=call.actor, submission_id=call.id))


@route("GET", "/rounds/{id}", models.Round)
async def get_round(call: Call) -> Message:
    """One of your scored runs, or a published league round."""
    return await call.backend.rounds.GetRound(RoundRequest(actor=call.actor, id=call.id))


@route("POST", "/rounds/{id}/cancel", models.Round, errors={409: "It has ended."})
async def cancel_round(call: Call) -> Message:
    """Cancel your scored run. It is not refunded."""
    return await call.backend.rounds.CancelRound(RoundRequest(actor=call.actor, id=call.id))


@route("GET", "/quota", models.Quota)
async def get_quota(call: Call) -> Message:
    """How many scored runs you have left, and when the next one frees."""
    return await call.backend.rounds.GetQuota(QuotaRequest(actor=call.actor))


@route("GET", "/leaderboard", models.Leaderboard, public=True)
async def get_leaderboard(call: Call) -> dict[str, Any]:
    """The standings of the newest published league round."""
    newest = to_dict(await call.backend.rounds.GetLeaderboard(Empty())).get("round")
    return {"round": newest, "standings": newest["standings"] if newest else []}


@route("GET", "/envs", models.Environments, public=True)
async def get_environments(call: Call) -> Message:
    """The practice and ladder environments, with their K."""
    return await call.backend.tiers.ListPublicTiers(Empty())


async def _read_file(request: web.Request, most_bytes: int) -> tuple[str, bytes]:
    """Stops reading once past the limit; the screen then refuses the upload in its own words."""
    if request.content_type != "multipart/form-data":
        raise Problem(400, HOW_TO_UPLOAD)
    try:
        async for part in await request.multipart():
            if isinstance(part, BodyPartReader) and part.name == "file" and part.filename:
                data = bytearray()
                while len(data) <= most_bytes and not part.at_eof():
                    data += await part.read_chunk(MIB // 16)
                return sendable(part.filename), bytes(data)
    except (ValueError, AssertionError, RuntimeError, HttpProcessingError, ConnectionError) as error:
        raise Problem(400, f"The form is cut off or malformed. {HOW_TO_UPLOAD}") from error
    raise Problem(400, HOW_TO_UPLOAD)
