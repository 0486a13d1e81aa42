"""A whole arena under its own load."""

import os

import pytest

from tests.support.agents import FIRST
from tests.support.arena import arena_up, child_named, eventually
from tests.support.data import stored
from tests.support.play.fairness import (
    ENDLESS,
    busy_site,
    entrant,
    half_pace_verdict,
    league_round,
    short_arena,
)


@pytest.mark.long
async def test_runs_go_in_turn_and_neither_they_nor_a_league_round_starve(tmp_path):
    # A league heat has one quick trial, and then one that outlasts the test.
    async with arena_up(tmp_path, budget=4) as arena:
        assert child_named(arena, "gateway").nice() == max(5, os.nice(0))
        first, second = [await entrant(arena, FIRST, handle) for handle in ("a-first", "z-second")]
        await entrant(arena, ENDLESS, "m-endless")
        earlier, later = [await student.start_run(submission) for student, submission in (first, second)]
        assert (await second[0].get(f"runs/{later}"))["queue_place"] == 2

        async with league_round(arena) as league:
            await eventually(lambda: stored.trials(arena, league))
            assert await stored.heats(arena, later, status="waiting")

            await stored.until_a_heat_is(arena, later, "done")
            assert not await stored.heats(arena, earlier, status="waiting")
            assert (await first[0].result(earlier))["status"] == "finished"

            await entrant(arena, FIRST)
            assert not await stored.heats(arena, league, status="done")


@pytest.mark.long
@pytest.mark.extra
@pytest.mark.alone
async def test_an_agent_at_half_its_pace_gets_the_same_verdict_on_a_busy_arena(tmp_path):
    async with short_arena(tmp_path) as arena:
        await entrant(arena, ENDLESS, "endless")
        idle = await half_pace_verdict(arena)
        async with league_round(arena), busy_site(arena):
            busy = await half_pace_verdict(arena)
    for verdict in (idle, busy):
        assert (verdict.smoke_test, verdict.faults) == ("passed", [None, None])
        assert verdict.load < 1
