import io
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import arena_client
from arena_client.limits import Limits
from arena_client.screen import bundle
from arena_client.screen.findings import LONGEST_TEXT, MAX_PER_SEVERITY, REJECTED, WARNING, Finding
from arena_client.screen.syntax import version_caveats
from arena_client.screen.upload import screen_path, screen_upload
from tests.support.agents import ROOT
from tests.support.data.uploads import AGENT, CORPUS, LITTERED, verdict_of, zipped
from tests.support.machine import pythons
from tests.support.machine.needs import missing

KIT = Path(arena_client.__file__).parents[1]


def each(uploads):
    return pytest.mark.parametrize("upload", uploads, ids=lambda upload: upload.name)


def screened(upload):
    return screen_upload(upload.filename, upload.data, Limits())


def names_in(code):
    return zipfile.ZipFile(io.BytesIO(code.bundle)).namelist()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)


@each(CORPUS)
def test_each_upload_gets_its_verdict_and_words(upload):
    result = screened(upload)
    printed = "\n".join(map(str, result.findings))
    assert verdict_of(result) == upload.verdict, printed
    assert [word for word in upload.words if word not in printed] == [], printed
    assert (result.code and result.code.entry) == (upload.entry if upload.accepted else None)
    assert all(finding.file and finding.message and finding.remedy for finding in result.findings)


PLAY_ONE_MOVE_EACH = """
import os, runpy, sys
host = runpy.run_path(sys.argv[1])
for entry in sys.argv[2:]:
    if not os.fork():
        os.chdir(os.path.dirname(entry))
        sys.path.insert(0, os.getcwd())
        print(host["load_agent"](entry).act(None, [0, 0, 1]), end="", flush=True)
        os._exit(0)
    os.wait()
    print(flush=True)
"""


def test_every_accepted_upload_unpacks_to_an_agent_that_moves(tmp_path):
    accepted, entries = [upload for upload in CORPUS if upload.accepted], []
    for upload in accepted:
        code = screened(upload).code
        bundle.unpack(code.bundle, tmp_path / upload.name)
        entries.append(tmp_path / upload.name / code.entry)
    host = KIT / "arena_client" / "play" / "agent_host.py"
    command = [sys.executable, "-I", "-S", "-X", "utf8", "-c", PLAY_ONE_MOVE_EACH, host, *entries]
    run = subprocess.run(command, capture_output=True, text=True)
    moves = {upload.name: move for upload, move in zip(accepted, run.stdout.splitlines(), strict=True)}
    assert moves == {upload.name: "" if upload.smoke_failure else "2" for upload in accepted}, run.stderr


@each(LITTERED)
def test_junk_is_left_out_of_the_bundle(upload):
    assert names_in(screened(upload).code) == [upload.entry]


JUDGE_CORPUS = """
import json, sys
from arena_client.limits import Limits
from arena_client.screen.syntax import version_caveats
from arena_client.screen.upload import screen_upload
from tests.support.data.uploads import CORPUS, verdict_of
wrong = []
for upload in CORPUS:
    result = screen_upload(upload.filename, upload.data, Limits())
    printed = str([str(finding) for finding in result.findings]).replace(2 * chr(92), chr(92))
    right = verdict_of(result) == upload.verdict and all(word in printed for word in upload.words)
    if not right and sys.version_info >= upload.needs_python:
        wrong.append(upload.name + printed)
print(json.dumps([wrong, version_caveats()]))
"""


@pytest.mark.parametrize("version", ["3.9", "3.10", "3.12", "3.13"])
def test_other_pythons_agree_and_say_what_they_could_not_judge(version):
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(KIT), str(ROOT)])}
    python = pythons.find(version) or missing(f"Python {version} is not installed")
    command = [python, "-B", "-S", "-W", "error", "-c", JUDGE_CORPUS]
    run = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    wrong, caveats = json.loads(run.stdout)
    assert wrong == []
    assert f"Python {version}" in caveats[0]


