"""A failure of the arena's own is never an agent's fault, and costs no student a run."""

from arena_proto.v1.scheduler_pb2 import StartLeagueRequest
from tests.support.agents import agent
from tests.support.arena import eventually, forked_arena, one_line_error, shorten

LOSE_THE_CODE = "ALTER TABLE registry.bundles RENAME TO mislaid"
FIND_THE_CODE = "ALTER TABLE registry.mislaid RENAME TO bundles"


async def test_errors_fail_a_run_with_a_refund_and_halt_a_league_round_until_it_is_resumed(tmp_path):
    async with forked_arena(tmp_path, short_smoke_test=True) as arena:
        await shorten(arena, heats=2)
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


async def test_cancelling_ends_the_sandboxes(tmp_path):
    async with forked_arena(tmp_path, budget=2000, short_smoke_test=True) as arena:
        student = await arena.student()
        run = await student.start_run(await student.submit(agent("time.sleep(0.05 * (self.turns > 200))")))

        async def sandboxes(present):
            return any(arena.settings.run_dir.glob("sandboxes/*/view")) == present

        await student.wait(f"rounds/{run}", "queued")
        await eventually(lambda: sandboxes(True))
        assert (await student.post(f"rounds/{run}/cancel"))["status"] == "cancelled"
        await eventually(lambda: sandboxes(False))
        await eventually(lambda: arena.sql("SELECT 1 WHERE NOT EXISTS (SELECT FROM pgqueuer)"))
        assert await arena.sql("SELECT DISTINCT status FROM scheduler.heats") == [("waiting",)]
