"""Agents that would fail on the ladder fail the smoke test, in the kit and on the server, with the cause."""

import asyncio
import json

import pytest

from arena_client.boards.draw import is_playable
from arena_client.play.smoke import ODD_BOARDS
from arena_client.screen.bundle import unpack
from arena_proto.v1.scheduler_pb2 import OutputRequest
from tests.support.agents import AFTER_SMOKE_TEST, ROOT, agent
from tests.support.arena import forked_arena, one_line_error
from tests.support.kit import BARE, Kit
from tests.support.play.ladders import use_small_ladder
from tests.support.site.web import Surfer

MARKER = "planted-marker-7f3a"
ODD_WIDTH = """class Agent:
    def act(self, obs, action_mask):
        obs[0].reshape(obs.shape[1], 2, obs.shape[2] // 2)
        return list(action_mask).index(1)
"""
RAISES_AFTER_FREEZE = """class Agent:
    frozen = False

    def freeze(self):
        self.frozen = True

    def act(self, obs, action_mask):
        if self.frozen:
            return self.search(obs)
        return list(action_mask).index(1)
"""
PRINTS_THEN_CRASHES = """def lookup(table):
    return table["k"]


class Agent:
    def prepare(self, env_info):
        print("<b>starting")
        lookup({})

    def act(self, obs, action_mask):
        return list(action_mask).index(1)
"""


@pytest.fixture(scope="module")
async def arena(tmp_path_factory):
    async with forked_arena(tmp_path_factory.mktemp("arena")) as arena:
        await use_small_ladder(arena)
        yield arena
    assert not [log for log in arena.home.logs.iterdir() if MARKER in log.read_text()]


async def run(kit, *arguments, **options):
    return await asyncio.to_thread(kit.run, *arguments, **options)


@pytest.mark.long
@pytest.mark.parametrize(
    ("source", "board", "words"),
    [
        (ODD_WIDTH, "smoke-6x7", "line 3: ValueError: cannot reshape"),
        (RAISES_AFTER_FREEZE, "preset-4", "after freeze: Illegal move: act raised an exception"),
        (PRINTS_THEN_CRASHES, "preset-0", "crash: agent.py, line 2: KeyError: 'k'"),
    ],
    ids=["odd width", "raises after freeze", "prints then crashes"],
)
async def test_the_check_and_the_arena_fail_it_in_the_same_words(arena, tmp_path, source, board, words):
    kit, student = Kit(tmp_path), await arena.student()
    kit.write({"my_agent.py": source})
    checked, submission = await run(kit, "check.py"), await student.submit(source)
    smoke = submission["smoke"]
    assert (checked.status, submission["status"], submission["active"]) == (1, "failed", False)
    assert checked.last == f"FAIL: {smoke['problem']}"
    assert words in smoke["problem"]
    assert smoke["traceback"].startswith('Traceback (most recent call last):\n  File "agent.py", line ')
    page = await (await Surfer.signed_in(student)).get(f"/submissions/{submission['id']}")
    assert all(
        text.count(f"python -m arena_client.debug --env {board}") == 1 for text in (checked.text, page.text)
    )


async def test_the_smoke_test_tells_a_student_why_and_a_scored_run_only_the_kind(arena):
    student = await arena.student()
    broken = await student.submit(agent(prepare="if info.rows == 12: raise KeyError('my own words')"))
    assert (broken["status"], broken["active"]) == ("failed", False)
    boards = broken["smoke"]["boards"] + broken["smoke"]["odd_boards"]
    assert [board["fault"] for board in boards] == [None, "crash", None, None, None]
    assert "KeyError: 'my own words'" in broken["smoke"]["problem"]

    talker = await student.submit(
        agent(observe=f"{AFTER_SMOKE_TEST}print({MARKER!r}); raise OSError({MARKER!r})")
    )
    run = await student.result(await student.start_run(talker))
    assert (run["status"], run["score"]["sae"]) == ("finished", 0)
    assert [trial["fault"] for trial in run["score"]["environments"]] == ["crash"] * 2
    assert MARKER not in str(run) + (await student.get("submissions")).text
    for trial in run["score"]["environments"]:
        request = OutputRequest(
            actor="operator", id=run["id"], handle=student.handle, environment=trial["id"]
        )
        [kept] = [each async for each in arena.staff.rounds.ReadOutput(request)]
        assert MARKER in kept.exception
        assert MARKER.encode() in kept.stderr.head


