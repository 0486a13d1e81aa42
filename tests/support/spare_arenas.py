"""An arena to oneself for less than a start: one that an earlier test has done with, emptied."""

import copy
import tempfile
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import asyncpg

from arena_common.net.rpc import open_channel
from arena_proto.v1.copying_pb2 import ComparedEntries
from arena_proto.v1.copying_pb2_grpc import SimilarityStub
from tests.support.arena import arena_without_worker, eventually
from tests.support.data import stored
from tests.support.machine.ports import free_ports
from tests.support.session import UNTIL_THE_END

_TABLES = "SELECT schemaname, tablename FROM pg_tables WHERE schemaname !~ '^(pg_|information_schema)'"
_RENUMBERING = """
SELECT string_agg(format('SELECT setval(''%I.%I'', %s, %L);', schemaname, sequencename,
                         coalesce(last_value, start_value), last_value IS NOT NULL), '')
FROM pg_sequences
"""

_spare = []


@asynccontextmanager
async def empty_arena():
    """As `arena_without_worker`, for tests that change only rows and the final's secret.

    Its logs and the gateway's counts of requests go on from earlier tests.
    """
    if _spare:
        arena, first_rows = _spare.pop()
        await _empty(arena, first_rows)
    else:
        folder = UNTIL_THE_END.enter_context(tempfile.TemporaryDirectory(prefix="spare-home-"))
        port = free_ports(4)
        addresses = {"admin_address": f"127.0.0.1:{port}", "staff_address": f"127.0.0.1:{port + 2}"}
        arena = await UNTIL_THE_END.enter_async_context(
            arena_without_worker(Path(folder), uploads_per_hour=10_000, **addresses)
        )
        arena.settings = arena.settings.model_copy(update=addresses)
        first_rows = await _Snapshot().take(arena)
    try:
        yield copy.copy(arena)  # tests hang things on it
    finally:
        _spare.append((arena, first_rows))


async def _empty(arena, first_rows):
    had_a_final = any(each.tier == "final" for each in (await stored.rounds(arena)).values())
    await first_rows.restore()
    if had_a_final:
        await _outlast_any_comparison(arena)
        await first_rows.restore()
    for file in arena.home.secret.glob("*"):
        file.unlink()


async def _outlast_any_comparison(arena):
    """What it found would be stored under the next test's uploads. The registry makes one at a time."""
    async with open_channel(arena.settings, role="scheduler", to="registry") as channel:

        async def has_compared_nothing():
            return (await SimilarityStub(channel).StartComparison(ComparedEntries())).finished

        await eventually(has_compared_nothing, pause=0.05)


class _Snapshot:
    async def take(self, arena):
        # A replica checks no foreign keys, so the tables can come in any order.
        session = {"session_replication_role": "replica", "lock_timeout": "100ms"}
        self._owner = await asyncpg.connect(arena.database_url, server_settings=session)
        UNTIL_THE_END.callback(self._owner.terminate)
        self._tables = {tuple(name): await self._rows_of(*name) for name in await self._owner.fetch(_TABLES)}
        self._renumbering = await self._owner.fetchval(_RENUMBERING)
        return self

    async def _rows_of(self, schema, table):
        rows = bytearray()

        async def keep(piece):
            rows.extend(piece)

        await self._owner.copy_from_table(table, schema_name=schema, output=keep)
        return rows

    async def restore(self):
        """It gives way to a service's chore, which a deadlock would end."""
        while True:
            with suppress(asyncpg.LockNotAvailableError):
                return await self._replace_rows()

    async def _replace_rows(self):
        names = [".".join(name) for name in self._tables]
        steps = [
            f"LOCK {', '.join(names)}",
            "ALTER TABLE audit_log DISABLE TRIGGER append_only",
            *(f"DELETE FROM {name}" for name in names),
            "ALTER TABLE audit_log ENABLE ALWAYS TRIGGER append_only",
            self._renumbering,
        ]
        async with self._owner.transaction():
            await self._owner.execute(";".join(steps))
            for (schema, table), rows in self._tables.items():
                if rows:
                    await self._owner.copy_to_table(table, schema_name=schema, source=memoryview(rows))
