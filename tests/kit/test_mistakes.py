"""What the kit says about ordinary mistakes. test_mistakes_in_sandboxes.py is the server's side."""

import pytest

from arena_client import preset
from arena_client.offline import process_seat
from arena_client.offline.upload_seats import upload_seat
from arena_client.play.faults import Breakdown, judge
from arena_client.play.smoke import smoke_test
from arena_client.play.trial import run_trial
from arena_client.screen.findings import WARNING
from arena_client.screen.upload import screen_upload
from arena_client.tools.staging import stage
from tests.support.data.mistakes import BOARDS, LIMITS, MISTAKES, bot
from tests.support.kit import Kit


@pytest.fixture
def home(tmp_path, monkeypatch):
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    return folder


@pytest.fixture
def no_numpy(monkeypatch):
    """Importing it is most of a start's CPU time."""
    monkeypatch.setattr(process_seat, "numpy_folder", lambda: None)


async def check(code):
    return await smoke_test(lambda where: upload_seat(code, where, LIMITS), LIMITS, BOARDS)


def code_of(source):
    return screen_upload("agent.py", source.encode(), LIMITS).code


@pytest.mark.parametrize("mistake", MISTAKES, ids=lambda mistake: mistake.name)
async def test_the_check_names_the_cause(mistake, home, request, capfd):
    if not mistake.needs_numpy:
        request.getfixturevalue("no_numpy")
    await mistake.judge(check)
    printed = capfd.readouterr().err
    assert [words for words in mistake.never_says if words in printed] == []
    assert list(home.iterdir()) == []


@pytest.mark.parametrize(
    ("statement", "passes"),
    [
        ("open(HOME + '/log', 'w')", False),
        ("os.mkdir(HOME + '/cache')", False),
        ("import sqlite3; sqlite3.connect(HOME + '/book.db')", False),
        ("open(os.environ.get('XDG_CACHE_HOME', os.path.expanduser('~')) + '/log', 'w')", True),
    ],
)
async def test_the_real_home_is_out_of_reach_by_its_full_path_too(home, no_numpy, statement, passes):
    report = await check(code_of(bot(f"import os; HOME = {str(home)!r}", statement)))
    assert (report.passed, list(home.iterdir())) == (passes, [])


async def test_memory_that_grows_in_self_play_ends_a_trial(no_numpy):
    source = (
        bot("kept = []") + "    def observe_outcome(self, _): kept[:] = [b'x' * (160 << 20)]; kept.clear()"
    )
    async with upload_seat(code_of(source), preset(5), LIMITS) as seat:
        trial = await run_trial(seat, 3, bytes(16), 0)
    assert trial.fault.kind == "out_of_memory"


def test_the_check_shows_peak_memory(tmp_path):
    kit = Kit(tmp_path)
    kit.write({"my_agent.py": bot("table = b'x' * (40 << 20)")})
    result = kit.call("check.py")
    [line] = [line for line in result.lines if line.startswith("Peak memory: ")]
    assert 40 < int(line.split()[2]) < 100
    assert (line.endswith("of the 512 MiB allowed."), result.last) == (True, "PASS")


@pytest.mark.parametrize(
    ("statement", "helpers", "problem"),
    [
        ("from agent.util import DEPTH", ["agent/util.py"], ""),
        ("from team.util import DEPTH", ["util.py"], ""),
        ("from . import DEPTH", ["__init__.py"], ""),
        ("import search", ["Search.py"], "Search.py"),
    ],
)
async def test_packaging_keeps_what_an_import_needs(tmp_path, no_numpy, statement, helpers, problem):
    for path, source in {"my_agent.py": bot(statement), **dict.fromkeys(helpers, "DEPTH = 1")}.items():
        (tmp_path / "team" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "team" / path).write_text(source)
    report = await check(stage(tmp_path / "team/my_agent.py", LIMITS).code)
    assert (report.passed, problem in report.problem) == (not problem, True), report.problem


@pytest.mark.parametrize(
    ("source", "warned"),
    [
        ("import concurrent.futures\nconcurrent.futures.ProcessPoolExecutor()", True),
        ("from concurrent import futures as f\nf.ProcessPoolExecutor()", True),
        ("from concurrent.futures import *\nProcessPoolExecutor()", True),
        ("from concurrent.futures.process import ProcessPoolExecutor", True),
        ("from concurrent.futures import ThreadPoolExecutor", False),
    ],
)
def test_a_process_pool_is_warned_of_however_it_is_reached(source, warned):
    findings = screen_upload("agent.py", bot(source).encode(), LIMITS).findings
    assert {finding.severity for finding in findings} == ({WARNING} if warned else set())


@pytest.mark.parametrize(("ending", "line"), [("  ...\n", 9), ("", 7)])
def test_an_overflow_is_placed_at_the_call_that_recurs_and_another_crash_where_it_was(ending, line):
    frames = "".join(f'  File "/sandbox/code/a.py", line {number} in f\n' for number in (7, 9, 9))
    report = f"Current thread 0x01 (most recent call first):\n{frames}{ending}\n".encode()
    assert judge(Breakdown("closed"), 139, LIMITS, report).detail.startswith(f"a.py, line {line}: ")
