import json
import re
import shlex
import subprocess
import sys

import pytest

from arena_client.boards.draw import draw_tier
from arena_client.debug.boards import ODD_SIZES, board
from arena_client.play.smoke import SMOKE_BOARDS
from tests.support.kit import UNHURRIED, local, unzipped_kit

AGENT = """
import os, random, time

class Agent:
    def prepare(self, info):
        self.size, self.games, self.frozen = (info.rows, info.cols), 0, False
        self.chance = random.SystemRandom()  # so that no run repeats

    def observe_outcome(self, outcome):
        self.games += 1
        {outcome}

    def freeze(self):
        self.frozen = True

    def act(self, obs, mask):
        {act}
        return self.chance.choice([cell for cell, legal in enumerate(mask) if legal])
"""


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    return unzipped_kit(tmp_path_factory.mktemp("debug"), UNHURRIED)


def write(kit, act="pass", outcome="pass"):
    (kit / "bot.py").write_text(AGENT.format(act=act, outcome=outcome))


def debug(kit, *arguments, typed=""):
    command = [sys.executable, "-B", "-m", "arena_client.debug", *arguments]
    done = subprocess.run(
        command, cwd=kit, input=typed, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    return done.returncode, done.stdout


def replay_arguments(text):
    return shlex.split(re.search(r"own process: python -m arena_client.debug (.*)", text)[1])


def test_a_fault_is_placed_and_replayed_in_the_students_own_file_until_it_is_fixed(kit):
    seen = "raise ValueError(f'{self.games} {obs.tolist()}')"
    write(kit, act=f"if self.games == 3 and obs[:2].sum() > 20: {seen}")
    status, text = debug(kit, "--agent", "bot", "--env", "odd-7x9", "--games", "1000000")
    assert status == 1
    assert re.search(r"In odd-7x9 \(7x9\), self-play game 4, in act on turn 18, as (black|white)", text)
    assert len(re.findall(r"^  ([.#XO*] ){8}[.#XO*]$", text, re.MULTILINE)) == 7
    assert f'File "{kit / "bot.py"}", line 17, in act' in text
    first, replayed = re.findall(r"ValueError: (3 \[.{600})", text)
    assert first == replayed

    arguments = replay_arguments(text)
    assert "(Pdb) 3" in debug(kit, *arguments, "--step", typed="p self.games\nq\n")[1]
    write(kit, act="if self.games == 3: return 999")
    status, text = debug(kit, *arguments)
    assert (status, "act returned 999" in text) == (1, True)
    write(kit)
    status, text = debug(kit, *arguments)
    assert (status, "this call is sound now" in text) == (0, True)


@pytest.mark.parametrize(
    ("bug", "place", "replayed"),
    [
        ({"outcome": "assert self.games < 2"}, "self-play game 2, in observe_outcome", "AssertionError"),
        (
            {"act": "if self.frozen: raise SystemExit(3)"},
            "game 1 of the exam after 2 games of self-play, frozen, in act on turn 1, as black",
            "SystemExit: 3",
        ),
    ],
)
def test_offline_scoring_gives_the_place_and_the_command(kit, bug, place, replayed):
    write(kit, **bug)
    text = local(kit, "--agent", "bot", "--score", "--preset", 42, "--games", 2).stdout
    assert f"In preset-42 (8x8), {place}" in text
    assert replayed in debug(kit, *replay_arguments(text))[1]


def test_the_odd_boards_have_every_odd_size_that_can_be_drawn():
    drawn = {(each.rows, each.cols) for each in draw_tier(b"any", "final", size=6)}
    assert {size for size in drawn if size[0] % 2 or size[1] % 2} <= set(ODD_SIZES.values())
    assert (len(ODD_SIZES), board("odd-7x9").rows, board("odd-7x9").cols) == (30, 7, 9)
    assert board("odd-7x9") == board("odd-7x9")
    assert all(board(name) == each for name, each in SMOKE_BOARDS.items())


def test_a_wrong_board_file_or_flag_gets_the_fix(kit):
    (kit / "other.json").write_text('{"environment": {}}')
    for arguments, words in [
        (["--env", "ladder-99"], "such as preset-0, odd-7x9 and ladder-00 to ladder-01"),
        (["--replay", "gone.json"], "can't be read"),
        (["--replay", "other.json"], "not a fault that this kit saved"),
    ]:
        status, text = debug(kit, *arguments)
        assert (status, words in text, "Traceback" in text) == (1, True, False)
    (kit / "other.json").unlink()
    assert "arena_client.league a b" in local(kit, "--agent", "a", "--agent", "b", status=2).stderr


def test_the_profile_has_each_phase_and_names_the_slow_function(kit):
    write(kit, act="return (self.frozen and think()) or max(range(64), key=lambda cell: mask[cell])")
    with (kit / "bot.py").open("a") as file:
        file.write("\ndef think():\n    time.sleep(0.002)\n")
    played = json.loads(
        local(kit, "--agent", "bot", "--profile", "--preset", 42, "--games", 2, "--json").stdout
    )
    learning, exams, league = played["phases"].values()
    assert (learning["moves"], exams["moves"], league["moves"]) == (20, 500, 20)
    assert league["slowest_call_seconds"] >= 0.002
    think = next(each for each in league["functions"] if each["function"] == "think")
    assert (think["file"], think["line"], think["calls"]) == ("bot.py", 20, 20)
    assert "think" not in [each["function"] for each in learning["functions"]]
    assert (
        sum(each["share_with_callees"] for each in learning["functions"] if each["function"] == "act") > 0.9
    )
    assert played["peak_memory_mib"] > 10


@pytest.mark.long
def test_with_no_flags_it_finds_a_bug_after_300_games_on_7x9(kit):
    (kit / "bot.py").write_text(
        AGENT.format(
            act="assert self.size != (7, 9) or self.games < 300; return int(mask.argmax())", outcome=""
        )
    )
    status, text = debug(kit, "--agent", "bot")
    assert (status, "In odd-7x9 (7x9), self-play game 301" in text) == (1, True)
