"""The whole path: real processes, PostgreSQL and sandboxes."""

import re
from collections import Counter
from itertools import permutations

import pytest

from arena_client.environment import Environment
from arena_client.play.random_mover import RandomMover, random_game
from tests.support.agents import AFTER_SMOKE_TEST, FIRST, LAST, TEMPLATE, agent
from tests.support.arena import arena_up, eventually, forked_arena, one_line_error
from tests.support.data import stored
from tests.support.play.ladders import use_small_ladder

CHOICES = {"first": min, "last": max, "quitter": min}


def replay(environment, listed, key, heat):
    """Checks every move, that it is its player's choice, the counts and the winner."""
    game, position = listed["game"], environment.rules.start()
    mover = RandomMover(random_game(key, heat, listed.get("checkpoint"), listed["number"]).seed)
    for action in game["actions"]:
        handle = listed.get({1: "black", -1: "white"}[position.player])
        assert action == (CHOICES[handle](position.moves()) if handle else mover(position))
        position = position.play(action)
    assert position.is_over
    assert (*position.counts(), position.winner(environment.k)) == (
        game["black_discs"],
        game["white_discs"],
        game["winner"],
    )


async def test_a_league_round_is_played_and_published_and_outlasts_a_restart_as_does_a_live_run(
    tmp_path,
):
    # It finishes every trial. On boards with an even number of rows it then dies in a league game.
    quitter = agent(
        "before, self.discs = self.discs, obs[:2].sum()\n"
        "if self.frozen and self.discs <= before:\n"
        "    self.openings += 1\n"
        "    if self.openings > 20 and self.info.rows % 2 == 0: os._exit(3)",
        prepare="self.openings = self.discs = 0",
    )
    async with forked_arena(tmp_path, short_smoke_test=True) as arena:
        await use_small_ladder(arena)
        assert "Nobody" in one_line_error(arena.admin("rounds", "start"))
        students = {}
        for handle, source in (("first", FIRST), ("last", LAST), ("quitter", quitter)):
            students[handle] = await arena.student(handle)
            assert (await students[handle].submit(source))["active"]
        await arena.student("idle")

        started = arena.admin("rounds", "start", "--follow")
        assert "Left out: idle. Nothing has been uploaded." in started.stderr
        assert "finished, not published" in started.stdout
        assert (await students["first"].get("rounds/1")).status == 404
        assert (await arena.visitor.get("leaderboard"))["round"] is None
        arena.admin_json("rounds", "publish", 1)

        ladder = [Environment(**each) for each in (await arena.visitor.get("envs"))["ladder"]]
        games = arena.admin_json("rounds", "games", 1)["games"]
        [key] = [each.mover_key for each in (await stored.rounds(arena)).values()]
        points, faulted = Counter(), [environment.id for environment in ladder if environment.rows % 2 == 0]
        for heat, environment in enumerate(ladder):
            here = [listed for listed in games if listed["environment"] == environment.id]
            league = [listed for listed in here if "checkpoint" not in listed]
            assert (len(here) - len(league), len(league)) == (300, 2 if environment.id in faulted else 6)
            sides = {(listed["black"], listed["white"]) for listed in league}
            assert sides == set(permutations(("first", "last") if environment.id in faulted else students, 2))
            for listed in league + here[::29]:
                replay(environment, listed, key, heat)
            for listed in league:
                points[listed["black"]] += (1 + listed["game"]["winner"]) / 2
                points[listed["white"]] += (1 - listed["game"]["winner"]) / 2
        points.update(first=2 * len(faulted), last=2 * len(faulted))

        standings = (await arena.visitor.get("leaderboard"))["standings"]
        rows = {row["handle"]: row for row in standings}
        assert {handle: row["points"] for handle, row in rows.items()} == points
        assert [row["points"] for row in standings] == sorted(points.values(), reverse=True)
        assert rows["quitter"]["faults"] == {"crash": len(faulted)}
        assert rows["quitter"]["sae"] == rows["first"]["sae"] > 0  # the same moves against the same mover
        assert (await students["first"].get("quota"))["remaining"] == 3

        paths = ["leaderboard", "envs", "submissions", "rounds/1", "quota", "/leaderboard"]
        before = [(await students["last"].get(path)).text for path in paths]

        # One trial of this run is still being played when the other has ended.
        slow = agent(observe=f"{AFTER_SMOKE_TEST}time.sleep(2 * (self.info.rows % 2 == 0))")
        runner = await arena.student()
        run = await runner.start_run(await runner.submit(slow))
        await eventually(lambda: stored.trials(arena, run))

    async with arena_up(tmp_path, budget=8, forked=True) as arena:
        assert arena.started["sign_in_url"] is None
        students["last"].url = runner.url = arena.url
        result = await runner.result(run)
        assert result["status"] == "finished"
        trials = result["score"]["environments"]
        assert [(trial["fault"], trial["curve"][-1]["games"]) for trial in trials] == [(None, 4)] * 2
        assert all(trial["cpu_seconds"] > 0 and trial["peak_memory_mib"] > 0 for trial in trials)
        assert (await runner.get("quota"))["remaining"] == 2

        assert [(await students["last"].get(path)).text for path in paths] == before
        assert arena.admin_json("rounds", "games", 1)["games"] == games
    shown = [re.sub("<.*?>", "", row, flags=re.S) for row in before[-1].split('<th scope="row"')[1:]]
    assert [re.search("first|last|quitter", row)[0] for row in shown] == list(rows)
    assert f"{len(faulted)} crash" in shown[list(rows).index("quitter")]


@pytest.mark.long
@pytest.mark.extra
async def test_the_templates_curve_rises_in_a_full_scored_run(tmp_path):
    async with arena_up(tmp_path, budget=2000) as arena:
        student = await arena.student()
        run = await student.result(await student.start_run(await student.submit(TEMPLATE.read_text())))
    score = run["score"]
    assert [(trial["fault"], trial["illegal_moves"]) for trial in score["environments"]] == [(None, 0)] * 28
    assert [point["games"] for point in score["environments"][0]["curve"]] == [0, 100, 500, 1000, 2000]
    assert min(score["curve"][1:]) > score["zero_shot"] + 0.08
