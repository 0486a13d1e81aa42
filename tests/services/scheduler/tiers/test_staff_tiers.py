import json
import re
from dataclasses import replace

import grpc
import pytest

from arena_client.boards.folders import scan
from arena_client.boards.presets import preset
from arena_client.play.games import Game
from arena_client.play.referee import play
from arena_common.net.messages import to_message
from arena_proto.v1.game_pb2 import Environment
from arena_proto.v1.scheduler_pb2 import TierRequest
from tests.support.agents import LAST, ROOT
from tests.support.arena import cli, forked_arena, one_line_error
from tests.support.machine.sandboxes import best_backend
from tests.support.site.web import Surfer

EXAMPLES = ROOT / "kit/environments"
MINE = replace(preset(5), id="mine-1")


def request(name, *environments, actor="operator"):
    return TierRequest(
        actor=actor, name=name, environments=[to_message(Environment, each) for each in environments]
    )


async def test_staff_make_a_tier_and_a_league_round_is_judged_on_its_edges(tmp_path):
    [shore] = scan(EXAMPLES / "shore")
    async with forked_arena(tmp_path, short_smoke_test=True) as arena:
        first, last = await arena.student("first"), await arena.student("last")
        await first.submit()
        await last.submit(LAST)
        assert "runs no outside code" in one_line_error(arena.admin("tiers", "add", "week-5", EXAMPLES))
        arena.admin_json("tiers", "add", "Week-5", EXAMPLES / "shore")
        [tier] = (await arena.visitor.get("/api/v1/envs"))["staff_made"]
        assert (tier["name"], tier["environments"][0]["share_of"]) == ("week-5", "edges")
        assert "more edge discs wins" in (await arena.visitor.get("/envs")).text

        league = arena.admin_json("rounds", "start", "--tier", "week-5", "--publish")
        games = [Game(**each["game"]) for each in arena.admin_json("rounds", "games", league["id"])["games"]]
        assert len(games) == 202
        for game in games:
            moves = iter(game.actions)
            assert play(shore, *[lambda _, moves=moves: next(moves)] * 2).winner == game.winner
        assert any(game.winner * (game.black_discs - game.white_discs) < 0 for game in games)
        rows = (await arena.visitor.get("/api/v1/leaderboard/conditions"))["rows"]
        assert [each["condition"] for each in rows[0]["conditions"]] == ["Edges"]
        staff = await Surfer.signed_in(await arena.student(staff=True))
        listed = (await staff.get(f"/rounds/{league['id']}/games?entrant=first&environment={shore.id}")).text
        pages = [(await staff.get(path)).text for path in re.findall(r'href="(/games/\d+)"', listed)[:20]]
        wins = re.findall(r"ends with (\d+) of the (\d+) edge discs", "".join(pages))
        assert wins
        assert all(int(total) / 2 < int(own) <= int(total) <= 12 for own, total in wins)
        assert "so it stays" in one_line_error(arena.admin("tiers", "remove", "week-5"))
        assert await arena.sql("SELECT actor FROM audit_log WHERE action = 'tier.add'") == [("operator",)]


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        (request("ladder", MINE), "the arena's own"),
        (request("week 5", MINE), "A tier's name"),
        (request("empty"), "1 to 200"),
        (request("twice", MINE, MINE), "same id"),
        (request("early", replace(MINE, id="final-03")), "start with final"),
        (request("odd", replace(MINE, id="ring é")), "On a server"),
        (request("dead", replace(MINE, board=("####", "#..#", "#..#", "####"))), "first move"),
        (TierRequest(actor="operator", name="bad", environments=[Environment(id="bad")]), '"board"'),
    ],
)
async def test_a_wrong_tier_is_refused(still_arena, asked, words):
    with pytest.raises(grpc.aio.AioRpcError) as error:
        await still_arena.staff.tiers.AddTier(asked)
    assert words in error.value.details()


async def test_only_staff_add_one_and_an_unplayed_one_can_be_replaced(still_arena):
    tiers, student = still_arena.staff.tiers, await still_arena.student()
    await tiers.AddTier(request("draft", MINE))
    for call, asked, words in (
        (tiers.AddTier, request("theirs", MINE, actor=student.handle), "staff"),
        (tiers.RemoveTier, request("draft", actor=student.handle), "staff"),
        (tiers.AddTier, request("draft", MINE), "There is a tier draft"),
        (tiers.AddTier, request("other", MINE), "already has mine-1"),
        (tiers.RemoveTier, request("ladder"), "Staff made no tier"),
    ):
        with pytest.raises(grpc.aio.AioRpcError) as error:
            await call(asked)
        assert words in error.value.details()
    assert (await tiers.RemoveTier(request("draft"))).environments[0].id == MINE.id
    assert (await still_arena.visitor.get("/api/v1/envs"))["staff_made"] == []


def test_arena_score_shows_efficiency(tmp_path):
    assert cli("env", "new", "easy", "--dir", tmp_path, "--size", "4").returncode == 0
    file = tmp_path / "easy/0001/metadata.json"
    easy = {"k": 1.01, "baseline_games": 5, "target_win_rate": 0.05}
    file.write_text(json.dumps(json.loads(file.read_text()) | easy))
    options = ["--env-dir", tmp_path, "--preset=5", "--budget=2", "--sandbox", best_backend()]
    head, _, plain, own, *_ = cli("score", ROOT / "kit/my_agent.py", *options).stdout.splitlines()
    assert (head.split()[2], own.split()[2], "." in plain.split()[2]) == ("Efficiency", "115.0", False)
