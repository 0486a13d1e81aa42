"""A failure of the arena's own is never an agent's fault, and costs no student a run."""

import pytest

from arena_proto.v1.scheduler_pb2 import StartLeagueRequest
from tests.support.agents import AFTER_SMOKE_TEST, agent
from tests.support.arena import eventually, forked_arena, one_line_error
from tests.support.data import stored
from tests.support.play.ladders import use_small_ladder

LOSE_THE_CODE = "ALTER TABLE registry.bundles RENAME TO mislaid"
FIND_THE_CODE = "ALTER TABLE registry.mislaid RENAME TO bundles"


@pytest.fixture(scope="module")
async def arena(tmp_path_factory):
    async with forked_arena(tmp_path_factory.mktemp("failures"), short_smoke_test=True) as arena:
        await use_small_ladder(arena)
        yield arena


async def test_errors_fail_a_run_with_a_refund_and_halt_a_league_round_until_it_is_resumed(arena):
    student = await arena.student()
    submission = await student.submit()
    await arena.sql(LOSE_THE_CODE)
    assert (await student.result(await student.start_run(submission)))["status"] == "failed"
    assert (await student.get("quota"))["remaining"] == 3

    league = await arena.staff.rounds.StartLeague(StartLeagueRequest(actor="operator", tier="ladder"))
    assert f"arena admin rounds resume {league.id}" in one_line_error(
        arena.admin("rounds", "follow", league.id)
    )
    assert "only a finished" in one_line_error(arena.admin("rounds", "publish", league.id))
    await arena.sql(FIND_THE_CODE)
    arena.admin_json("rounds", "resume", league.id)
    assert [row["faults"] for row in arena.admin_json("rounds", "follow", league.id)["standings"]] == [{}]


async def test_cancelling_ends_the_sandboxes(arena):
    student = await arena.student()
    slow = agent("time.sleep(self.nap)", prepare="self.nap = 0", observe=f"{AFTER_SMOKE_TEST}self.nap = 0.5")
    run = await student.start_run(await student.submit(slow))

    async def sandboxes(present):
        return any(arena.settings.run_dir.glob("sandboxes/*/view")) == present

    await student.wait(f"rounds/{run}", "queued")
    await eventually(lambda: sandboxes(True))
    assert (await student.post(f"rounds/{run}/cancel"))["status"] == "cancelled"
    await eventually(lambda: sandboxes(False))
    await eventually(lambda: arena.sql("SELECT 1 WHERE NOT EXISTS (SELECT FROM pgqueuer)"))
    assert {heat.status for heat in await stored.heats(arena, run)} == {"waiting"}
