"""Staff's looks at the final's matches. The tests' small agents are all alike, so most finals have some."""

from arena_proto.v1.copying_pb2 import CopyingReport, CopyingRequest, MarkLookedRequest
from tests.support.arena import eventually


async def copying_report(arena):
    """Once the comparison has finished."""

    async def finished():
        report = CopyingReport()
        async for piece in arena.staff.copying.GetCopyingReport(CopyingRequest(actor=arena.staff.actor)):
            report.MergeFrom(piece)
        return report.progress.finished and report

    return await eventually(finished)


async def look_at_matches(arena):
    for group in (await copying_report(arena)).groups:
        await arena.staff.similarity.MarkLooked(MarkLookedRequest(actor=arena.staff.actor, sides=group.sides))
