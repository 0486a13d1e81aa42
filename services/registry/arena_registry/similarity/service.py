"""The code matches among the final's entries, and staff's reviews of them."""

import asyncio
from collections.abc import AsyncIterator

from arena_common.database import Pool, Row, audit, load_queries, transaction
from arena_common.net.roles import ASSISTANT, callers, for_staff
from arena_common.net.rpc import Context, invalid, not_found, not_now
from arena_proto.v1 import copying_pb2 as pb
from arena_proto.v1 import copying_pb2_grpc
from arena_registry.similarity.comparison import Comparer, bundles
from arena_registry.similarity.steps import SHOW, StepFailed, run_step

MAX_NOTE_LENGTH = 500
MATCHES_PER_PIECE = 500  # 300 copies of one source are 44,850 matches
SEE_THE_LIST = "see `arena admin final matches`"

sql = load_queries(__file__)


class Similarity(copying_pb2_grpc.SimilarityServicer):
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._showing = asyncio.Semaphore(2)
        self.comparer = Comparer(pool)

    @callers("scheduler")
    async def StartComparison(self, request: pb.ComparedEntries, context: Context) -> pb.ComparisonProgress:
        return await self.comparer.start(self._pool, request.submission_ids)

    @callers("scheduler")
    async def GetComparison(
        self, request: pb.ComparedEntries, context: Context
    ) -> AsyncIterator[pb.Comparison]:
        ids = list(request.submission_ids)
        # One snapshot, so that "finished" and the matches agree.
        async with self._pool.acquire() as connection, connection.transaction(isolation="repeatable_read"):
            piece = pb.Comparison(progress=await self.comparer.start(connection, ids))
            async with sql.matches_cursor(connection, ids=ids, other=None) as rows:
                async for row in rows:
                    piece.matches.append(_message(row))
                    if len(piece.matches) == MATCHES_PER_PIECE:
                        yield piece
                        piece = pb.Comparison()
        yield piece

    @callers("gateway", staff=ASSISTANT)
    async def ShowCodeMatch(self, request: pb.CodeMatchRequest, context: Context) -> pb.SideBySide:
        found = sql.matches(self._pool, ids=[request.submission_id], other=_storable(request.other))
        rows = [row async for row in found if not row["problem"]]
        if not rows:
            raise not_found(f"There is no such match; {SEE_THE_LIST}.")
        try:
            async with self._showing:
                [sides] = await run_step(
                    SHOW, bundles(self._pool, [str(request.submission_id), request.other])
                )
        except StepFailed as failure:
            raise not_now(
                f"This match can't be shown: {failure}. "
                "Read each side with `arena admin submissions read ID`."
            ) from failure
        return pb.SideBySide(match=_message(rows[0]), **sides)

    @for_staff(ASSISTANT)
    async def MarkLooked(self, request: pb.MarkLookedRequest, context: Context) -> pb.MarkedLooks:
        actor, note = request.actor, request.note.strip()
        if len(note) > MAX_NOTE_LENGTH or not note.isprintable():
            raise invalid(f"A note is one line of up to {MAX_NOTE_LENGTH} printable characters.")
        sides = [_storable(side) for side in request.sides]
        async with transaction(self._pool) as connection:
            rows = [row async for row in sql.among(connection, sides=sides, uncompared=request.uncompared)]
            ids, others = [row["submission_id"] for row in rows], [row["other"] for row in rows]
            _refuse_unknown(sides, {*map(str, ids), *filter(None, others)}, uncompared=request.uncompared)
            added = await sql.add_looks(connection, ids=ids, others=others, actor=actor, note=note)
            action = "final.look_at_uncompared" if request.uncompared else "final.look_at_match"
            for entry in added["entries"]:
                await audit(connection, actor, action, **entry, note=note)
        return pb.MarkedLooks(marked=added["count"], already_marked=len(rows) - added["count"])


def _storable(side: str) -> str:
    """PostgreSQL refuses a NUL in text."""
    return side.replace("\0", "?")


def _refuse_unknown(sides: list[str], found: set[str], *, uncompared: bool) -> None:
    """If any side is mistyped, nothing is marked."""
    if not sides:
        raise invalid(f"Name the sides of the matches to mark; {SEE_THE_LIST}.")
    if stray := [side for side in sides if side not in found]:
        why = (
            "is no entry that could not be compared" if uncompared else "has no match with another side given"
        )
        raise not_found(
            f"Nothing was marked, since {stray[0][:50]!r} {why}. "
            f"A side is a submission's id or a reference agent's name; {SEE_THE_LIST}."
        )


def _message(row: Row) -> pb.CodeMatch:
    first = pb.CodeMatch.Side(name=row["handle"], submission_id=row["submission_id"], share=row["share"])
    match = pb.CodeMatch(first=first, shared=row["shared"], problem=row["problem"])
    if row["other"]:
        name = row["other_handle"] or row["other"]
        match.second.CopyFrom(
            pb.CodeMatch.Side(name=name, submission_id=row["other_id"], share=row["other_share"])
        )
    if row["looked_by"]:
        match.look.CopyFrom(pb.CodeMatch.Look(by=row["looked_by"], at=row["looked_at"], note=row["note"]))
    return match
