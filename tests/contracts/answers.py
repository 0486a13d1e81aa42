"""What an arena says of everything that it stores, to compare before a backup and after its restore."""

import json

import asyncpg

from arena_ops.children import running
from arena_ops.postgres import Postgres
from tests.support.arena import Caller

# Worded when they are asked for, and a release may word them otherwise.
_MESSAGES = ("blocker", "problem")

_TABLES = """
SELECT format('%I.%I', schemaname, tablename) FROM pg_tables
WHERE schemaname IN ('public', 'registry', 'scheduler') AND tablename !~ 'pogo|pgqueuer' ORDER BY 1
"""


async def count_rows(home):
    """With no service running: one would migrate the tables, and clear what has expired."""
    with home.occupied() as run_dir:
        postgres = Postgres(home.database, run_dir, home.logs)
        async with running(postgres, restart=False), asyncpg.create_pool(postgres.url, min_size=1) as pool:
            tables = await pool.fetch(_TABLES)
            return {table: await pool.fetchval(f"SELECT count(*) FROM {table}") for (table,) in tables}


async def ask(arena, token, question, handles=None):
    """A question is a REST path, or `admin` and a command. `handles` are put for their aliases."""
    if question.startswith("admin "):
        text = json.dumps(arena.admin_json(*question.split()[1:]))
    else:
        reply = await Caller(arena.url, token=token).get(question)
        assert reply.status == 200, f"{question}: {reply.text}"
        text = reply.text
        for alias, handle in (handles or {}).items():
            text = text.replace(alias, handle)
    return json.loads(text.replace(arena.url, "http://arena.example"), object_hook=_without_wording)


def _without_wording(fields):
    return {name: bool(value) if name in _MESSAGES else value for name, value in fields.items()}


def as_far_as(old, new):
    """`new` without the fields that `old` lacks, since a later release may add some."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: as_far_as(old[name], new[name]) for name in old if name in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [as_far_as(*pair) for pair in zip(old, new, strict=True)]
    return new
