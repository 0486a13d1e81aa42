"""Counts the queries behind each page, from PostgreSQL's own log."""

import re
from contextlib import asynccontextmanager

from arena_gateway.api import ROUTES
from arena_gateway.api.routing import PREFIX
from arena_gateway.pages import PAGES
from tests.support.arena import eventually

_QUERY = re.compile(rb"LOG:  (?:statement|execute [^:]*): ")


def readable_paths():
    """Every page and route that a GET reads, with `{id}` where it takes one."""
    paths = [page.path for page in PAGES if page.method == "GET"]
    paths += [PREFIX + route.path for route in ROUTES if route.method == "GET"]
    return [path for path in paths if "{secret}" not in path and "{handle}" not in path]


async def count_queries(arena, person, surfer, ids, paths=()):
    """By path, for those that answer 200. `ids` are by the word before `{id}`, as in {"rounds": 3}."""
    counts, log, wanted = {}, arena.home.logs / "postgres.log", {}
    for pattern in paths or readable_paths():
        noun = re.search(r"(\w+)/\{id\}", pattern)
        # A person's own data is a download, which reads each of their uploads.
        if not (pattern.endswith("/data") or (noun and noun[1] not in ids)):
            wanted[pattern] = pattern.format(id=noun and ids[noun[1]])
    async with _logging_queries(arena):
        # The least of three passes, since a new connection and a service's chores make queries too.
        for _ in range(3):
            for pattern, path in wanted.items():
                before = log.stat().st_size
                reply = await (person if path.startswith(PREFIX) else surfer).get(path)
                with log.open("rb") as lines:
                    lines.seek(before)
                    seen = len(_QUERY.findall(lines.read()))
                if reply.status == 200:
                    counts[pattern] = min(seen, counts.get(pattern, seen))
            wanted = {pattern: path for pattern, path in wanted.items() if counts.get(pattern)}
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
