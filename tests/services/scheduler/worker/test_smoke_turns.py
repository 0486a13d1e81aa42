"""Smoke tests that hang hold up nobody, and one that is set aside gets the verdict that it would have got."""

import asyncio

import pytest

from arena_client.limits import Limits
from arena_common.settings import Settings
from arena_grading.play.smoke import core as smoke_core
from arena_grading.play.smoke.run import run_smoke_test
from arena_sandboxd.usable_cores import usable_cores
from arena_scheduler.worker.restarts import can_start_an_agent
from tests.support.agents import agent
from tests.support.arena import eventually, forked_arena, shorten
from tests.support.data import stored
from tests.support.machine.sandboxes import best_backend
from tests.support.night import SLEEPS_ON_IMPORT
from tests.support.play.fairness import code
from tests.support.play.graders import forked_grader


async def test_uploads_that_hang_stop_neither_an_honest_upload_nor_a_scored_run(tmp_path):
    # Longer than the test may take, so whatever waits for one of them never ends.
    hanging = agent(top="time.sleep(3000)")
    patient = {"ARENA_LIMITS__START_SECONDS": "3000", "ARENA_LIMITS__TRIAL_SECONDS": "30000"}
    cores = str(usable_cores(None)[:2])
    async with forked_arena(tmp_path, short_smoke_test=True, ARENA_CORES=cores, **patient) as arena:
        await shorten(arena, heats=2)
        *hangers, honest = [await arena.student() for _ in range(4)]
        for student in (hangers[0], hangers[0], hangers[0], *hangers):
            await student.upload(hanging)
        submission = await honest.submit()
        assert submission["status"] == "passed"
        assert (await honest.result(await honest.start_run(submission)))["status"] == "finished"
        begun = [(each.handle, each.status) for each in await stored.uploads(arena) if each.smoke_attempt]
        assert begun[:-1] == [(student.handle, "testing") for student in hangers]


@pytest.fixture(scope="module")
async def one_core():
    async with forked_grader(Settings(sandbox=best_backend(), cores=usable_cores(None)[:1])) as grader:
        yield grader


@pytest.fixture
def short_turns(monkeypatch):
    monkeypatch.setattr(smoke_core, "TURN_SECONDS", 0)
    monkeypatch.setattr(smoke_core, "GRACE_SECONDS", 0)
    monkeypatch.setattr(smoke_core, "BACK_OFF_SECONDS", 0)


async def interrupt(grader, core):
    async def is_slow():
        return core.slow

    await eventually(is_slow)
    async with grader.cores(1, urgent=True):
        pass


@pytest.mark.usefixtures("short_turns")
async def test_a_board_that_is_stopped_in_a_long_call_starts_again_with_no_fault(one_core):
    slow, core = agent(prepare="time.sleep(0.5)"), one_core.smoke_core()
    limits = Limits(trial_seconds=30_000)
    test = asyncio.create_task(run_smoke_test(one_core, code(slow), limits, core))
    await interrupt(one_core, core)
    report = await test
    assert (report.passed, len(report.boards), report.warnings) == (True, 5, ())


@pytest.mark.usefixtures("short_turns")
async def test_one_that_hangs_gets_its_fault_however_often_its_core_is_wanted(one_core, monkeypatch):
    monkeypatch.setattr(smoke_core, "PATIENCE_SECONDS", 0)
    core = one_core.smoke_core()
    test = asyncio.create_task(
        run_smoke_test(one_core, code(SLEEPS_ON_IMPORT), Limits(start_seconds=0.3), core)
    )
    while not test.done():
        await interrupt(one_core, core)
    assert [board.fault for board in test.result().boards] == ["call_timeout"] * 5


async def test_an_arena_that_works_can_start_an_empty_agent(one_core):
    assert await can_start_an_agent(one_core)
