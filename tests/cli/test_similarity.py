import ast
import builtins
import subprocess
import sys

import pytest

from arena_cli.similarity import report, works
from arena_cli.similarity.matching import similar_pairs
from arena_client.bundle import pack
from arena_common.errors import UsageError
from arena_registry.student_text import handed_out
from tests.support.agents import FIRST, ROOT, TEMPLATE

BASE = TEMPLATE.read_text()
# Two real modules stand for what two students wrote themselves.
ORIGINAL = (ROOT / "kit/arena_client/datafiles.py").read_text()
UNRELATED = (ROOT / "kit/arena_client/archive.py").read_text()


def renamed(source):
    """With other names, no comments and another layout."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        for field in ("id", "arg", "name"):
            name = getattr(node, field, None)
            if name and name not in ("self", "cls", *dir(builtins)) and not isinstance(node, ast.alias):
                setattr(node, field, f"my_{name[::-1]}")
    return ast.unparse(tree)


def student(name, source, **more):
    files = {"agent.py": source.encode(), **{f"{stem}.py": data for stem, data in more.items()}}
    return works.from_files(name, files, submission_id=1)


def found(*compared, least_share=0.3):
    pairs = similar_pairs([*works.reference_agents(), *compared], least_share)
    return {(pair.first.name, pair.second.name): pair.shares for pair in pairs}


def test_a_copy_with_renamed_variables_is_found_even_when_padded():
    pairs = found(
        student("a", BASE + ORIGINAL),
        student("b", BASE, helper=renamed(ORIGINAL).encode()),
        student("c", BASE + UNRELATED),
    )
    assert list(pairs) == [("a", "b")]
    assert min(pairs["a", "b"]) > 0.8
    padded = found(student("a", ORIGINAL), student("b", UNRELATED + renamed(ORIGINAL)))
    assert padded["a", "b"][0] > 0.8 > padded["a", "b"][1]


@pytest.mark.parametrize("name", ["lookahead_agent.py", "greedy_agent.py"])
def test_a_copy_of_a_reference_agent_is_found(name):
    pairs = found(student("a", renamed((ROOT / "agents/examples" / name).read_text())))
    assert pairs["a", f"reference: {name}"][0] > 0.8


def test_a_copy_of_part_of_the_champion_is_found():
    pairs = found(student("a", BASE + renamed((ROOT / "agents/champion/batch.py").read_text())))
    assert list(pairs) == [("a", "reference: champion")]
    assert pairs["a", "reference: champion"][0] > 0.8


@pytest.mark.parametrize(("parent", "more"), [("agents", ["reference: new"]), ("site-packages", [])])
def test_folders_beside_the_examples_are_references_only_in_a_checkout(parent, more, tmp_path, monkeypatch):
    for name in ("examples/first.py", "new/agent.py", "misbehaving/loops.py"):
        (tmp_path / parent / name).parent.mkdir(parents=True)
        (tmp_path / parent / name).write_text(FIRST)
    monkeypatch.setattr(works, "installed_folder", lambda _: tmp_path / parent / "examples")
    assert [work.name for work in works.reference_agents()] == ["reference: first.py", *more]


def test_the_template_and_the_engine_are_not_copying():
    edited = BASE.replace("WORTH_WEIGHT = 8", "WORTH_WEIGHT = 12").replace("1 + 2 * count", "3 * count")
    engine = handed_out()["kit"]
    students = [
        *(student(name, BASE, engine=engine) for name in "ab"),
        *(student(name, edited, engine=engine + b"\nDEPTH = 3\n") for name in "cd"),
        *(student(name, f"# mine\n{BASE}{BASE}") for name in "ef"),
        student("g", renamed(BASE)),
    ]
    assert found(*students, least_share=0) == {}


def test_tables_of_zeros_and_tiny_files_are_not_copying():
    table = f"{BASE}\nTABLE = {[0] * 500}\n"
    assert found(student("a", table), student("b", table), student("c", ""), student("d", "x")) == {}


def test_other_sources_are_compared_with_students_only(tmp_path):
    (tmp_path / "old.py").write_text(ORIGINAL)
    (tmp_path / "old.zip").write_bytes(pack({"deep/old.py": ORIGINAL.encode()}))
    sources = [works.from_path(path) for path in (tmp_path, tmp_path / "old.py", tmp_path / "old.zip")]
    assert set(found(student("a", ORIGINAL), *sources)) == {("a", source.name) for source in sources}
    (tmp_path / "notes.txt").write_text("words")
    (tmp_path / "bad.zip").write_text("words")
    for name in ("missing.py", "notes.txt", "bad.zip"):
        with pytest.raises(UsageError, match="--source"):
            works.from_path(tmp_path / name)


def test_a_file_that_is_too_large_is_named():
    work = student("a", FIRST, table=b"#" * works.MOST_SOURCE_BYTES)
    assert report.as_fields([work], [])["skipped"] == [{"name": "a", "file": "table.py"}]


def test_the_page_marks_the_copied_lines_as_text_and_runs_nothing(tmp_path):
    ran = tmp_path / "ran"
    source = f"\n\n{BASE}open({str(ran)!r}, 'w')  # </pre><script>\u202e\n{ORIGINAL}"
    compared = [student(name, source) for name in "ab"]
    page = report.as_html(compared, similar_pairs(compared, 0.3))
    line = BASE.count("\n") + 3
    assert f'<mark data-line="{line}">open(' in page
    assert "&lt;/pre&gt;&lt;script&gt;&lt;U+202E&gt;" in page
    assert "<script" not in page
    assert "def steer" not in page
    assert not ran.exists()


def test_without_the_library_the_command_says_how_to_get_it():
    program = "import sys; sys.modules['copydetect'] = None; from arena_cli.main import main; main()"
    command = [sys.executable, "-c", program, "admin", "submissions", "similarity"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    [error] = result.stderr.splitlines()
    assert "pip install '.[similarity]'" in error
