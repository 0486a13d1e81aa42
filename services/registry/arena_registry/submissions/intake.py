"""Puts an upload on record as it arrives, and then screens it, whether or not its sender waits."""

import asyncio
import dataclasses
from datetime import datetime
from pathlib import Path

import structlog

from arena_client.faults import one_line
from arena_client.findings import REJECTED, WARNING
from arena_client.limits import Limits
from arena_client.upload import Screened
from arena_common import jobs
from arena_common.database import OUTAGES, Connection, Pool, Row, audit, load_queries, transaction
from arena_proto.v1.game_pb2 import SmokeReport
from arena_registry.submissions import activation
from arena_registry.submissions.screening import ScreenFailed, screen_apart
from arena_registry.submissions.verdicts import count_arena_error, end_testing

LONGEST_FILENAME = 200
SCREENS_AT_ONCE = 2
RETRY_SECONDS = 5

sql = load_queries(Path(__file__).with_suffix(".sql"))
log = structlog.get_logger()


async def record_arrival(
    connection: Connection, handle: str, filename: str, data: bytes, limits: Limits, received_at: datetime
) -> int:
    submission_id: int = await sql.add_arrival(
        connection,
        handle=handle,
        filename=one_line(filename)[-LONGEST_FILENAME:],
        received_at=received_at,
        request={"filename": filename, "limits": limits.as_dict()},
        data=data,
    )
    await audit(connection, handle, "submission.upload", id=submission_id)
    return submission_id


class ScreenQueue:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._slots = asyncio.Semaphore(SCREENS_AT_ONCE)
        self._screens: dict[int, asyncio.Task[None]] = {}

    def start(self, submission_id: int) -> asyncio.Task[None]:
        """The upload's screen, which may be under way already. It never raises."""
        if submission_id not in self._screens:
            task = self._screens[submission_id] = asyncio.create_task(self._screen(submission_id))
            task.add_done_callback(lambda _: self._screens.pop(submission_id))
        return self._screens[submission_id]

    async def keep_screening(self) -> None:
        """Takes up whatever a restart, an outage or a broken screen has left."""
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
            # An upload is read only in its turn, so that those which wait take no memory.
            async with self._slots:
                if arrival := await sql.arrival(self._pool, id=submission_id):
                    await self._judge(submission_id, arrival)
        except Exception as error:
            log.error("screen_will_run_again", submission=submission_id, exc_info=error)

    async def _judge(self, submission_id: int, arrival: Row) -> None:
        request = arrival["request"]
        try:
            screened = await screen_apart(
                request["filename"], arrival["data"], Limits().changed(request["limits"])
            )
        except ScreenFailed as error:
            log.error("screen_failed", submission=submission_id, error=str(error))
            async with transaction(self._pool) as connection:
                await count_arena_error(connection, submission_id, arrival["smoke_attempt"])
            return
        async with transaction(self._pool) as connection:
            await _store(connection, submission_id, arrival, screened)


async def _store(connection: Connection, submission_id: int, arrival: Row, screened: Screened) -> None:
    await activation.sql.lock_owner(connection, id=submission_id)
    if not await sql.end_screen(
        connection,
        id=submission_id,
        entry=screened.code.entry if screened.code else "",
        findings=[dataclasses.asdict(finding) for finding in screened.findings],
        has_warnings=any(finding.severity == WARNING for finding in screened.findings),
    ):
        return
    if screened.code:
        await sql.add_bundle(connection, id=submission_id, zip=screened.code.bundle)
        await jobs.enqueue(connection, jobs.SMOKE_TEST, [submission_id])
        return
    log.info("upload_rejected", handle=arrival["handle"])
    cause = next(finding for finding in screened.findings if finding.severity == REJECTED)
    report = SmokeReport(problem=f"The screen refused it. {cause}")
    await end_testing(connection, submission_id, arrival["smoke_attempt"], report)
