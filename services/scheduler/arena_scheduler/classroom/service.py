"""The scheduler's gRPC handlers for the class."""

from arena_common.net.paging import paged
from arena_common.net.roles import ASSISTANT, callers, for_staff
from arena_common.net.rpc import Context, not_found
from arena_proto.v1 import classroom_pb2 as pb
from arena_proto.v1 import classroom_pb2_grpc
from arena_proto.v1.registry_pb2 import AccountRequest, StaffRequest, SubmissionRequest
from arena_scheduler.classroom.overview import read_overview
from arena_scheduler.classroom.table import matching, read_faults, read_rows
from arena_scheduler.peers import Servicer
from arena_scheduler.results.store import read_saes
from arena_scheduler.rounds import runs
from arena_scheduler.rounds.descriptions import summary


class Classroom(classroom_pb2_grpc.ClassroomServicer, Servicer):
    @for_staff(ASSISTANT)
    async def GetOverview(self, request: StaffRequest, context: Context) -> pb.Overview:
        return await read_overview(self._pool, self._peers)

    @for_staff(ASSISTANT)
    async def ListClass(self, request: pb.ListClassRequest, context: Context) -> pb.ClassList:
        rows = await read_rows(self._pool, self._peers)
        shown, page = paged(matching(rows, request), request.page)
        return pb.ClassList(
            rows=shown, page=page, sections=sorted({row.student.section for row in rows} - {""})
        )

    @for_staff(ASSISTANT)
    async def GetStudent(self, request: AccountRequest, context: Context) -> pb.StudentDetail:
        rows = await read_rows(self._pool, self._peers, with_staff=True)
        by_handle = {row.student.account.handle.lower(): row for row in rows if row.student.account.handle}
        if (row := by_handle.get(request.handle.lower())) is None:
            raise not_found(
                f"No account has the handle {request.handle[:60]!r}; see `arena admin class list`."
            )
        own = [summary(each) async for each in runs.sql.runs(self._pool, handle=row.student.account.handle)]
        saes = await read_saes(self._pool, [run.id for run in own if run.status == "finished"])
        for run in own:
            if run.id in saes:
                run.sae = saes[run.id]
        return pb.StudentDetail(row=row, runs=own)

    @callers("gateway")
    async def GetOwnFaults(self, request: SubmissionRequest, context: Context) -> pb.ClassRow.Faults:
        return (await read_faults(self._pool, [request.id], request.actor)).get(
            request.id, pb.ClassRow.Faults()
        )
