"""A service's wait for the schema of its own release."""

import pytest

from arena_common.database import known_migrations
from arena_common.errors import ArenaError
from arena_ops.arena import MIGRATIONS
from arena_ops.deploy import logins


class Waiting(Exception):
    pass


def give_up(report):
    raise Waiting(report)


async def test_it_ends_at_once_on_this_releases_database(still_arena):
    await logins.await_migrations(still_arena.database_url, give_up)


async def test_it_waits_for_a_migration_and_refuses_one_that_it_does_not_know(still_arena, monkeypatch):
    known = known_migrations(MIGRATIONS)
    monkeypatch.setattr(logins, "known_migrations", lambda _: known | {"scheduler/next"})
    with pytest.raises(Waiting, match="lacks scheduler/next"):
        await logins.await_migrations(still_arena.database_url, give_up)
    monkeypatch.setattr(logins, "known_migrations", lambda _: known - {max(known)})
    with pytest.raises(ArenaError, match=f"newer release .*{max(known)}"):
        await logins.await_migrations(still_arena.database_url, give_up)


async def test_it_waits_for_a_database_that_is_not_up(tmp_path):
    with pytest.raises(Waiting, match="can't be reached"):
        await logins.await_migrations(f"postgresql://arena@/arena?host={tmp_path}", give_up)
