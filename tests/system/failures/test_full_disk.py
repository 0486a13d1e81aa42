"""A real `arena up` whose home and run folder are small file systems, which fill up and are then cleared."""

import asyncio
import os
import tempfile
from contextlib import asynccontextmanager, suppress

import pytest

from tests.support.agents import FIRST
from tests.support.arena import arena_up, child_named, eventually, is_alive
from tests.support.data import stored
from tests.support.machine.disks import small_disk
from tests.support.turmoil import SHORT_LEASE, Turmoil

pytestmark = pytest.mark.long


@asynccontextmanager
async def full(disk):
    """Whatever is freed meanwhile is taken too, as by a program that goes on writing."""
    with tempfile.TemporaryFile(dir=disk, buffering=0) as ballast:

        def fill():
            with suppress(OSError):
                while True:
                    ballast.write(bytes(2**20))

        async def keep_full():
            while True:
                await asyncio.sleep(0.01)
                fill()

        fill()
        filling = asyncio.create_task(keep_full())
        try:
            yield
        finally:
            filling.cancel()


@pytest.fixture(scope="module")
async def turmoil():
    with (
        small_disk(160) as home_disk,
        small_disk(400) as run_disk,
        (home_disk / "up.log").open("ab") as notes,
    ):
        variables = {**SHORT_LEASE, "TMPDIR": str(run_disk)}
        async with arena_up(home_disk / "home", stderr=notes, head_start=False, **variables) as arena:
            turmoil = Turmoil(arena)
            turmoil.home_disk, turmoil.run_disk, turmoil.notes = home_disk, run_disk, notes
            [turmoil.entrant] = await turmoil.enter(FIRST)
            await turmoil.shorten_leagues()
            yield turmoil


def clear(*logs):
    """An empty file has no part-used page, so on a full disk the very next line fails."""
    for log in logs:
        os.truncate(log, 0)


async def test_the_home_fills_during_a_run_and_an_upload(turmoil):
    arena, (student, submission) = turmoil.arena, turmoil.entrant
    other = await arena.student()
    large = f"import socket\n{FIRST}\n# {os.urandom(200_000).hex()}\n"
    run = await student.start_run(submission)
    await stored.until_a_heat_is(turmoil, run, "done")
    await turmoil.smoke_test_under_way(other)
    await turmoil.note_results()
    clear(turmoil.notes.name, *arena.home.logs.iterdir())
    async with full(turmoil.home_disk):
        # First PostgreSQL refuses to let a table grow.
        assert await turmoil.try_upload(other, large) is None

        # Then it needs a new file for its write-ahead log, and stops altogether.
        postgres = child_named(arena, "postgres")

        async def stopped():
            with suppress(Exception):
                await arena.sql("SELECT pg_logical_emit_message(true, '', ''), pg_switch_wal()")
            return not is_alive(postgres)

        await eventually(stopped)
        gateway = child_named(arena, "gateway")
        gateway.kill()
        await turmoil.restarted("gateway", gateway)
        assert await turmoil.try_upload(other, large) is None
    await turmoil.upload(other, large)
    await turmoil.settle()
    assert (await student.result(run))["status"] == "finished"
    assert (await student.get("quota"))["remaining"] == 2
    assert "smoke_test_ended" in (arena.home.logs / "registry.log").read_text()


async def test_the_run_folder_fills_during_a_round_and_a_smoke_test(turmoil):
    student = await turmoil.arena.student()
    league = await turmoil.start_league()

    async def has_tried_a_heat_enough():
        return any(heat.attempt > 4 or heat.errors for heat in await stored.heats(turmoil, league))

    async with full(turmoil.run_disk):
        upload = await turmoil.upload(student)
        # Three errors would have ended either of them.
        await stored.until_an_upload(
            turmoil, upload, lambda each: each.smoke_attempt > 4 or each.status != "testing"
        )
        await eventually(has_tried_a_heat_enough)
        assert "is full" in (turmoil.arena.home.logs / "worker.log").read_text()
    await turmoil.settle()
