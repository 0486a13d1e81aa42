"""A re-run adds rows and marks them, also on top of one that release 0.1.0 stored by swapping rows."""

import asyncpg
import pytest

from arena_common.database import open_pool
from arena_ops.children import running
from arena_ops.home import Home
from arena_ops.postgres import Postgres
from arena_proto.v1 import scheduler_pb2 as pb
from tests.support.agents import ROOT
from tests.support.arena import arena_without_worker, cli
from tests.support.data.results import AGENTS_WORDS, finish_league

# In the backup's league round, eve has a fault in one heat.
LEAGUE, HEAT, SWAPPED, DRY_RUN = 4, 33, 6, 7
# What 0.1.0 left after re-running that heat: the new results in the league round, and the old in the re-run.
# This time eve finished her trial, won one game and lost the other on time.
AS_0_1_0_LEFT_IT = f"""
INSERT INTO rounds (kind, tier, rerun_of, status, started_by, limits, mover_key, finished_at)
SELECT 'rerun', 'rerun', id, status, started_by, limits, mover_key, now() FROM rounds WHERE id = {LEAGUE};
INSERT INTO entrants SELECT {SWAPPED}, handle, submission_id FROM entrants WHERE round_id = {LEAGUE};
INSERT INTO heats (round_id, position, environment_id, status)
SELECT {SWAPPED}, position, environment_id, status FROM heats WHERE id = {HEAT};
INSERT INTO reruns (rerun_id, round_id, handle, heat_id, old_fault, actor, reason, replaced)
VALUES ({SWAPPED}, {LEAGUE}, 'eve', {HEAT}, 'out_of_memory', 'operator', 'why', true);
INSERT INTO trials (heat_id, handle, curve, fault, moves, illegal, play_seconds, clock_seconds)
SELECT twin_id, trials.handle, curve, fault, moves, illegal, play_seconds, clock_seconds
FROM trials JOIN rerun_heats USING (heat_id) WHERE heat_id = {HEAT};
UPDATE agent_output SET heat_id = (SELECT max(id) FROM heats) WHERE heat_id = {HEAT};
UPDATE trials SET fault = NULL, curve = (SELECT curve FROM trials WHERE heat_id = {HEAT} AND handle = 'dee')
WHERE heat_id = {HEAT};
INSERT INTO games (heat_id, black, white, number, actions, black_discs, white_discs, winner, ending,
                   black_illegal, white_illegal, black_seconds, white_seconds)
VALUES ({HEAT}, 'dee', 'eve', 0, '{{}}', 9, 20, -1, 'played_out', 0, 0, 1, 1),
       ({HEAT}, 'eve', 'dee', 1, '{{}}', 2, 2, -1, 'out_of_time', 0, 0, 9, 1);

INSERT INTO rounds (kind, tier, dry_run, started_by, limits, mover_key)
SELECT kind, 'hidden', true, started_by, limits, mover_key FROM rounds WHERE id = {LEAGUE};
"""
ALL_RESULTS = """
SELECT (to_jsonb(trials) - '{heat_id,counts_in,replaced_by}'::text[])::text FROM scheduler.trials
UNION ALL SELECT (to_jsonb(pairings) - '{heat_id,counts_in,replaced_by}'::text[])::text
          FROM scheduler.pairings
UNION ALL SELECT agent_output::text FROM scheduler.agent_output
"""


@pytest.fixture
async def arena(tmp_path):
    restored = cli("restore", ROOT / "tests/contracts/releases/0.1.0/backup.zip", "--home", tmp_path)
    assert restored.returncode == 0, restored.stderr
    home = Home(tmp_path)
    with home.occupied() as run_dir:
        postgres = Postgres(home.database, run_dir, home.logs)
        async with running(postgres, restart=False), asyncpg.create_pool(postgres.url, min_size=1) as pool:
            await pool.execute(f"SET search_path TO scheduler; {AS_0_1_0_LEFT_IT}")
    async with arena_without_worker(tmp_path) as arena:
        yield arena


async def test_a_swapped_rerun_still_counts_and_another_only_adds_rows(arena):
    rounds, asking_for = arena.staff.rounds, arena.staff.round_request

    async def games_in_the_heat(round_id):
        games = rounds.ListGames(asking_for(round_id))
        return [each async for each in games if each.environment == "ladder-02"]

    arena.admin_json("accounts", "reinstate", "eve", "--reason", "a mistake")  # recomputes the standings
    counted = f"SELECT handle, wins, draws, losses FROM scheduler.heat_results WHERE heat_id = {HEAT}"
    assert sorted(await arena.sql(counted)) == [("dee", 1, 0, 1), ("eve", 1, 0, 1)]
    league, swapped = [await rounds.InspectRound(asking_for(each)) for each in (LEAGUE, SWAPPED)]
    assert ([each.kind for each in league.time_losses], list(league.faults)) == (["out_of_time"], [])
    assert [(each.handle, each.kind) for each in swapped.faults] == [("eve", "out_of_memory")]
    [output] = [
        each async for each in rounds.ReadOutput(pb.OutputRequest(actor="operator", id=SWAPPED, handle="eve"))
    ]
    assert output.exception == AGENTS_WORDS
    listed = (await rounds.ListRounds(pb.ListRoundsRequest(actor="operator"))).rounds
    assert {each.id: (each.kind, each.tier, each.dry_run) for each in listed} == {
        1: ("scored", "gauntlet", False),
        3: ("scored", "ladder", False),
        LEAGUE: ("league", "ladder", False),
        5: ("league", "final", False),
        SWAPPED: ("rerun", "rerun", False),
        DRY_RUN: ("league", "hidden", True),
    }

    stored, old_games = set(await arena.sql(ALL_RESULTS)), await games_in_the_heat(LEAGUE)
    again = await rounds.Rerun(pb.RerunRequest(actor="operator", id=LEAGUE, entrant="eve", reason="why"))
    await finish_league(arena, again.id)
    assert stored < set(await arena.sql(ALL_RESULTS))
    assert await games_in_the_heat(again.id) == old_games
    assert [each.game.ending for each in await games_in_the_heat(LEAGUE)] == ["played_out"] * 2
    after = await rounds.InspectRound(asking_for(LEAGUE))
    assert not after.time_losses
    assert {row.handle: row.sae for row in after.round.standings} == {
        row.handle: row.sae for row in league.round.standings
    }
    assert (await rounds.InspectRound(asking_for(SWAPPED))).faults == swapped.faults

    async with open_pool(arena.settings, "scheduler") as pool:
        for change in (
            "DELETE FROM pairings",
            "UPDATE pairings SET winner_1 = 0",
            "UPDATE players SET handle = ''",
            "UPDATE trials SET fault = NULL",
        ):
            with pytest.raises(asyncpg.InsufficientPrivilegeError):
                await pool.execute(change)
