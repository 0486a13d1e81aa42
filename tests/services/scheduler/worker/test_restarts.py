"""A job that keeps restarting halts, and one that waits out an outage does not."""

import asyncpg
import pytest

from arena_common.database import open_pool
from arena_common.errors import ArenaError
from arena_common.jobs import MAX_RESTARTS
from arena_common.net.rpc import open_channel
from arena_grading.play.errors import Interrupted, NoRoom, RegistryAway
from arena_proto.v1.sandboxd_pb2 import Runtime
from arena_proto.v1.scheduler_pb2 import StartLeagueRequest
from arena_scheduler.worker import jobs
from arena_scheduler.worker.attempt import Attempt
from arena_scheduler.worker.outages import Stopping
from arena_scheduler.worker.restarts import FIRST_DELAY, Restarts
from tests.support.data import stored
from tests.support.site.web import Surfer
from tests.support.spare_arenas import empty_arena


def restarts_where_the_arena(*, works):
    async def answer(*_):
        return works

    return Restarts(answer)


async def fail(restarts, error, results=0):
    """What comes out of an attempt that raises `error`."""
    try:
        async with restarts.attempt("job", results):
            raise error
    except Exception as raised:
        return raised


async def test_restarts_with_no_progress_become_errors_that_name_the_cause():
    restarts, error = restarts_where_the_arena(works=True), Interrupted("envd stood still")
    assert [await fail(restarts, error) for _ in range(MAX_RESTARTS)] == [error] * MAX_RESTARTS
    assert restarts.delay("job") > FIRST_DELAY
    last = await fail(restarts, error)
    assert (type(last), "no progress: envd stood still" in str(last)) == (ArenaError, True)
    assert await fail(restarts, error, results=1) is error


@pytest.mark.parametrize(
    ("works", "error"),
    [
        (False, Interrupted()),
        (False, NoRoom()),
        (True, RegistryAway()),
        (True, asyncpg.DiskFullError("")),
        (True, Stopping("envd")),
    ],
)
async def test_an_outage_never_counts(works, error):
    restarts = restarts_where_the_arena(works=works)
    assert {await fail(restarts, error) for _ in range(3 * MAX_RESTARTS)} == {error}
    assert restarts.delay("job") == FIRST_DELAY


async def test_a_job_waits_for_room_that_an_earlier_job_may_have():
    restarts, error = restarts_where_the_arena(works=True), NoRoom()
    async with restarts.attempt("earlier"):
        assert {await fail(restarts, error) for _ in range(3 * MAX_RESTARTS)} == {error}
    assert type([await fail(restarts, error) for _ in range(MAX_RESTARTS)][-1]) is ArenaError


@pytest.fixture(scope="module")
async def arena():
    async with empty_arena() as arena:
        await arena.entrant()
        yield arena


async def test_a_heat_whose_worker_keeps_dying_halts_and_staff_see_why(arena):
    league = await arena.staff.rounds.StartLeague(StartLeagueRequest(actor="operator", tier="ladder"))
    heat = await stored.first_heat_id(arena, league.id)
    usual, other = (
        Runtime(backend=name, python="3.11.7", numpy="2.2.6") for name in ("docker", "bubblewrap")
    )
    async with open_pool(arena.settings, "scheduler") as pool:
        for lost in range(MAX_RESTARTS):
            assert (await Attempt.begin(pool, heat, usual)).lost_before == lost
            assert await Attempt.begin(pool, heat, other) is None  # waiting for its sandboxes is no loss
        async with open_channel(arena.settings, role="worker", to="registry") as registry:
            worker = jobs.Jobs(pool, registry, None, None, None, None, None)
            await worker._attempt(await Attempt.begin(pool, heat, usual))
    shown = arena.admin("rounds", "show", league.id).stdout
    page = await (await Surfer.signed_in(await arena.student(staff=True))).get(f"/staff/rounds/{league.id}")
    for text in (shown, page.text):
        assert "halted" in text
        assert f"died or went silent {MAX_RESTARTS} times" in text