def test_only_the_graders_python_judges_everything():
    assert (version_caveats() == ()) == (sys.version_info[:2] == (3, 11))


def test_a_folder_is_judged_as_its_zip_is(tmp_path):
    files = {
        "bot/agent.py": "import socket\n" + AGENT,
        "bot/data/é.json": "{}",
        "bot/__pycache__/agent.pyc": "",
        "bot/tools/pyvenv.cfg": "",
        "bot/tools/lib/six.py": "exec('')",
    }
    write(tmp_path, files)
    (tmp_path / "bot/tools/lib64").symlink_to("lib")
    result = screen_path(tmp_path, Limits())
    assert result == screen_upload("a.zip", zipped(files), Limits())
    assert names_in(result.code) == ["bot/agent.py", "bot/data/é.json"]


def test_a_folder_that_is_also_a_virtual_environment_keeps_the_students_files(tmp_path):
    write(tmp_path, {"agent.py": AGENT, "pyvenv.cfg": "", "Lib/six.py": "exec('')", "data/w.txt": ""})
    assert names_in(screen_path(tmp_path, Limits()).code) == ["agent.py", "data/w.txt"]


@pytest.mark.parametrize(
    ("make", "words"), [(lambda path: path.symlink_to(path.parent), "a link"), (os.mkfifo, "pipe")]
)
def test_a_folder_may_hold_only_plain_files(tmp_path, make, words):
    write(tmp_path, {"agent.py": AGENT})
    make(tmp_path / "odd")
    (finding,) = screen_path(tmp_path, Limits()).findings
    assert (finding.severity, finding.file) == (REJECTED, "odd")
    assert words in finding.message


def test_a_folder_has_the_same_limits(tmp_path):
    write(tmp_path, {"agent.py": AGENT, "a.txt": "", "b.txt": ""})
    assert "more than 2 files" in str(screen_path(tmp_path, Limits(upload_files=2)).findings[0])
    (tmp_path / "a.txt").write_bytes(os.urandom(1_100_000))
    assert "larger than 1 MiB" in str(screen_path(tmp_path, Limits(upload_mib=1)).findings[0])
    assert "a.txt: The upload unpacks" in str(screen_path(tmp_path, Limits(unpacked_mib=1)).findings[0])


def test_a_path_to_a_file_is_screened_under_its_own_name(tmp_path):
    write(tmp_path, {"bot.py": AGENT + "exec('')"})
    assert str(screen_path(tmp_path / "bot.py", Limits()).findings[0]).startswith("bot.py, line 4: ")


def test_a_missing_path_is_a_rejection(tmp_path):
    result = screen_path(tmp_path / "nothing.py", Limits())
    assert result.code is None
    assert "nothing.py: This cannot be read" in str(result.findings[0])


def test_a_finding_is_one_short_printable_line():
    finding = Finding(REJECTED, "a\0\n\udc80\u202e.py", 3, "é" * 5000, "Fix it.")
    assert finding.file == "a\\x00\\n\\udc80\\u202e.py"
    assert len(finding.message) == LONGEST_TEXT
    assert Finding(**vars(finding)) == finding


def test_a_flood_of_findings_hides_no_other_kind():
    files = {"agent.py": "import socket\n" * 500 + AGENT, "y.pkl": "", "z.py": "eval"}
    findings = screen_upload("a.zip", zipped(files), Limits()).findings
    assert [finding.severity for finding in findings] == [REJECTED] + [WARNING] * (MAX_PER_SEVERITY + 1)
    assert findings[-2].file == "y.pkl"
    assert "more findings" in findings[-1].message


def test_a_zip_of_this_very_kit_is_told_to_use_package_py():
    [finding] = screen_path(KIT, Limits()).findings
    assert (finding.severity, "package.py" in finding.remedy) == (REJECTED, True)
