"""`python check.py`, as a student runs it."""

import os
import shutil
import signal
import subprocess
import sys

import pytest

from arena_client import KIT_VERSION
from arena_client.boards.presets import preset
from arena_client.limits import Limits
from arena_client.offline.grader_files import is_spelt_exactly
from arena_client.offline.process_seat import HostLink
from arena_client.play.faults import Breakdown
from arena_client.play.smoke import BoardReport, SmokeReport
from arena_client.play.wire import planes
from arena_client.report.verdicts import show_smoke_test
from tests.support.data.uploads import AGENT, zipped
from tests.support.kit import BARE, Kit, bare_agent, local
from tests.support.machine import pythons
from tests.support.machine.needs import missing

ONE_BOARD = ("check.py", "--preset", "5")


@pytest.fixture
def kit(tmp_path):
    return Kit(tmp_path)


@pytest.mark.parametrize("version", ["3.9", "3.11", "3.13"])
def test_the_template_passes_on_a_bare_python_with_an_ascii_console(kit, version):
    python = pythons.find(version) or missing(f"there is no Python {version}")
    result = kit.run("check.py", python=(python, "-S"), PYTHONIOENCODING="ascii")
    assert (result.status, result.lines[0], result.last) == (0, f"Othello Arena kit {KIT_VERSION}", "PASS")
    assert result.lines[1].startswith(f"Python {version}.")
    shapes = [line[12:].split()[0] for line in result.lines if "of the pace (" in line]
    assert shapes == ["8x8", "12x10", "6x7", "9x12", "9x9"]
    assert "nested lists" in result.text
    assert (f"Not judged here: Python {version}" in result.text) == (version != "3.11")


@pytest.mark.parametrize("tool", ["check.py", "package.py", "submit.py"])
def test_an_old_python_is_told_so_in_one_line(kit, tool):
    python = pythons.find("2.7") or pythons.find("3.8") or pytest.skip("there is no old Python")
    result = kit.run(tool, python=(python,))
    assert (result.status, len(result.lines)) == (1, 1)
    assert "3.9 or later" in result.last


def test_setup_says_what_to_do_next_whatever_state_the_agent_is_in(kit):
    kit.write({"my_agent.py": "def broken(:"})
    result = kit.run("check.py", "--setup", PYTHONIOENCODING="ascii")
    assert result.status == 0
    assert "The kit is ready" in result.text


@pytest.mark.parametrize("arguments", [("--preset", "56"), ("--preset", "x"), ("--setup", "agent.py")])
def test_a_wrong_call_exits_with_2(kit, arguments):
    assert kit.call("check.py", *arguments).status == 2


def test_a_rejection_names_the_file_that_the_student_edits(kit):
    kit.write({"my_agent.py": AGENT + "eval('1')"})
    result = kit.call("check.py")
    assert result.status == 1
    assert result.last.startswith("FAIL: my_agent.py, line 4: ")


def test_a_file_a_zip_and_a_folder_are_judged_as_they_are(kit):
    files = {"agent.py": "from brain import Agent", "brain.py": AGENT}
    kit.write({"a.zip": zipped(files), **{f"bot/{name}": text for name, text in files.items()}})
    assert [kit.call(*ONE_BOARD, kit.folder / name).last for name in ("a.zip", "bot")] == ["PASS", "PASS"]
    assert "No module named 'brain'" in kit.call(*ONE_BOARD, kit.folder / "bot/agent.py").last
    assert "cannot be read" in kit.call(*ONE_BOARD, "nowhere.py").last


def test_the_agents_output_and_exception_reach_a_console_that_cannot_show_them(kit):
    kit.write({"my_agent.py": bare_agent(top="print('hello from 盤')", prepare="raise KeyError('盤')")})
    result = kit.run(*ONE_BOARD, python=BARE, PYTHONIOENCODING="cp1252")
    assert result.status == 1
    assert "hello from" in result.text
    assert result.last.endswith("KeyError: '\\u76e4'")


