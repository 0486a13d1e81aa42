"""Erasing a student, and the registry's part of what a person can download about themselves."""

from collections.abc import AsyncIterator
from functools import partial

import asyncpg

from arena_common.database import Pool, audit, load_queries, transaction
from arena_common.erased import new_pseudonym
from arena_common.errors import reraising
from arena_common.net.roles import INSTRUCTOR, callers, for_staff
from arena_common.net.rpc import Context, not_now, pieces
from arena_proto.v1 import privacy_pb2 as pb
from arena_proto.v1 import privacy_pb2_grpc
from arena_proto.v1.registry_pb2 import AccountRequest, GetAccountRequest
from arena_registry.accounts import statuses
from arena_registry.accounts.lookup import find_account
from arena_registry.roster import store as roster
from arena_registry.submissions import activation, blobs, intake

OUT_OF_REACH = (
    "Backups that were made before now, and a later term's home that was started from this one.",
    "Files that anyone has downloaded, such as rosters, grade exports and leaderboards.",
    "The course's own list and gradebook at the LMS.",
    "The services' log files, which name handles until they are rotated.",
    "PostgreSQL's own files, until it reuses the space.",
    "Other students' uploads that copied the code, and notes that spell the name another way.",
)
IN_THE_RECORD = "The final's record, which was published with handles and must stay as it is to verify."

sql = load_queries(__file__)


class Identities(privacy_pb2_grpc.IdentitiesServicer):
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    @for_staff(INSTRUCTOR)
    async def Erase(self, request: AccountRequest, context: Context) -> pb.Erasure:
        try:
            return await self._erase(request, new_pseudonym())
        except asyncpg.LockNotAvailableError:
            raise not_now(
                "Nothing was erased, as the arena is busy with a round; try again in a moment."
            ) from None

    async def _erase(self, request: AccountRequest, pseudonym: str) -> pb.Erasure:
        async with transaction(self._pool) as connection:
            # Time out quickly, since uploads, sign-ups and rounds may queue behind these locks.
            await sql.wait_only_briefly(connection)
            await statuses.lock_people(connection)
            await intake.sql.take_intake_lock(connection)
            account = await find_account(connection, request.handle)
            handle = account["handle"]
            if account["staff"]:
                raise not_now(f"{handle} is staff; run `arena admin accounts revoke-staff {handle}` first.")
            if await sql.is_being_tested(connection, handle=handle):
                raise not_now(f"An upload of {handle}'s is being tested; try again in a moment.")
            person = await sql.person(connection, handle=handle, pseudonym=pseudonym)
            with reraising(asyncpg.ObjectInUseError, not_now):
                is_in_the_record = await sql.erase_from_results(connection, person=person)
            await audit(connection, request.actor, "account.erase", handle=pseudonym)
            await sql.erase_from_campus(connection, handle=handle)
            await sql.erase_account(connection, person=person)
            await roster.link_waiting(connection, request.actor)
        return pb.Erasure(
            pseudonym=pseudonym, out_of_reach=[*OUT_OF_REACH, *[IN_THE_RECORD] * is_in_the_record]
        )

    @callers("scheduler")
    async def ReadOwnFiles(self, request: GetAccountRequest, context: Context) -> AsyncIterator[pb.DataPiece]:
        handle = (await find_account(self._pool, request.handle))["handle"]
        yield pb.DataPiece(data=handle.encode())
        yield pb.DataPiece(path="account.json")
        for data in pieces((await sql.own_data(self._pool, handle=handle)).encode()):
            yield pb.DataPiece(data=data)
        for number, size in [row async for row in sql.own_bundles(self._pool, handle=handle)]:
            yield pb.DataPiece(path=f"uploads/{number}.zip")
            async for data in blobs.read(partial(activation.sql.piece_of_code, self._pool, id=number), size):
                yield pb.DataPiece(data=data)
