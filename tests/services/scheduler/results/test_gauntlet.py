import json

import pytest

from arena_client.play.games import Tally
from arena_grading.scoring.gauntlet_rules import score
from tests.support.agents import ROOT, agent
from tests.support.arena import cli, forked_arena, one_line_error
from tests.support.machine.sandboxes import best_backend
from tests.support.site.web import Surfer

RECORDS = {"W": Tally(3, 0, 1), "w": Tally(1, 3, 0), "D": Tally(1, 2, 1), "L": Tally(0, 0, 4)}
# A game is one placement, after which black leads. So whoever plays, each side wins its games with black.
ONE_MOVE = {"id": "one-move", "board": ["...."] * 4, "k": 1.01, "turn_limit": 1}
BASELINE = {"baseline_games": 1, "target_win_rate": 0.5}


def matches(text):
    """A letter for each rung, at 25%, at 50% and at the end."""
    return [RECORDS[letter] for letter in text.replace(" ", "")]


@pytest.mark.parametrize(
    ("played", "points", "grade", "results"),
    [
        ("WWWWWW WWWWWW WWWWWW", 120, "A+", "won won won won won won"),
        ("LLLLLL WWWWWW WWWWWW", 110, "A+", "won won won won won won"),
        ("WWWWWW DDDDDD WWWWWW", 100, "A+", "won won won won won won"),
        ("LLLLLL LLLLLL WWWWWD", 90, "A+", "won won won won won drawn"),
        ("LLLLLL LLLLLL WWWWWL", 80, "A", "won won won won won lost"),
        ("LLLLLL LLLLLL WWWWDW", 70, "B", "won won won won drawn"),
        ("LLLLLL LLLLLL WWWWLW", 60, "C", "won won won won lost"),
        ("WLLWWW WWLWWW WWWDWW", 56.5, "D", "won won won drawn"),
        ("LLLLLL LLLLLL WWDWWW", 37.5, "F", "won won drawn"),
        ("WWWWWW WWWWWW LWWWWW", 0, "F", "lost"),
        ("WWWWWW WWWWWW WW", 36, "F", "won won fault"),
        ("WWWWWW WWWWWW WL", 12, "F", "won lost"),
        ("WWWWWW WWW", 0, "F", "fault"),
    ],
)
def test_the_score_on_worked_examples(played, points, grade, results):
    scored = score([matches(played)])
    assert (scored.points, scored.grade) == (points, grade)
    assert [rung.result for rung in scored.rungs] == (results.split() + ["not reached"] * 5)[:6]


def test_a_rung_goes_by_points_over_all_environments_and_not_by_environments_won():
    first = score([matches("w" * 18), matches("w" * 18), matches("L" * 18)]).rungs[0]
    assert (first.result, first.record) == ("lost", {"wins": 2, "draws": 6, "losses": 4})
    assert score([matches("W" * 18), matches("W" * 13)]).rungs[1].result == "fault"


def test_offline_a_strong_agent_climbs(tmp_path):
    for name, row in (("e0", "...."), ("e1", "......")):
        (tmp_path / name).mkdir()
        (tmp_path / name / "metadata.json").write_text(
            json.dumps({"id": name, "board": [row] * 4, "k": 1.01})
        )
    options = ["--env-dir", tmp_path, "--budget=8", "--sandbox", best_backend(), "--json"]
    result = cli(
        "gauntlet", ROOT / "agents/examples/lookahead_agent.py", *options, "--limit=pairing_seconds=60"
    )
    rungs = json.loads(result.stdout)["rungs"]
    assert [(rung["result"], rung["points"]) for rung in rungs[:2]] == [("won", 12), ("won", 24)]
    assert sum(rungs[0]["record"].values()) == 8


async def test_staff_open_it_and_a_student_climbs_for_one_run(tmp_path):
    (tmp_path / "metadata.json").write_text(json.dumps(ONE_MOVE | BASELINE))
    # Frozen, it makes 10 moves at the checkpoint and then 2 against each rung. No smoke board has 4 rows.
    dies = agent(
        "self.late += self.frozen and self.info.rows == 4\nif self.late > 10: os._exit(3)",
        prepare="self.late = 0",
    )
    async with forked_arena(tmp_path / "arena", short_smoke_test=True) as arena:
        student, crasher = await arena.student("ada"), await arena.student("bo")
        submission = await student.submit()
        start = f"submissions/{submission['id']}/gauntlet"
        assert "not open" in (await student.post(start))["detail"]
        assert (await student.get("quota"))["remaining"] == 3

        arena.admin_json("tiers", "add", "short", tmp_path / "metadata.json")
        assert "'final-00'" in one_line_error(arena.admin("gauntlet", "set", "short", "final-00"), 2)
        arena.admin_json("gauntlet", "set", "short", "One-Move")
        assert "The gauntlet uses short" in one_line_error(arena.admin("tiers", "remove", "short"))
        assert "one-move" in (await arena.visitor.get("/gauntlet")).text

        surfer = await Surfer.signed_in(student)
        assert "Climb the gauntlet" in (await surfer.get("/runs")).text
        run_id = int((await surfer.post(f"/{start}")).headers["Location"].rpartition("/")[2])
        climbed = (await student.result(run_id))["gauntlet"]
        assert (climbed["points"], climbed["rungs"][0]["record"]) == (5, {"wins": 2, "draws": 0, "losses": 2})
        assert (await student.get("quota"))["remaining"] == 2
        page = (await surfer.get(f"/runs/{run_id}")).text
        assert all(words in page for words in ("not reached", "Efficiency 115.0"))
        assert "gauntlet: 5 points, F" in (await surfer.get("/runs")).text
        assert (await crasher.get(f"rounds/{run_id}")).status == 404

        crashed = await crasher.post(f"submissions/{(await crasher.submit(dies))['id']}/gauntlet")
        assert (await crasher.result(crashed["id"]))["gauntlet"]["rungs"][0]["result"] == "fault"

        options = ["--arena", arena.url, "--budget=4", "--sandbox", best_backend()]
        assert cli("gauntlet", ROOT / "kit/my_agent.py", *options).stdout.endswith("5 of 120: F.\n")

        arena.admin_json("gauntlet", "set", "5")
        again = arena.admin_json("rounds", "rerun", run_id, "--follow")
        assert [each["id"] for each in again["score"]["environments"]] == ["one-move"]
        results = arena.admin_json("gauntlet", "results")
        [earlier] = results["earlier"]
        assert (results["climbs"], earlier["environment_ids"]) == ([], ["one-move"])
        assert all(words in arena.admin("gauntlet", "results").stdout for words in ("in one-move:", "ada"))
        arena.admin_json("gauntlet", "set", "short")
        best = arena.admin_json("gauntlet", "results")["climbs"]
        assert [(each["handle"], each["run_id"]) for each in best] == [
            ("ada", again["id"]),
            ("bo", crashed["id"]),
        ]
        arena.admin_json("gauntlet", "close")
        assert "not open" in (await student.post(start))["detail"]
        assert arena.admin_json("gauntlet", "results")["climbs"] == best == earlier["climbs"]
        arena.admin_json("accounts", "disqualify", "bo", "--reason", "a test")
        assert [each["handle"] for each in arena.admin_json("gauntlet", "results")["climbs"]] == ["ada"]