def test_a_package_that_is_installed_here_fails_with_what_the_grader_has(kit):
    kit.write({"my_agent.py": "import pytest\n" + AGENT})
    result = kit.run(*ONE_BOARD)
    assert result.status == 1
    assert "'pytest'. The grader has only Python 3.11's standard library, numpy" in result.last


def test_an_agent_that_needs_numpy_is_told_to_install_it(kit):
    kit.write({"my_agent.py": "import numpy\n" + AGENT})
    result = kit.run(*ONE_BOARD, python=BARE)
    assert result.status == 1
    assert "pip install numpy" in result.last


def test_more_than_half_the_pace_is_warned_of(capsys):
    for reached in (0.5, 0.6):
        show_smoke_test(SmokeReport(True, (BoardReport(0, True, 60, reached, 1.0),), ()))
        assert ("Warning: the agent used" in capsys.readouterr().out) == (reached > 0.5)


@pytest.mark.parametrize(
    "statement", ["open('learnt.json', 'w')", "os.mkdir('saves')", "os.remove('agent.py')"]
)
def test_changing_the_agents_folder_fails_as_on_the_grader(kit, statement):
    kit.write({"my_agent.py": bare_agent(freeze=statement)})
    verdict = kit.call(*ONE_BOARD).last
    assert "OSError: [Errno 30] Read-only file system" in verdict
    assert "Save files from a script of your own" in verdict
    assert not (kit.folder / "learnt.json").exists()


def test_a_temporary_folder_and_a_save_that_may_fail_pass(kit):
    saving = (
        "with tempfile.TemporaryDirectory() as folder: open(folder + '/x', 'w').close()\n"
        "try: open('learnt.json', 'w')\n"
        "except OSError: pass"
    )
    kit.write({"my_agent.py": bare_agent(top="import tempfile", freeze=saving)})
    assert kit.call(*ONE_BOARD).last == "PASS"


def test_an_absolute_path_into_the_students_folder_fails_as_on_the_grader(kit):
    kit.write(
        {"weights.json": "[]", "my_agent.py": bare_agent(top=f"open({str(kit.folder / 'weights.json')!r})")}
    )
    assert "FileNotFoundError" in kit.run(*ONE_BOARD, python=BARE).last


def test_the_agent_has_what_would_be_packaged_and_is_told_why_a_file_is_missing(kit):
    source = bare_agent(top="open('weights.json')", prepare="open('scratch/more.json')")
    kit.write({"weights.json": "[]", "scratch/more.json": "[]", "my_agent.py": source})
    staged, alone = kit.call(*ONE_BOARD), kit.call(*ONE_BOARD, kit.folder / "my_agent.py")
    assert "'scratch/more.json'. The grader has only the files you upload" in staged.last
    assert "'weights.json'. The grader has only the files you upload" in alone.last
    assert ["is taken alone" in result.text for result in (staged, alone)] == [False, True]


def test_a_name_must_be_in_its_exact_letter_case(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "weights.json").touch()
    names = ("data/weights.json", "data/Weights.json", "Data/weights.json")
    assert [is_spelt_exactly(str(tmp_path / name), str(tmp_path)) for name in names] == [True, False, False]


def test_files_named_like_standard_modules_do_not_break_the_tools(kit):
    kit.write(
        {f"{name}.py": "MINE = 1" for name in ("secrets", "queue", "select", "token", "random", "json")}
    )
    assert kit.run(*ONE_BOARD).last == "PASS"
    assert local(kit.folder, "--blind", 1, "--games", 1, "--opponent", "random").stdout


def test_a_typo_in_act_is_shown_once_a_board_and_not_called_slow(kit):
    kit.write({"my_agent.py": bare_agent("tpyo")})
    result = kit.run(*ONE_BOARD, python=BARE)
    assert (result.text.count("Traceback"), "NameError" in result.last, "Too slow" in result.text) == (
        1,
        True,
        False,
    )


def test_an_agent_that_cannot_be_loaded_is_told_so_once(kit):
    kit.write({"my_agent.py": "import no_such_module\n" + AGENT})
    result = kit.run("check.py", python=BARE)
    assert (result.status, result.text.count("Traceback")) == (1, 1)
    assert [line.split() for line in result.lines if line.startswith("  preset")] == [
        ["preset", "0", "8x8", "failed", "load_error"]
    ]


