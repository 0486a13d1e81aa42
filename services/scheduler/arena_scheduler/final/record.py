"""Freezes the final's record when it is published, and serves the bundle once it is revealed."""

import asyncio
import hashlib
import zipfile
import zlib
from collections.abc import AsyncGenerator, AsyncIterator, Iterable
from contextlib import aclosing
from datetime import datetime

from google.protobuf.empty_pb2 import Empty
from pydantic import BaseModel

from arena_client.play.trial import Checkpoint
from arena_common.database import Connection, load_queries
from arena_common.net.roles import INSTRUCTOR, callers, why_not
from arena_common.net.rpc import PIECE_BYTES, Context, forbidden, pieces
from arena_common.spool import Outbox
from arena_grading.record import formats
from arena_proto.v1 import record_pb2_grpc
from arena_proto.v1.record_pb2 import BundlePiece, BundleRequest
from arena_scheduler.peers import Servicer
from arena_scheduler.results.actions import unpack_actions

GAMES_AT_ONCE = 1000
GZIP = 16 + zlib.MAX_WBITS

sql = load_queries(__file__)


class Bundles(record_pb2_grpc.RecordServicer, Servicer):
    @callers("admin", staff=INSTRUCTOR)
    async def GetBundle(self, request: Empty, context: Context) -> AsyncIterator[BundlePiece]:
        async for piece in self._bundle(for_staff=True):
            yield piece

    @callers("gateway")
    async def GetBundleFor(self, request: BundleRequest, context: Context) -> AsyncIterator[BundlePiece]:
        viewer = await self._peers.viewer(request.actor)
        async for piece in self._bundle(for_staff=viewer is not None and not why_not(viewer, INSTRUCTOR)):
            yield piece

    async def _bundle(self, *, for_staff: bool) -> AsyncIterator[BundlePiece]:
        """Holds no database connection between pieces, so that a slow download blocks nobody."""
        final = await sql.revealed(self._pool)
        if final is None:
            raise forbidden(
                "The bundle holds the final's boards and K, so there is none until staff reveal the final."
            )
        if final["record_has_handles"] and not for_staff:
            raise forbidden(
                "This final's bundle names its entrants, so only staff who are instructors can download it."
            )
        results = await sql.results(self._pool, round_id=final["round_id"])
        outbox, date = Outbox(), final["revealed_at"]
        with zipfile.ZipFile(outbox, "w") as bundle:
            bundle.writestr(_member(formats.SEALED_FILE, date), final["sealed_file"])
            await asyncio.to_thread(bundle.writestr, _member(formats.STANDINGS_FILE, date), results + "\n")
            member = _member(formats.RECORD_FILE, date)
            member.compress_type = zipfile.ZIP_STORED  # it is gzipped already
            member.file_size = final["record_bytes"]  # lets zipfile decide whether to use Zip64
            with bundle.open(member, "w") as record:
                for number in final["pieces"]:
                    record.write(await sql.piece(self._pool, number=number))
                    for data in pieces(outbox.take()):
                        yield BundlePiece(data=data)
        yield BundlePiece(data=outbox.take())


async def freeze_record(connection: Connection, round_id: int) -> str:
    """Stores the record of all of a finished round's games, and returns its SHA-256."""
    digest, packer, packed = hashlib.sha256(), zlib.compressobj(wbits=GZIP), b""

    def pack(lines: Iterable[BaseModel]) -> bytes:
        text = "".join(f"{line.model_dump_json()}\n" for line in lines).encode()
        digest.update(text)
        return packer.compress(text)

    async with aclosing(_batches(connection, round_id)) as batches:
        async for lines in batches:
            packed += await asyncio.to_thread(pack, lines)
            if len(packed) >= PIECE_BYTES:
                await sql.add_piece(connection, data=packed)
                packed = b""
    await sql.add_piece(connection, data=packed + packer.flush())
    return digest.hexdigest()


async def _batches(connection: Connection, round_id: int) -> AsyncGenerator[Iterable[BaseModel], None]:
    """The record's lines in order. Game lines are lazy, so the caller can build them off the event loop."""
    yield [formats.Header(format=formats.FORMAT, **await sql.header(connection, round_id=round_id))]
    yield [formats.EntryChangeLine(**row) async for row in sql.entry_changes(connection)]
    for heat in [row async for row in sql.heats(connection, round_id=round_id)]:
        yield [formats.HeatLine(position=heat["position"], environment=heat["environment_id"])]
        yield [formats.RerunLine(**row) async for row in sql.reruns(connection, heat_id=heat["id"])]
        yield [
            formats.TrialLine(**{**row, "curve": [Checkpoint(**point) for point in row["curve"]]})
            async for row in sql.trials(connection, heat_id=heat["id"])
        ]
        yield [formats.ForfeitLine(**row) async for row in sql.forfeits(connection, heat_id=heat["id"])]
        games = await connection.cursor(sql.games.sql, heat["id"])
        while rows := await games.fetch(GAMES_AT_ONCE):
            yield (formats.GameLine(**{**row, "actions": unpack_actions(row["actions"])}) for row in rows)


def _member(name: str, date: datetime) -> zipfile.ZipInfo:
    member = zipfile.ZipInfo(name, date.timetuple()[:6])
    member.compress_type = zipfile.ZIP_DEFLATED
    member.external_attr = 0o100644 << 16
    return member
