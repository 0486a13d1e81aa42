"""Starts next term's home from this one's staff and settings. Its first start draws a new ladder."""

import itertools
import json
import re
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from arena_common.database import Connection, audit, known_migrations, load_queries
from arena_common.errors import ArenaError, UsageError, reraising
from arena_common.files import write_private
from arena_ops import FIRST_STAFF_HANDLE
from arena_ops.arena import MIGRATIONS, migrate_database
from arena_ops.backup.database import owner_connection
from arena_ops.backup.restore import drafted, portable_settings
from arena_ops.backup.rules import settings_in_force
from arena_ops.backup.save import open_source
from arena_ops.children import running
from arena_ops.home import Home
from arena_ops.postgres import Postgres
from arena_registry.accounts import credentials
from arena_registry.settings.terms import READERS

ONLY_THIS_TERMS = ("course_name", "announcement", "deadline", "closed")

sql = load_queries(__file__)


@dataclass(frozen=True)
class NextTerm:
    home: str
    sign_in_urls: dict[str, str]  # by staff member
    earlier_entries: int
    left_out: list[str]  # the settings of arena.toml that did not carry over


async def start_next_term(old_path: Path, new_path: Path, course_name: str) -> NextTerm:
    old, new = Home(old_path), Home(new_path)
    if not old.is_made:
        raise ArenaError(f"There is no arena in {old.path}; give this term's --home.")
    if new.path.exists() and (
        not new.path.is_dir() or {each.name for each in new.path.iterdir()} - {"lost+found"}
    ):
        raise ArenaError(f"{new.path} is not an empty folder; name a new one for next term.")
    with reraising(ValueError, UsageError):
        course_name = READERS["course_name"](course_name)
    async with open_source(old, FIRST_STAFF_HANDLE) as source, owner_connection(source.url) as this_term:
        if not await sql.is_current(this_term, migrations=list(known_migrations(MIGRATIONS))):
            raise ArenaError(
                f"{old.path} is from an earlier release; run `arena up` on it once, and try again."
            )
        settings, left_out = portable_settings(settings_in_force(old.settings_file), None)
        with drafted(new) as draft, draft.occupied() as run_dir:
            write_private(draft.settings_file, tomlkit.dumps(settings).encode())
            postgres = Postgres(draft.database, run_dir, draft.logs, source.programs)
            async with running(postgres, restart=False):
                await migrate_database(postgres.url)
                async with (
                    owner_connection(postgres.url) as next_term,
                    this_term.transaction(isolation="repeatable_read"),
                ):
                    secrets, entries = await _carry_over(this_term, next_term, course_name)
    site = new.settings().site_url
    links = {handle: f"{site}/sign-in/{secret}" for handle, secret in secrets.items()}
    return NextTerm(str(new.path), links, entries, left_out)


async def _carry_over(old: Connection, new: Connection, course_name: str) -> tuple[dict[str, str], int]:
    """Returns each staff member's sign-in secret, and the number of entries kept for similarity checks."""
    staff = [dict(row) async for row in sql.staff(old)]
    await sql.add_staff(new, staff)
    await sql.add_campus(new, **await sql.campus(old))
    terms = {name: value async for name, value in sql.terms(old)}
    kept = {name: value for name, value in terms.items() if name not in ONLY_THIS_TERMS}
    kept |= {"course_name": json.dumps(course_name)} if course_name else {}
    await sql.add_terms(new, [{"name": name, "value": value} for name, value in kept.items()])

    label, entries = _label(json.loads(terms.get("course_name", '""')), await sql.earlier_terms(old)), 0
    async for entry in old.cursor(sql.entries.sql, label, prefetch=1):  # each may be 20 MiB
        await sql.add_entry(new, **entry)
        entries += 1
    await audit(
        new, "(next term)", "term.start", staff=[each["handle"] for each in staff], earlier_entries=entries
    )
    await new.execute("SET search_path TO registry")
    return {
        each["handle"]: (await credentials.issue(new, "link", each["handle"]))[0] for each in staff
    }, entries


def _label(course_name: str, taken: list[str]) -> str:
    """What the similarity report calls this term, such as "earlier-cs-440-fall-2026"."""
    label = "-".join(["earlier", *re.findall("[a-z0-9]+", course_name.lower())])[:40].rstrip("-")
    return next(
        each
        for each in itertools.chain([label], (f"{label}-t{n}" for n in itertools.count(2)))
        if each not in taken
    )