@pytest.mark.parametrize(
    ("files", "place", "renamed"),
    [
        ({"my_agent.py": "1 / 0\n" + AGENT}, "agent.py", True),
        ({"my_agent.py": bare_agent("1 / 0")}, "agent.py", True),
        ({"my_agent.py": "import base_agent\n" + AGENT, "base_agent.py": "1 / 0"}, "base_agent.py", False),
        ({"my_agent.py": "import agent\n" + AGENT, "agent.py": "1 / 0"}, "agent.py", False),
    ],
    ids=["on import", "in act", "a helper with a like name", "a helper with that name"],
)
def test_the_new_name_is_explained_only_for_an_error_in_the_renamed_file(kit, files, place, renamed):
    kit.write(files)
    result = kit.call(*ONE_BOARD)
    assert f"{place}, line" in result.last
    assert ("calls your agent's own file agent.py" in result.text) == renamed


def test_the_agents_threads_and_children_end_with_the_check(kit):
    # The child has the check's output open, so the run returns only once it has gone.
    child = "if not os.fork():\n    time.sleep(40)\n    print('outlived')\n    os._exit(0)"
    thread = "import threading\nthreading.Thread(target=time.sleep, args=[40]).start()"
    kit.write({"my_agent.py": bare_agent(top=f"{child}\n{thread}")})
    assert kit.run(*ONE_BOARD, python=BARE).last == "PASS"


def test_an_agent_that_answers_without_reading_cannot_block_the_referee(tmp_path):
    # It forges each reply when told to, until the requests have overfilled any pipe.
    os.mkfifo(tmp_path / "go")
    (tmp_path / "agent.py").write_text(
        "import os, __main__ as host\n"
        "os.write(4, host.encode_reply(1))\n"
        "go = os.open('go', os.O_RDONLY)\n"
        "for sequence in range(2, 400):\n"
        "    os.read(go, 1)\n"
        "    os.write(4, host.encode_reply(sequence))\n"
        "os.read(go, 1)\n"
    )
    position = preset(4).rules.start()
    assert 398 * len(planes(position)) > 2 * 65536
    link = HostLink(tmp_path / "agent.py")
    try:
        link.prepare(preset(4), 1, 60)
        with open(tmp_path / "go", "wb", buffering=0) as go:
            for _ in range(398):
                go.write(b".")
                link.act(position, 60)
            with pytest.raises(Breakdown, match="timeout"):
                link.act(position, 0.01)
    finally:
        link.stop()


def test_ctrl_c_ends_the_check_without_a_traceback(kit):
    kit.write({"my_agent.py": bare_agent(prepare="print('waiting')\ntime.sleep(20)")})
    command = [*BARE, kit.folder / "check.py"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, start_new_session=True
    ) as check:
        assert "waiting\n" in check.stdout
        os.killpg(check.pid, signal.SIGINT)
        assert check.stdout.read().strip() == "Interrupted."
    assert check.returncode == 130


def test_the_arenas_limits_apply(kit):
    kit.stamp(limits=Limits(upload_files=1))
    kit.write({"a.zip": zipped({"agent.py": AGENT, "b.txt": ""})})
    assert "more than 1 files" in kit.call("check.py", kit.folder / "a.zip").last


def test_make_passes_its_variables_on(kit):
    make = shutil.which("make") or missing("there is no make")

    def run(*arguments):
        command = [make, "-s", "-C", kit.folder, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    variables = ("PYTHON=py -3", "PRESETS=3 24", "GAMES=200", "OPPONENT=random oracle", "ARGS=--seed 1")
    assert run("-n", "play-local", *variables) == (
        'py -3 -m arena_client.local --agent "my_agent" '
        "--preset 3 24 --games 200 --opponent random oracle --seed 1"
    )
    python = kit.folder.parent / "my python"
    python.symlink_to(os.path.realpath(sys.executable))
    assert "The kit is ready" in run("setup", f"PYTHON={python}")
