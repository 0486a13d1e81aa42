"""What a new kind of round gets by declaring it, and the few lists outside kinds/ that must know of it."""

from dataclasses import replace
from typing import get_args

import pytest

from arena_gateway.models.rounds import RoundSummary
from arena_proto.v1.scheduler_pb2 import StartLeagueRequest
from arena_scheduler.kinds import KINDS
from arena_scheduler.kinds.league import LEAGUE
from arena_scheduler.results.store import read_standings
from tests.support.arena import shorten
from tests.support.data.results import finish_league
from tests.support.site.web import Surfer
from tests.support.spare_arenas import empty_arena

PUBLISHING = "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conname = 'what_can_be_published'"


async def test_the_api_the_console_and_the_schema_know_every_kind(still_arena):
    staff = await Surfer.signed_in(await still_arena.student(staff=True))
    tabs, [(constraint,)] = (await staff.get("/staff/rounds")).text, await still_arena.sql(PUBLISHING)
    for kind in KINDS.values():
        assert kind.label.kind in get_args(RoundSummary.model_fields["kind"].annotation)
        assert f'href="/staff/rounds?kind={kind.listed_as}"' in tabs
        assert (f"'{kind.name}'" in constraint) == (kind.publish_refusal is None or kind.is_graded)


def test_only_a_league_in_which_all_play_all_allows_a_rerun():
    """A re-run pairs its entrant with everyone, and `replace(LEAGUE, ...)` inherits the permission."""
    allowing = [kind for kind in KINDS.values() if kind.has_standings and kind.rerun_refusal is None]
    assert {kind.pairings for kind in allowing} == {LEAGUE.pairings}


@pytest.mark.parametrize(("faulted", "points"), [("di", {"cy": 2, "di": 0}), ("cy", {"cy": 0, "di": 2})])
async def test_only_a_kinds_pairings_are_played_and_a_fault_loses_only_those(monkeypatch, faulted, points):
    async def neighbours(database, heat_id, handles):
        return list(zip(handles[::2], handles[1::2], strict=True))

    # The test stores the results as a worker would, so only its own process needs the kind.
    monkeypatch.setitem(KINDS, LEAGUE.name, replace(LEAGUE, pairings=neighbours))
    async with empty_arena() as arena:
        await shorten(arena, heats=1)
        for handle in ("ada", "bo", "cy", "di"):
            await arena.entrant(handle)
        league = await arena.staff.rounds.StartLeague(StartLeagueRequest(actor="operator", tier="ladder"))
        await finish_league(arena, league.id, faults={(faulted, 0): "crash"})
        rows = {row.handle: row for row in await read_standings(await arena.scheduler_pool(), league.id)}
    assert [row.wins + row.draws + row.losses for row in rows.values()] == [2] * 4
    assert {handle: rows[handle].points for handle in points} == points
