"""Counts the queries behind each page, from PostgreSQL's own log."""

import re
from contextlib import asynccontextmanager
from unittest.mock import patch

from arena_common import jobs
from arena_gateway.api import ROUTES
from arena_gateway.api.routing import PREFIX
from arena_gateway.pages import PAGES
from arena_gateway.web.calls import Access
from arena_registry.submissions import intake
from arena_scheduler.copying import looks
from arena_scheduler.fleet import metrics
from tests.support.arena import arena_without_worker, eventually
from tests.support.machine.forks import ForkedService

_QUERY = re.compile(rb"LOG:  (?:statement|execute [^:]*): ")
# What asyncpg asks once on each connection.
_ABOUT_TYPES = re.compile(
    _QUERY.pattern
    + rb"\s*(?:WITH RECURSIVE typeinfo_tree|SELECT\s+t\.oid,|SELECT\s+(?:current_setting|set_config)\('jit')"
)


@asynccontextmanager
async def quiet_arena(path):
    """Its services do their chores only as they start, so every later query is a request's."""
    with patch.object(ForkedService, "shortcuts", (*ForkedService.shortcuts, _put_off_chores)):
        async with arena_without_worker(path) as arena:
            yield arena


def _put_off_chores():
    jobs.REQUEUE_SECONDS = intake.RETRY_SECONDS = looks.ASKING_SECONDS = metrics.REFRESH_SECONDS = 24 * 3600


def readable_paths(accesses=tuple(Access)):
    """Every page and route that a GET reads, with `{id}` where it takes one."""
    paths = [
        prefix + each.path
        for prefix, declared in (("", PAGES), (PREFIX, ROUTES))
        for each in declared
        if each.method == "GET" and each.access in accesses
    ]
    return [path for path in paths if "{secret}" not in path and "{handle}" not in path]


async def count_queries(arena, person, surfer, ids, paths=()):
    """By path, for those that answer 200. The arena is a quiet one.

    `ids` are by the word before `{id}`, as in {"rounds": 3}.
    """
    counts, log, wanted = {}, arena.home.logs / "postgres.log", {}
    for pattern in paths or readable_paths():
        noun = re.search(r"(\w+)/\{id\}", pattern)
        # A person's own data is a download, which reads each of their uploads.
        if not (pattern.endswith("/data") or (noun and noun[1] not in ids)):
            wanted[pattern] = pattern.format(id=noun and ids[noun[1]])
    async with _logging_queries(arena):
        for pattern, path in wanted.items():
            before = log.stat().st_size
            reply = await (person if path.startswith(PREFIX) else surfer).get(path)
            with log.open("rb") as lines:
                lines.seek(before)
                logged = lines.read()
            if reply.status == 200:
                counts[pattern] = len(_QUERY.findall(logged)) - len(_ABOUT_TYPES.findall(logged))
    return counts


@asynccontextmanager
async def _logging_queries(arena):
    async def choose(level):
        async def is_chosen():
            return await arena.sql("SHOW log_statement") == [(level,)]

        await arena.sql(f"ALTER SYSTEM SET log_statement = '{level}'")
        await arena.sql("SELECT pg_reload_conf()")
        await eventually(is_chosen)

    await choose("all")
    try:
        yield
    finally:
        await choose("none")
