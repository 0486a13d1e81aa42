"""What goes into submission.zip, and what never does."""

import io
import random
import zipfile

import pytest

from arena_client.limits import MIB, Limits
from arena_client.tools.staging import stage
from tests.support.data.uploads import AGENT, PLAIN_ZIP
from tests.support.kit import BARE, Kit

TOKEN = "arena_" + "0123456789abcdef" * 3
ENGINE = {"arena_client/__init__.py", "arena_client/engine.py"}
GUARD = "if __name__ == '__main__':\n    "


@pytest.fixture
def kit(tmp_path):
    return Kit(tmp_path)


def staged(kit, files, **limits):
    kit.write(files)
    return stage(kit.folder / "my_agent.py", Limits(**limits))


def names(bundle):
    return set(zipfile.ZipFile(io.BytesIO(bundle)).namelist())


def test_a_lived_in_folder_gives_only_what_the_agent_needs(kit):
    needed = {
        "brain/__init__.py": "from . import search",
        "brain/search.py": "from .deep.tables import T\nfrom arena_client import engine",
        "brain/deep/tables.py": "T = open('données/poids é.json').read()",
        "données/poids é.json": "{}",
        "late.py": "",
    }
    never = ["brain/unused.py", "train.py", "old.zip", "report.html", "run.log", "notes.ipynb", ".env"]
    never += ["scratch/big.csv", "env/pyvenv.cfg", "env/x.txt", "conda/conda-meta/a", "Thumbs.db", ".git/x"]
    kit.write({**needed, **dict.fromkeys(never, ""), "token.txt": TOKEN.encode("utf-16")})
    imports = f"import brain\ndef later():\n    import late, check\n{GUARD}import train\n"
    kit.write({"my_agent.py": imports + AGENT})
    (kit.folder / "données/loop").symlink_to(kit.folder)
    result = kit.run("package.py", python=BARE, PYTHONIOENCODING="ascii")
    assert result.status == 0, result.text
    assert names((kit.folder / "submission.zip").read_bytes()) == {"agent.py", *needed, *ENGINE}
    assert "  token.txt (it holds an arena token)" in result.lines
    assert "  late.py (0 bytes)" in result.lines
    assert TOKEN not in result.text


@pytest.mark.parametrize("source", ["eval('1')", "import torch"])
def test_a_failed_check_leaves_no_zip_not_even_an_older_one(kit, source):
    kit.write({"my_agent.py": AGENT + source, "submission.zip": PLAIN_ZIP})
    assert kit.call("package.py").status == 1
    assert not list(kit.folder.glob("*submission*"))


def test_a_helper_that_imports_my_agent_gets_the_running_module(kit):
    helper = "import my_agent\nassert my_agent.SIZE == 8"
    kit.write({"my_agent.py": "SIZE = 8\nimport helper\n" + AGENT, "helper.py": helper})
    assert kit.call("package.py").status == 0
    assert names((kit.folder / "submission.zip").read_bytes()) == {"my_agent.py", "helper.py"}


def test_a_helper_may_be_called_agent_unless_it_would_be_taken_for_the_entry(kit):
    code = staged(kit, {"my_agent.py": "import agent\n" + AGENT, "agent.py": "X = 1"}).code
    assert (code.entry, names(code.bundle)) == ("my_agent.py", {"my_agent.py", "agent.py"})
    [finding] = staged(kit, {"agent.py": AGENT}).findings
    assert (finding.file, finding.severity) == ("agent.py", "rejected")


def test_a_stray_agent_py_is_not_what_gets_uploaded(kit):
    code = staged(kit, {"my_agent.py": AGENT, "agent.py": "old = 1"}).code
    assert zipfile.ZipFile(io.BytesIO(code.bundle)).read("agent.py") == AGENT.encode()


@pytest.mark.parametrize(
    ("source", "bundled"),
    [
        ("from arena_client import engine", ENGINE),
        ("from arena_client.engine import Position", ENGINE),
        ("import arena_client.engine as rules", ENGINE),
        (GUARD + "from arena_client import engine, play_local", set()),
    ],
)
def test_the_engine_is_bundled_when_the_grader_would_import_it(kit, source, bundled):
    assert names(staged(kit, {"my_agent.py": AGENT + source}).code.bundle) == {"agent.py", *bundled}


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("from arena_client import engine, play_local", "a part of the kit"),
        ("import arena_client", "a part of the kit"),
        (f"TOKEN = '{TOKEN}'", "arena token"),
        ("def broken(:", "Syntax error"),
    ],
)
def test_a_refusal_gives_the_students_file_and_line(kit, source, words):
    screened = staged(kit, {"my_agent.py": AGENT + source})
    [finding] = screened.findings
    assert (screened.code, finding.file, finding.line) == (None, "my_agent.py", 4)
    assert words in finding.message


@pytest.mark.parametrize(
    ("limit", "culprit"),
    [("upload_mib", "games/all.bin"), ("unpacked_mib", "games/all.bin"), ("upload_files", "games")],
)
def test_too_much_data_is_named_with_the_way_to_keep_it_out(kit, limit, culprit):
    files = {"games/all.bin": random.Random(0).randbytes(MIB + 1), "games/few.txt": "", "a.txt": ""}
    [finding] = staged(kit, files, **{limit: 1}).findings
    assert finding.file == culprit
    assert "scratch" in finding.remedy


def test_a_missing_agent_is_a_finding(tmp_path):
    [finding] = stage(tmp_path / "my_agent.py", Limits()).findings
    assert finding.file.endswith("my_agent.py")
