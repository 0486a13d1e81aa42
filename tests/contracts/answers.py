"""What an arena says of everything that it stores, to compare before a backup and after its restore."""

import json

from tests.support.arena import Caller

_TABLES = """
SELECT format('%I.%I', schemaname, tablename) FROM pg_tables
WHERE schemaname IN ('public', 'registry', 'scheduler') AND tablename !~ 'pogo|pgqueuer' ORDER BY 1
"""


async def count_rows(arena):
    return {
        table: (await arena.sql(f"SELECT count(*) FROM {table}"))[0][0]
        for (table,) in await arena.sql(_TABLES)
    }


async def ask(arena, token, question):
    """A question is a REST path, or `admin` and a command."""
    if question.startswith("admin "):
        return arena.admin_json(*question.split()[1:])
    reply = await Caller(arena.url, token=token).get(question)
    assert reply.status == 200, f"{question}: {reply.text}"
    return json.loads(reply.text.replace(arena.url, "http://arena.example"))


def as_far_as(old, new):
    """`new` without the fields that `old` lacks, since a later release may add some."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: as_far_as(old[name], new[name]) for name in old if name in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [as_far_as(*pair) for pair in zip(old, new, strict=True)]
    return new