async def test_the_traceback_and_output_reach_the_api_the_page_and_submit(arena, tmp_path):
    # Only the grader has numpy, so it passes the check and fails on the server's first odd board.
    source = (
        PRINTS_THEN_CRASHES.replace(
            "lookup({})", "if env_info.cols % 2 and 'numpy' in sys.modules: lookup({})"
        )
        + "import sys\n"
    )
    kit, student = Kit(tmp_path), await arena.student()
    kit.write({"my_agent.py": source})
    said = await run(kit, "submit.py", python=BARE, ARENA_URL=arena.url, ARENA_TOKEN=student.token)
    [submission] = (await student.get("submissions"))["submissions"]
    smoke = submission["smoke"]
    assert [board["preset"] for board in smoke["boards"]] == [0, 4]
    assert [(board["odd_board"], board["passed"]) for board in smoke["odd_boards"]] == [
        ("smoke-6x7", False),
        ("smoke-9x12", True),
        ("smoke-9x9", False),
    ]
    assert smoke["output"] == "<b>starting"
    page = (await (await Surfer.signed_in(student)).get(f"/submissions/{submission['id']}")).text
    for text in (smoke["traceback"], page, said.text):
        assert [text.count(frame) for frame in ("line 8, in prepare", "line 2, in lookup")] == [1, 1]
    assert ("<pre>&lt;b&gt;starting</pre>" in page, "<b>starting" in page) == (True, False)
    assert (said.status, said.lines[-2]) == (1, f"FAIL: {smoke['problem']}")
    assert "The end of the output on smoke-6x7:\n  | <b>starting\n" in said.text


@pytest.mark.long
async def test_the_first_releases_kit_is_told_of_a_failure_on_an_odd_board(arena, tmp_path):
    kit, student = Kit(tmp_path), await arena.student()
    unpack((ROOT / "tests/contracts/releases/0.1.0/kit.zip").read_bytes(), tmp_path / "old")
    kit.folder = tmp_path / "old" / "client"
    kit.write({"my_agent.py": ODD_WIDTH})
    said = await run(kit, "submit.py", ARENA_URL=arena.url, ARENA_TOKEN=student.token)
    assert (said.status, "PASS" in said.lines, "out of date" in said.text) == (1, True, True)
    assert said.lines[-2].startswith("FAIL: On smoke-6x7: ")


async def test_an_upload_that_passed_an_earlier_releases_test_keeps_its_verdict(still_arena):
    student, old = await still_arena.entrant()
    board = {
        "preset": 6,
        "passed": True,
        "moves": 9,
        "mean_reached": 0.001,
        "mean_allowed": 0.002,
        "problem": "",
    }
    stored = {"passed": True, "boards": [board], "warnings": ["It raised after freeze."], "problem": ""}
    await still_arena.sql(
        "UPDATE registry.submissions SET smoke = $1::text::json WHERE id = $2", json.dumps(stored), old["id"]
    )
    path = f"submissions/{old['id']}"
    assert "has not failed" in one_line_error(still_arena.admin("submissions", "retest", old["id"]))
    await still_arena.report_smoke_test((await student.upload())["id"], passed=False)
    assert (await student.get(path))["active"]
    await still_arena.report_smoke_test((await student.upload())["id"])
    again = await student.post(f"{path}/activate")
    assert (again["active"], again["blocker"], again["smoke"]["odd_boards"]) == (True, None, [])
    assert "Preset 6" in (await (await Surfer.signed_in(student)).get(f"/{path}")).text


def test_the_odd_boards_have_each_kind_of_odd_side_and_could_be_drawn():
    assert {(board.rows % 2, board.cols % 2) for board in ODD_BOARDS} == {(0, 1), (1, 0), (1, 1)}
    assert all(is_playable(board, bytes(32)) for board in ODD_BOARDS)
