"""gRPC handlers for grades."""

from collections.abc import Sequence

from arena_common.database import audit, transaction
from arena_common.errors import reraising
from arena_common.net.roles import ASSISTANT, INSTRUCTOR, callers, for_staff
from arena_common.net.rpc import Context, forbidden, invalid, listed, not_found, not_now
from arena_grading.scoring import scales
from arena_proto.v1 import grades_pb2 as pb
from arena_proto.v1 import grades_pb2_grpc
from arena_proto.v1.competition_pb2 import ChangeTermsRequest
from arena_proto.v1.registry_pb2 import StaffRequest
from arena_proto.v1.scheduler_pb2 import Round
from arena_scheduler.final import store as final
from arena_scheduler.final.state import read_state
from arena_scheduler.grades import exports, references, regrades
from arena_scheduler.grades.sheet import Sheet, read_sheet, refuse_unless_settled, sql, waits
from arena_scheduler.peers import Servicer
from arena_scheduler.rounds.descriptions import describe
from arena_scheduler.rounds.reruns import checked_reason


class Grades(grades_pb2_grpc.GradesServicer, Servicer):
    @for_staff(ASSISTANT)
    async def GetGradeSheet(self, request: pb.GradeSheetRequest, context: Context) -> pb.GradeSheet:
        return await self._described(with_checks=request.with_checks)

    @for_staff(INSTRUCTOR)
    async def AdjustGrade(self, request: pb.AdjustGradeRequest, context: Context) -> pb.Grade:
        if request.remove == bool(request.score):
            raise invalid("Give either a score, or --remove to go back to the formula.")
        with reraising(ValueError, invalid):
            score = None if request.remove else scales.read_score(request.score, "The score")
        if not (reason := checked_reason(request.reason)):
            raise invalid("Give a reason. The student will see it.")
        old = (await self._sheet()).of(request.handle)
        if old is None:
            raise not_found(
                f"{request.handle[:60]!r} has no grade; `arena admin grades show` lists the handles."
            )
        if request.remove and not old.adjustment:
            raise not_now(f"{old.handle}'s grade is not adjusted, so there is nothing to remove.")
        async with transaction(self._pool) as connection:
            await sql.adjust(connection, handle=old.handle, score=score, reason=reason, actor=request.actor)
            change = {"was": float(old.score), "score": None if score is None else float(score)}
            await audit(connection, request.actor, "grade.adjust", handle=old.handle, reason=reason, **change)
        sheet = await self._sheet()
        return sheet.message(sheet.of(old.handle) or old)

    @for_staff(INSTRUCTOR)
    async def ReleaseGrades(self, request: pb.ReleaseGradesRequest, context: Context) -> pb.GradeSheet:
        await self._settled(request.allow_missing, for_students=True, undone="Nothing was released")
        if unread := (await read_state(self._pool, self._peers)).unread:
            ids = listed((f"{each.submission_id} ({each.handle})" for each in unread), ", ")
            raise not_now(
                f"Nothing was released, as these entries are unread or need an answer: {ids}. "
                "A disqualification would change every grade, so read each, and mark it as read."
            )
        async with transaction(self._pool) as connection:
            if await sql.set_released(connection, released=True):
                await audit(connection, request.actor, "grade.release", without=list(request.allow_missing))
        return await self._described()

    @for_staff(INSTRUCTOR)
    async def WithholdGrades(self, request: StaffRequest, context: Context) -> pb.GradeSheet:
        async with transaction(self._pool) as connection:
            if await sql.set_released(connection, released=False):
                await audit(connection, request.actor, "grade.withhold")
        return await self._described()

    @for_staff(INSTRUCTOR)
    async def ExportGrades(self, request: pb.ExportGradesRequest, context: Context) -> pb.ExportedGrades:
        for_students = exports.is_for_a_gradebook(request)
        sheet = await self._settled(
            request.allow_missing, for_students=for_students, undone="Nothing was written"
        )
        exported = exports.export(sheet, request)
        async with transaction(self._pool) as connection:
            details = {"format": request.format or "csv", "section": request.section or None}
            await audit(
                connection, request.actor, "grade.export", **details, scale=exported.converted_to or None
            )
        return exported

    @for_staff(INSTRUCTOR)
    async def ListGradebookScores(
        self, request: pb.GradebookScoresRequest, context: Context
    ) -> pb.GradebookScores:
        sheet = await self._sheet()
        if sheet.final["grades_released_at"] is None:
            raise not_now("Only released grades go to the course; run `arena admin grades release` first.")
        if request.with_checks:
            sheet = await self._settled(request.allow_missing, for_students=True, undone="Nothing was sent")
        return exports.gradebook_scores(sheet, request)

    @for_staff(INSTRUCTOR)
    async def PlayReferences(self, request: pb.PlayReferencesRequest, context: Context) -> Round:
        async with transaction(self._pool) as connection:
            round_id = await references.start(connection, self._peers, request.actor, request.names)
        return await describe(self._pool, round_id)

    @for_staff(INSTRUCTOR)
    async def SetScale(self, request: pb.SetScaleRequest, context: Context) -> pb.GradeSheet:
        played = await references.read_scores(self._pool, (await self._sheet()).grading)
        with reraising(ValueError, invalid):
            letters = scales.read_against(request.letters, {each.name: each.score for each in played})
        change = ChangeTermsRequest(actor=request.actor, values={"letters": scales.written(letters)})
        await self._peers.competition.ChangeTerms(change)
        return await self._described()

    @callers("gateway")
    async def GetOwnGrade(self, request: pb.OwnGradeRequest, context: Context) -> pb.OwnGrade:
        return await self._own_grade(request.actor)

    @callers("gateway")
    async def AskForRegrade(self, request: pb.RegradeRequest, context: Context) -> pb.OwnGrade:
        own = await self._own_grade(request.actor)
        async with transaction(self._pool) as connection:
            await regrades.ask(connection, own.grade.handle, request.text)
        return await self._own_grade(request.actor)

    @for_staff(ASSISTANT)
    async def ListRegrades(self, request: StaffRequest, context: Context) -> pb.Regrades:
        everyones = await regrades.read(self._pool)
        return pb.Regrades(regrades=sorted(everyones, key=lambda each: each.HasField("answer")))

    @for_staff(ASSISTANT)
    async def AnswerRegrade(self, request: pb.AnswerRegradeRequest, context: Context) -> pb.Regrade:
        async with transaction(self._pool) as connection:
            return await regrades.answer(connection, request)

    async def _sheet(self) -> Sheet:
        return await read_sheet(self._pool, self._peers)

    async def _settled(self, allowed: Sequence[str], *, for_students: bool, undone: str) -> Sheet:
        sheet = await self._sheet()
        await refuse_unless_settled(
            self._pool, self._peers, sheet, allowed, for_students=for_students, undone=undone
        )
        return sheet

    async def _described(self, *, with_checks: bool = False) -> pb.GradeSheet:
        sheet = await self._sheet()
        return pb.GradeSheet(
            grades=map(sheet.message, sheet.grades),
            sae_weight=sheet.grading.sae_weight,
            possible_league_points=sheet.grading.possible_points,
            letters=sheet.grading.letters,
            final_is_published=sheet.final["published_at"] is not None,
            released_at=sheet.final["grades_released_at"],
            uncredited=sheet.uncredited,
            waits=await waits(self._pool, self._peers, sheet, (), for_students=True) if with_checks else (),
            references=await references.read_scores(self._pool, sheet.grading),
            open_regrades=await regrades.sql.count_open(self._pool),
        )

    async def _own_grade(self, handle: str) -> pb.OwnGrade:
        """A suspended or disqualified student has a grade too."""
        stage = await final.sql.final(self._pool)
        if stage is None or stage["grades_released_at"] is None:
            raise forbidden("Grades have not been released; come back once staff have released them.")
        sheet = await self._sheet()
        grade = sheet.of(handle)
        if grade is None:
            raise not_found(
                "Your account has no grade. If you are in the class, ask staff to link it to the roster."
            )
        return pb.OwnGrade(
            grade=sheet.message(grade),
            sae_weight=sheet.grading.sae_weight,
            letters=sheet.grading.letters,
            entrants=len(sheet.grading.standings),
            regrades=await regrades.read(self._pool, grade.handle),
        )
