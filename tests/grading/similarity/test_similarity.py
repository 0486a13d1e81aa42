import functools
import json
import os
import random
import subprocess
import sys

import pytest
from pygments.lexers.python import PythonLexer

from arena_cli.admin.submissions import similarity as report
from arena_client.screen.bundle import pack
from arena_common.errors import ArenaError, UsageError
from arena_grading.similarity import REFERENCES_FILE, references, skeletons, works
from arena_grading.similarity.matching import Work, similar_pairs
from arena_grading.similarity.skeletons import MAX_SOURCE_BYTES, read_files
from arena_grading.uploads.student_text import handed_out
from tests.support.agents import FIRST, ROOT
from tests.support.data.copies import BASE, ORIGINAL, PART_OF_THE_CHAMPION, UNRELATED, renamed

reference_agents = functools.cache(works.reference_agents)


def student(name, source, **more):
    files = {"agent.py": source.encode(), **{f"{stem}.py": data for stem, data in more.items()}}
    return Work.of(name, read_files(files), submission_id=1)


def found(*compared, least_share=0.3):
    pairs = similar_pairs([*reference_agents(), *compared], least_share)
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
    pairs = found(student("a", BASE + renamed(PART_OF_THE_CHAMPION)))
    assert list(pairs) == [("a", "reference: champion")]
    assert pairs["a", "reference: champion"][0] > 0.8


@pytest.mark.parametrize(("parent", "more"), [("agents", ["new"]), ("site-packages", [])])
def test_folders_beside_the_examples_are_read_only_in_a_checkout(parent, more, tmp_path, monkeypatch):
    for name in ("examples/first.py", "new/agent.py", "misbehaving/loops.py"):
        (tmp_path / parent / name).parent.mkdir(parents=True)
        (tmp_path / parent / name).write_text(FIRST)
    monkeypatch.setattr(references, "installed_folder", lambda _: tmp_path / parent / "examples")
    assert list(references.installed_sources()) == ["first.py", *more]


def test_the_champion_is_found_where_its_source_is_not_installed(tmp_path, monkeypatch):
    monkeypatch.setattr(references, "installed_folder", lambda _: tmp_path / "examples")
    compared = [*works.reference_agents(), student("a", renamed(PART_OF_THE_CHAMPION))]
    assert {"reference: adaptive_minimax", "reference: ppo"} <= {work.name for work in compared}
    page = report.as_html(compared, similar_pairs(compared))
    assert "1. a and reference: champion" in page
    assert "<mark data-line" in page
    assert "fingerprints are installed" in page


def test_the_shipped_fingerprints_are_not_stale():
    shipped = json.loads(REFERENCES_FILE.read_text())
    is_fresh = all(shipped[name] == value for name, value in references.fresh_content().items())
    assert is_fresh, "run `.venv/bin/python -m arena_grading.similarity.references`"


def test_hashes_are_the_same_in_every_process():
    program = "from arena_grading.similarity.fingerprints import *; print(hash_runs('V=V.V(V)' * 4).tolist())"
    printed = {
        subprocess.check_output([sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(printed) == 1


def test_a_tokeniser_that_reads_code_differently_is_noticed(monkeypatch):
    lex = references.read_text
    monkeypatch.setattr(references, "read_text", lambda path, text: lex(path, text.replace('f"', '"')))
    with pytest.raises(ArenaError, match=r"pip install pygments==\d"):
        works.reference_agents()


def test_the_quick_rules_change_no_skeleton(monkeypatch):
    pieces = [*"\n\n   .:=!(){}[]@#\\'\"é_1e", '"""', "f'", "rb", "x", "0x", "len", "if", "in", "print"]
    pieces += ["async", "for", "case", "class", "def", "from", "import", "lazy", "match", "yield"]
    chance = random.Random(0)
    texts = [BASE, *("".join(chance.choices(pieces, k=12)) for _ in range(1000))]
    quick = [skeletons.read_text("a.py", text) for text in texts]
    monkeypatch.setattr(skeletons, "_QuickLexer", PythonLexer)
    assert quick == [skeletons.read_text("a.py", text) for text in texts]


def padding(seed):
    chance = random.Random(seed)
    return "".join(f"x = {chance.random()} * y[{chance.randrange(999)}]\n" for _ in range(800))


def test_padding_both_sides_hides_no_copy():
    pairs = found(
        student("a", padding(1) + ORIGINAL),
        student("b", padding(2) + renamed(ORIGINAL)),
        student("c", padding(3) + PART_OF_THE_CHAMPION),
    )
    assert set(pairs) == {("a", "b"), ("c", "reference: champion")}
    assert max(max(shares) for shares in pairs.values()) < 0.3


@pytest.mark.parametrize(
    "before",
    [("# padding " * 10 + "\n") * 15_000, " \n" * 500_000, "x = r'''\\''' '''\n"],
    ids=["comments", "spaces", "a raw string that seems to go on"],
)
def test_what_comes_before_a_copy_does_not_hide_it(before):
    assert min(found(student("a", ORIGINAL), student("b", before + ORIGINAL))["a", "b"]) > 0.9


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
    work = student("a", FIRST, table=b"#" * MAX_SOURCE_BYTES)
    assert report.summarise([work], []).skipped == [report.SkippedFile("a", "table.py")]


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
