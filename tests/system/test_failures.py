"""A failure of the arena's own is never an agent's fault, and costs no student a run."""

import pytest

from arena_proto.v1.scheduler_pb2 import StartLeagueRequest
from tests.support.agents import FIRST, LAST, agent
from tests.support.arena import arena_up, child_named, eventually, one_line_error

LOSE_THE_CODE = "ALTER TABLE registry.bundles RENAME TO mislaid"
FIND_THE_CODE = "ALTER TABLE registry.mislaid RENAME TO bundles"


async def test_errors_fail_a_run_with_a_refund_and_halt_a_league_round_until_it_is_resumed(tmp_path):
    async with arena_up(tmp_path) as arena:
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
    async with arena_up(tmp_path, budget=2000) as arena:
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


@pytest.mark.long
@pytest.mark.timeout(900)
async def test_a_league_round_has_the_same_games_when_every_process_is_killed_during_it(tmp_path):
    league_games = (
        "SELECT position, black, white, actions "
        "FROM scheduler.games JOIN scheduler.heats ON heats.id = heat_id "
        "WHERE round_id = $1 AND checkpoint IS NULL ORDER BY 1, 2, 3"
    )
    async with arena_up(tmp_path) as arena:
        for source in (FIRST, LAST, agent("return int(mask.nonzero()[0][mask.sum() // 2])")):
            await (await arena.student()).submit(source)
        calm = arena.admin_json("rounds", "start", "--follow")

        stormy, staff = arena.admin_json("rounds", "start")["id"], await arena.student(staff=True)

        async def trials_done(least):
            reply = await staff.get(f"rounds/{stormy}")
            return (
                reply.status == 200
                and reply["progress"]["trials_done"] >= least
                and reply["progress"]["trials_done"]
            )

        done = 0
        for name in ("sandboxd", "envd", "worker", "postgres", "registry", "scheduler"):
            done = await eventually(lambda least=done + 4: trials_done(least))
            child_named(arena, name).kill()
        result = await staff.result(stormy)

        assert result["status"] == "finished"
        assert [row["faults"] for row in result["standings"]] == [{}] * 3
        assert await arena.sql(league_games, stormy) == await arena.sql(league_games, calm["id"])
        assert await arena.sql("SELECT count(*) FROM scheduler.games") == [(2 * 28 * (300 + 6),)]
