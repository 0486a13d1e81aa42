"""Records an upload when it arrives, and then screens it, even if its sender disconnects."""

import asyncio
import dataclasses
import json
from collections import defaultdict
from datetime import datetime
from functools import partial
from typing import IO

from arena_client.limits import MIB, Limits
from arena_client.play.faults import one_line
from arena_client.screen.findings import REJECTED, WARNING
from arena_common.database import OUTAGES, Connection, Pool, Row, audit, load_queries, transaction
from arena_common.logs import log
from arena_common.settings import Settings
from arena_common.spool import open_spool
from arena_grading.uploads.screening import ScreenFailed, Verdict, screen_streamed
from arena_proto.v1.game_pb2 import SmokeReport
from arena_registry.submissions import activation, blobs, storage
from arena_registry.submissions.verdicts import count_arena_error, end_testing, enqueue_next

LONGEST_FILENAME = 200
SCREENS_AT_ONCE = 2  # for small uploads, and the same again for large ones
LARGE_BYTES = MIB
RETRY_SECONDS = 5

sql = load_queries(__file__)


async def record_arrival(
    connection: Connection, handle: str, filename: str, file: IO[bytes], limits: Limits, received_at: datetime
) -> int:
    submission_id: int = await sql.add_submission(
        connection, handle=handle, filename=one_line(filename)[-LONGEST_FILENAME:], received_at=received_at
    )
    request = json.dumps({"filename": filename, "limits": limits.as_dict()})
    await blobs.insert(connection, "arrivals", submission_id, file, request)
    await audit(connection, handle, "submission.upload", id=submission_id)
    return submission_id


class ScreenQueue:
    """Students take turns: each has one upload in the queue, and their next joins at the back."""

    def __init__(self, pool: Pool, settings: Settings) -> None:
        self._pool = pool
        self._settings = settings
        self._students: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._small_slots = asyncio.Semaphore(SCREENS_AT_ONCE)
        self._large_slots = asyncio.Semaphore(SCREENS_AT_ONCE)
        self._screens: dict[int, asyncio.Task[None]] = {}

    def start(self, submission_id: int) -> asyncio.Task[None]:
        """Returns the task that screens the upload, starting it if needed. The task never raises."""
        if submission_id not in self._screens:
            task = self._screens[submission_id] = asyncio.create_task(self._screen(submission_id))
            task.add_done_callback(lambda _: self._screens.pop(submission_id))
        return self._screens[submission_id]

    async def keep_screening(self) -> None:
        """Screens the uploads that a restart, an outage or a failed screen left unscreened."""
        try:
            while True:
                try:
                    for submission_id in await sql.unscreened(self._pool):
                        self.start(submission_id)
                except OUTAGES as error:
                    log.warning("outage", error=repr(error))
                await asyncio.sleep(RETRY_SECONDS)
        finally:
            for task in self._screens.values():
                task.cancel()

    async def _screen(self, submission_id: int) -> None:
        try:
            if not (arrival := await sql.arrival(self._pool, id=submission_id)):
                return
            async with transaction(self._pool) as connection:
                await storage.make_room(
                    connection, submission_id, self._settings.stored_mib_per_account * MIB
                )
            slots = self._large_slots if arrival["size"] > LARGE_BYTES else self._small_slots
            async with self._students[arrival["handle"]], slots:
                # Read it again, since `make_room` may have removed it meanwhile.
                if arrival := await sql.arrival(self._pool, id=submission_id):
                    with open_spool(self._settings.spool_dir) as spool:
                        await self._judge(submission_id, arrival, spool)
        except Exception as error:
            log.error("screen_will_run_again", submission=submission_id, exc_info=error)

    async def _judge(self, submission_id: int, arrival: Row, spool: IO[bytes]) -> None:
        request = arrival["request"]
        upload = blobs.read(partial(sql.piece_of_arrival, self._pool, id=submission_id), arrival["size"])
        try:
            screened = await screen_streamed(
                request["filename"], upload, Limits().changed(request["limits"]), spool
            )
        except ScreenFailed as error:
            log.error("screen_failed", submission=submission_id, error=str(error))
            async with transaction(self._pool) as connection:
                await count_arena_error(connection, submission_id, arrival["smoke_attempt"])
            return
        async with transaction(self._pool) as connection:
            await _store(connection, submission_id, arrival, screened, spool)


async def _store(
    connection: Connection, submission_id: int, arrival: Row, screened: Verdict, bundle: IO[bytes]
) -> None:
    await activation.sql.lock_owner(connection, id=submission_id)
    if not await sql.end_screen(
        connection,
        id=submission_id,
        entry=screened.entry or "",
        findings=[dataclasses.asdict(finding) for finding in screened.findings],
        has_warnings=any(finding.severity == WARNING for finding in screened.findings),
    ):
        return
    if screened.entry:
        await blobs.insert(connection, "bundles", submission_id, bundle)
        await enqueue_next(connection, arrival["handle"])
        return
    log.info("upload_rejected", handle=arrival["handle"])
    cause = next(finding for finding in screened.findings if finding.severity == REJECTED)
    report = SmokeReport(problem=f"The screen refused it. {cause}")
    await end_testing(connection, submission_id, arrival["smoke_attempt"], report)
