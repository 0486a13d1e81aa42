"""Sends released grades to the course. Only a score that the gradebook is not known to have goes out."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from arena_common.errors import ArenaError
from arena_common.lms import gradebook
from arena_common.lms.client import Lms, Outage, connected_course, open_lms
from arena_common.net.stubs import ArenaStubs
from arena_proto.v1 import lti_pb2 as pb
from arena_proto.v1.grades_pb2 import GradebookScores, GradebookScoresRequest
from arena_proto.v1.registry_pb2 import StaffRequest

CHECK_SECONDS = 300
OUTAGE_WAITS = (0.2, 1)
SENT, WAITING, HELD, REFUSED, NOT_IN_COURSE = "sent", "waiting", "held", "refused", "not in the course"


@dataclass(frozen=True)
class Choices:
    """What is left out stays as it was at the last sending."""

    column: str = ""
    scale: str | None = None
    raw: bool = False
    allow_missing: Sequence[str] = ()
    again: bool = False


@dataclass(frozen=True)
class Result:
    student_id: str
    name: str
    score: str
    result: str
    reason: str = ""


@dataclass(frozen=True)
class Report:
    column: str
    converted_to: str
    results: list[Result]
    problem: str  # why the last sending stopped early


@dataclass(frozen=True)
class Sending:
    stubs: ArenaStubs
    actor: str
    setup: pb.LtiSetup
    id: int
    column_url: str
    due: list[pb.Delivery]

    async def run(self, show: Callable[[int, int], None] = lambda done, total: None) -> int:
        """Gives how many the LMS accepted. What stopped it early is in the report."""
        accepted, problem = 0, "The last sending was cut off."
        try:
            async with open_lms(self.stubs, self.actor, self.setup, [gradebook.SCORE]) as lms:
                for done, delivery in enumerate(self.due, 1):
                    accepted += await self._deliver_patiently(lms, delivery)
                    show(done, len(self.due))
            problem = ""
        except ArenaError as error:
            problem = str(error)
        finally:
            ended = pb.EndSendingRequest(actor=self.actor, sending=self.id, problem=problem)
            await self.stubs.lti.EndSending(ended)
        return accepted

    async def _deliver_patiently(self, lms: Lms, delivery: pb.Delivery) -> bool:
        for seconds in OUTAGE_WAITS:
            try:
                return await self._deliver(lms, delivery)
            except Outage:
                await asyncio.sleep(seconds)
        return await self._deliver(lms, delivery)

    async def _deliver(self, lms: Lms, wanted: pb.Delivery) -> bool:
        """Each try has a new timestamp, since the last may have arrived with its answer lost."""
        request = pb.DeliveryRequest(actor=self.actor, sending=self.id, delivery=wanted)
        reply = await gradebook.post_score(lms, self.column_url, await self.stubs.lti.BeginDelivery(request))
        if reply.is_unauthorized:
            raise ArenaError(f"The LMS no longer lets the arena send grades ({reply.reason}).")
        request.delivery.accepted = reply.status < 300
        request.delivery.refusal = "" if request.delivery.accepted else reply.reason
        await self.stubs.lti.EndDelivery(request)
        return request.delivery.accepted


async def begin(stubs: ArenaStubs, actor: str, choices: Choices) -> Sending:
    """All that can refuse the whole sending. The caller then runs it."""
    setup, staff = await connected_course(stubs, actor), StaffRequest(actor=actor)
    scopes, to = gradebook.scopes_for(setup.course), (await stubs.lti.ListDeliveries(staff)).destination
    if choices.raw or choices.scale is not None:
        to.raw, to.scale = choices.raw, choices.scale or ""
    to.allow_missing[:] = sorted({*to.allow_missing, *choices.allow_missing})
    await _scores(stubs, actor, setup, to, with_checks=True)
    async with open_lms(stubs, actor, setup, scopes) as lms:
        column = await gradebook.choose_column(lms, setup.course, to, choices.column)
    to.column_url, to.column_label = column.id, column.label
    request = pb.BeginSendingRequest(actor=actor, destination=to, again=choices.again)
    sending = await stubs.lti.BeginSending(request)
    # Read only now, so that no other sending can have delivered a newer score.
    scores, known = await _scores(stubs, actor, setup, to), await stubs.lti.ListDeliveries(staff)
    due = [
        pb.Delivery(lti_id=each.lti_id, score=each.score, comment=each.comment)
        for each, result in zip(scores.scores, _results(scores, known), strict=True)
        if result.result in (WAITING, REFUSED)
    ]
    return Sending(stubs, actor, setup, sending.id, column.id, due)


async def report(stubs: ArenaStubs, actor: str) -> Report:
    """How today's grades stand against what the gradebook has accepted."""
    setup = await connected_course(stubs, actor)
    known = await stubs.lti.ListDeliveries(StaffRequest(actor=actor))
    scores = await _scores(stubs, actor, setup, known.destination)
    return Report(known.destination.column_label, scores.converted_to, _results(scores, known), known.problem)


async def _scores(
    stubs: ArenaStubs, actor: str, setup: pb.LtiSetup, to: pb.Destination, *, with_checks: bool = False
) -> GradebookScores:
    request = GradebookScoresRequest(
        actor=actor,
        product=setup.course.product,
        scale=to.scale,
        raw=to.raw,
        allow_missing=to.allow_missing,
        with_checks=with_checks,
    )
    return await stubs.grades.ListGradebookScores(request, timeout=CHECK_SECONDS)


def _results(scores: GradebookScores, known: pb.Deliveries) -> list[Result]:
    deliveries = {(each.lti_id, each.score, each.comment): each for each in known.deliveries}

    def outcome(score: GradebookScores.Score) -> tuple[str, str]:
        if not score.lti_id:
            return NOT_IN_COURSE, "The course has not named this student; sync the roster."
        last = deliveries.get((score.lti_id, score.score, score.comment), pb.Delivery())
        if score.hold and not last.accepted:
            return HELD, score.hold
        return SENT if last.accepted else REFUSED if last.refusal else WAITING, last.refusal

    return [Result(each.student_id, each.name, each.score, *outcome(each)) for each in scores.scores]
