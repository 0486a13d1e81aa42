"""A zip of all that a person may see about themselves, whatever their account's status."""

import json
import zipfile
from collections.abc import AsyncIterator
from contextlib import ExitStack

from arena_common.database import audit, load_queries, transaction
from arena_common.net.messages import to_dict
from arena_common.net.roles import INSTRUCTOR, callers
from arena_common.net.rpc import Context, pieces, require
from arena_common.spool import Outbox
from arena_proto.v1 import privacy_pb2_grpc
from arena_proto.v1.privacy_pb2 import DataPiece
from arena_proto.v1.registry_pb2 import AccountRequest, GetAccountRequest
from arena_scheduler.final import store
from arena_scheduler.grades.sheet import read_sheet
from arena_scheduler.peers import Servicer

README = """\
account.json   your account, roster row, extension, tokens, uploads' verdicts, and the log of what was done
uploads/       each upload's files, as the arena stored them
results.json   your scored runs, your results in published rounds, your alias and your regrade requests
grade.json     your grade, once staff have released it

Left out: what your agent printed in scored rounds, rounds that are not published, the moves of games
(see the replays), and staff's private notes. Ask the course staff about those.
"""

sql = load_queries(__file__)


class Privacy(privacy_pb2_grpc.PrivacyServicer, Servicer):
    @callers("gateway", "admin")
    async def DownloadData(self, request: AccountRequest, context: Context) -> AsyncIterator[DataPiece]:
        actor = request.actor
        if actor.lower() != request.handle.lower():
            actor = require(await self._peers.account(actor), INSTRUCTOR)
        files = aiter(self._peers.identities.ReadOwnFiles(GetAccountRequest(handle=request.handle)))
        handle, outbox = (await anext(files)).data.decode(), Outbox()
        async with transaction(self._pool) as connection:
            await audit(
                connection,
                handle if actor.lower() == handle.lower() else actor,
                "account.download",
                handle=handle,
            )
        with zipfile.ZipFile(outbox, "w") as archive, ExitStack() as open_file:
            archive.writestr("README.txt", README)
            archive.writestr("results.json", await sql.own_results(self._pool, handle=handle))
            if grade := await self._released_grade(handle):
                archive.writestr("grade.json", grade)
            async for piece in files:
                if piece.path:
                    open_file.close()
                    file = open_file.enter_context(archive.open(piece.path, "w"))
                file.write(piece.data)
                for data in pieces(outbox.take()):
                    yield DataPiece(data=data)
        for data in pieces(outbox.take()):
            yield DataPiece(data=data)

    async def _released_grade(self, handle: str) -> str | None:
        final = await store.sql.final(self._pool)
        if final is None or final["grades_released_at"] is None:
            return None
        sheet = await read_sheet(self._pool, self._peers)
        grade = sheet.of(handle)
        return json.dumps(to_dict(sheet.message(grade)), indent=4) if grade else None
