import itertools

from google.protobuf.timestamp_pb2 import Timestamp

from arena_client.screen import findings
from arena_common.net.messages import from_message
from arena_common.spool import rest_of
from arena_gateway.api.routing import Call, route
from arena_gateway.models.base import PageQuery
from arena_gateway.models.submissions import Answer, Faults, Finding, Questions, Submission, Submissions
from arena_gateway.web.forms import HOW_TO_UPLOAD
from arena_gateway.web.problems import Problem
from arena_proto.v1.registry_pb2 import ListSubmissionsRequest, SubmissionRequest, UploadPiece
from arena_proto.v1.review_pb2 import NoteRequest

UPLOAD_SECONDS = 300


@route(
    "POST",
    "/submissions",
    status=201,
    takes_file=True,
    errors={
        400: "No file was sent.",
        408: "The upload stopped arriving.",
        409: "The competition takes no more uploads.",
        422: "The screen rejected it; see `findings`.",
        429: "You have uploaded too often this hour, or too much at once.",
    },
)
async def upload(call: Call) -> Submission:
    """Upload a .py file or a zip. It is on record from its last byte, and its tests follow."""
    file = (await call.form(with_file=True)).file
    if file is None:
        raise Problem(400, HOW_TO_UPLOAD)
    received_at = Timestamp()
    received_at.GetCurrentTime()
    call.backend.upload_limit.spend(call.actor)
    stream = itertools.chain(
        [UploadPiece(actor=call.actor, filename=file.name, received_at=received_at)],
        (UploadPiece(data=piece) for piece in rest_of(file.content)),
    )
    result = await call.backend.submissions.Upload(stream, timeout=UPLOAD_SECONDS)
    if not result.HasField("submission"):
        first = next(each for each in result.findings if each.severity == findings.REJECTED)
        detail = str(from_message(findings.Finding, first))
        raise Problem(422, detail, [Finding.of(each) for each in result.findings])
    return Submission.of(result.submission)


@route("GET", "/submissions")
async def list_submissions(call: Call, query: PageQuery) -> Submissions:
    """Your submissions, newest first."""
    request = ListSubmissionsRequest(actor=call.actor, page=query.message())
    return Submissions.of(await call.backend.submissions.ListSubmissions(request))


@route("GET", "/submissions/{id}")
async def get_submission(call: Call) -> Submission:
    """One of your submissions, with its findings and smoke test."""
    return Submission.of(
        await call.backend.submissions.GetSubmission(SubmissionRequest(actor=call.actor, id=call.id))
    )


@route("POST", "/submissions/{id}/acknowledge", errors={409: "The competition is closed."})
async def acknowledge_warnings(call: Call) -> Submission:
    """Acknowledge the screen's warnings, so that the submission can become active."""
    return Submission.of(
        await call.backend.submissions.AcknowledgeWarnings(SubmissionRequest(actor=call.actor, id=call.id))
    )


@route("POST", "/submissions/{id}/activate", errors={409: "It can't be active."})
async def activate_submission(call: Call) -> Submission:
    """Go back to an earlier submission."""
    return Submission.of(
        await call.backend.submissions.Activate(SubmissionRequest(actor=call.actor, id=call.id))
    )


@route("GET", "/submissions/{id}/faults")
async def get_faults(call: Call) -> Faults:
    """How often it faulted in the last scored run or published round that it finished."""
    await get_submission(call)
    return Faults.of(
        await call.backend.classroom.GetOwnFaults(SubmissionRequest(actor=call.actor, id=call.id))
    )


@route("GET", "/submissions/{id}/questions")
async def list_questions(call: Call) -> Questions:
    """What staff have asked about it, and your answers."""
    return Questions.of(
        await call.backend.review.ListQuestions(SubmissionRequest(actor=call.actor, id=call.id))
    )


@route("POST", "/submissions/{id}/answer", errors={409: "No question is waiting."})
async def answer_question(call: Call, body: Answer) -> Questions:
    """Answer staff's question."""
    return Questions.of(
        await call.backend.review.AnswerQuestion(NoteRequest(actor=call.actor, id=call.id, text=body.text))
    )
