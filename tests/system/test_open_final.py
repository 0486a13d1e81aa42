"""A ladder and a final from the open suite, through the real services."""

import json

import pytest

from arena_client.boards.objectives import suite_of
from arena_client.environment import Environment
from tests.support.agents import FIRST, LAST
from tests.support.arena import cli, forked_arena
from tests.support.data import stored
from tests.support.data.finals import mark_read
from tests.support.data.looks import look_at_matches
from tests.support.machine.sandboxes import final_flags

pytestmark = pytest.mark.long


async def test_a_final_from_the_open_suite_is_secret_until_it_is_revealed_and_verifies(tmp_path):
    async with forked_arena(tmp_path / "home", short_smoke_test=True, ARENA_LADDER_SUITE="open") as arena:
        for handle, code in (("first", FIRST), ("last", LAST)):
            await mark_read(arena, await (await arena.student(handle)).submit(code))
        commitment = arena.admin_json("final", "draw")["commitment"]
        arena.admin_json("final", "start", "--yes", "--follow", "--override", *final_flags())
        await look_at_matches(arena)
        arena.admin_json("final", "publish", "--yes")
        assert (await arena.visitor.get("envs"))["final"] == []
        assert "final" not in {each.tier for each in await stored.environments(arena)}

        arena.admin_json("final", "reveal", "--yes")
        tiers = await arena.visitor.get("envs")
        suites = {name: suite_of(Environment(**each) for each in tiers[name]) for name in ("ladder", "final")}
        assert suites == {"ladder": "open", "final": "open"}
        regions = sum(each["share_of"] != "discs" for name in suites for each in tiers[name])
        assert (await arena.visitor.get("/envs")).text.count('class="judged"') == regions
        arena.admin_json("final", "bundle", tmp_path / "bundle.zip")
        standings = (await arena.visitor.get("leaderboard"))["standings"]
    verdict = json.loads(cli("verify", tmp_path / "bundle.zip", "--commitment", commitment, "--json").stdout)
    assert verdict["verified"], verdict
    assert [row["points"] for row in verdict["standings"]] == [row["points"] for row in standings]
    assert sum(row["wins"] for row in standings) > 0
