from collections.abc import AsyncIterator

from google.protobuf.empty_pb2 import Empty

from arena_common.net.roles import ASSISTANT, callers, for_staff
from arena_common.net.rpc import Context
from arena_proto.v1 import copying_pb2 as pb
from arena_proto.v1 import copying_pb2_grpc
from arena_scheduler.copying.report import compare, compared_entries, group_matches, read_matches, sql
from arena_scheduler.copying.thrown_games import read_unusual_pairs
from arena_scheduler.peers import Servicer

MATCHES_PER_PIECE = 500


class Copying(copying_pb2_grpc.CopyingServicer, Servicer):
    @for_staff(ASSISTANT)
    async def GetCopyingReport(
        self, request: pb.CopyingRequest, context: Context
    ) -> AsyncIterator[pb.CopyingReport]:
        final = await sql.final(self._pool)
        if final:
            report = await read_matches(self._pool, self._peers, final)
        elif request.active:
            entrants = (await self._peers.submissions.ListEntries(Empty())).entrants
            report = await compare(self._peers, [each.submission_id for each in entrants])
        else:
            return
        yield pb.CopyingReport(
            progress=report.progress,
            groups=group_matches(report.matches),
            uncompared=report.uncompared,
            games_finished=final is not None and final["status"] == "finished",
            unusual_pairs=await read_unusual_pairs(self._pool, final) if final else (),
        )
        for start in range(0, len(report.matches), MATCHES_PER_PIECE):
            yield pb.CopyingReport(matches=report.matches[start : start + MATCHES_PER_PIECE])

    @callers("admin", staff=ASSISTANT)
    async def ListComparedEntries(self, request: pb.CopyingRequest, context: Context) -> pb.ComparedEntries:
        return await compared_entries(self._pool)
