"""Making a database and drawing a ladder are half of a first start, so most tests begin with a copy."""

import os

from arena_common.database import open_pool
from arena_ops.arena import migrate_database
from arena_ops.children import running
from arena_ops.home import Home
from arena_ops.postgres import Postgres
from arena_scheduler.tiers.store import create_public_tiers
from tests.support.machine.shortcuts import copy_cluster
from tests.support.session import one_process_at_a_time

# A test's database is small and short-lived, so starting and planning are most of what it costs.
FOR_TESTS_ALONE = """
shared_buffers = 16MB
full_page_writes = off
plan_cache_mode = force_generic_plan
"""


async def give_head_start(home):
    """Whether it got one. A home that has anything in it is left alone."""
    if any(home.path.glob("*")):
        return False
    with one_process_at_a_time("model-home") as folder:
        model = Home(folder)
        if not model.database.exists():
            await _make_database(model)
    with home.occupied():
        copy_cluster(model.database, home.database)
    return True


async def _make_database(home):
    with home.occupied() as run_dir:
        postgres = Postgres(home.path / "draft", run_dir, home.logs)
        async with running(postgres, restart=False):
            await migrate_database(postgres.url)
            async with open_pool(home.settings(database_url=postgres.url), "scheduler") as pool:
                await create_public_tiers(pool, variants=False)
        with (home.path / "draft" / "postgresql.conf").open("a") as settings:
            settings.write("fsync = off\n")  # no test cuts the power
            if "PYTEST_VERSION" in os.environ:  # benchmarks begin with a copy too
                settings.write(FOR_TESTS_ALONE)
        (home.path / "draft").rename(home.database)
