"""How an upload is laid out for reading, from what the real screen stores."""

import ast
import dataclasses
import hashlib
import io
import pickle

import numpy as np
import pytest

from arena_cli.admin.submissions.reading import show_reading
from arena_client.limits import MIB, Limits
from arena_client.screen.bundle import pack
from arena_client.screen.upload import screen_upload
from arena_common.net.readings import gather
from arena_common.net.rpc import Refusal
from arena_grading.uploads.student_text import handed_out
from arena_proto.v1.review_pb2 import ReadFilesRequest, TextLimit, Upload
from arena_registry.review.array_summaries import summarise
from arena_registry.review.reading import RECODED, read_files
from tests.support.agents import FIRST, WARNED


def pieces_of(content, name="upload.zip", **asked):
    screened = screen_upload(name, pack(content) if isinstance(content, dict) else content, Limits())
    findings = [dataclasses.asdict(finding) for finding in screened.findings]
    return read_files(screened.code.bundle, screened.code.entry, findings, ReadFilesRequest(**asked))


async def reading_of(*given, **asked):
    async def stream():
        for piece in pieces_of(*given, **asked):
            yield piece

    return await gather(stream())


async def files_of(*given, **asked):
    return {file.about.path: file for file in (await reading_of(*given, **asked)).files}


def flagged(file):
    return [(number, line) for number, line, findings in file.numbered_lines() if findings]


def saved(save, *arrays, **named):
    buffer = io.BytesIO()
    save(buffer, *arrays, **named)
    return buffer.getvalue()


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
async def test_a_lone_file_has_its_findings_at_their_lines(line_end):
    source = f"# a\x0cb\u2028c\n{WARNED}".replace("\n", line_end)
    files = await files_of(source.encode(), "mine (2).py")
    assert flagged(files["agent.py"]) == [(3, "import socket")]
    assert files["agent.py"].about.notes == []


@pytest.mark.parametrize(("coding", "line_end"), [("utf-7", "+AAo-"), ("unicode_escape", r"\n")])
async def test_a_coding_line_hides_no_statement(coding, line_end):
    source = f"# coding: {coding}\n# harmless{line_end}import socket\nclass Agent: pass\n".encode()
    file = (await files_of(source, "agent.py"))["agent.py"]
    assert flagged(file) == [(3, "import socket")]
    assert ast.dump(ast.parse(file.text)) == ast.dump(ast.parse(source))
    assert file.about.notes == [RECODED]


async def test_the_terminal_gets_no_control_characters(capsys):
    nasty = "\x1b[2J\x9b\u202e\u2066\u200b\u3164\x7f"
    reading = await reading_of({"agent.py": f"# é{nasty}\n{WARNED}".encode(), "notes.txt": nasty.encode()})
    show_reading(Upload(id=1, handle="a", filename="a.zip", status="passed", active=True), reading)
    shown = capsys.readouterr().out
    assert shown.count("<U+001B>[2J<U+009B><U+202E><U+2066><U+200B><U+3164><U+007F>") == 2
    assert "# é<U+001B>" in shown
    assert shown.replace("\n", "").isprintable()
    assert "!    3 | import socket\n       ^ WARNING, line 3: This uses socket" in shown


async def test_what_was_handed_out_is_folded_only_while_unchanged():
    template, engine = handed_out()["template"], handed_out()["kit"]
    upload = {
        "my_agent.py": template.replace(b"\n", b"\r\n"),
        "arena_client/__init__.py": b"",
        "arena_client/engine.py": engine,
        "lib/arena_client/engine.py": engine + b"x = 1\n",
    }
    assert [(file.about.kind, bool(file.text)) for file in (await files_of(upload)).values()] == [
        ("template", False),
        ("kit", False),
        ("kit", False),
        ("source", True),
    ]
    assert (await files_of(upload, path="my_agent.py"))["my_agent.py"].text == template.decode()


async def test_opaque_files_are_marked_beyond_the_screens_shortlist():
    blobs = {f"blob{number}.bin": bytes([0, 1, number]) for number in range(60)}
    reading = await reading_of({"agent.py": FIRST.encode(), **blobs})
    opaque = {file.about.path: file.about.sha256 for file in reading.files if file.about.kind == "opaque"}
    assert opaque == {path: hashlib.sha256(data).hexdigest() for path, data in blobs.items()}
    assert "more findings" in reading.findings[0].message


async def test_arrays_are_summarised_and_never_unpickled(monkeypatch):
    upload = {
        "agent.py": FIRST.encode(),
        "a.npy": saved(np.save, np.zeros((2, 3), "float32")),
        "b.npz": saved(np.savez_compressed, weights=np.arange(4, dtype="int8")),
        "c.npy": saved(np.save, np.array([{}], object)),
        "d.npy": saved(np.save, np.zeros(1, "int8")) + b"stowaway",
    }
    for name in ("load", "loads"):
        monkeypatch.delattr(pickle, name)
    files = await files_of(upload)
    assert [(file.about.kind, *file.about.notes) for file in files.values()][1:] == [
        ("arrays", "An array of float32, shape (2, 3)."),
        ("arrays", "weights.npy: An array of int8, shape (4,)."),
        ("opaque", "An array of object, shape (1,). Its objects are a pickle."),
        ("arrays", "An array of int8, shape (1,). 8 bytes follow it that are no part of it."),
    ]


@pytest.mark.parametrize("save", [np.save, np.savez_compressed])
def test_a_damaged_array_still_has_a_summary(save):
    whole = saved(save, np.zeros((2, 3)))
    for at in range(6, len(whole)):
        for damaged in (
            whole[:at],
            *(whole[:at] + byte + whole[at + 1 :] for byte in (b"\xff", b"(", b"\n")),
        ):
            assert all(line.isprintable() for line in summarise(damaged))


async def test_limits_cut_text_and_keep_the_findings():
    upload = {"agent.py": WARNED.encode(), "a.txt": b"x" * 50, "b.txt": b"1\n2\n", "c.txt": b"1\n"}
    limit = TextLimit(lines=1, characters=30)
    files = await files_of(upload, source=limit, data=limit, total=TextLimit(lines=2, characters=1000))
    assert [file.text for file in files.values()] == ["import os, sys, time\n", "x" * 30, "1\n", ""]
    assert all(file.about.cut for file in files.values())
    assert [finding.line for finding in files["agent.py"].findings_at_no_line()] == [2]


def test_a_large_file_comes_whole_in_pieces_that_grpc_takes():
    pieces = list(pieces_of({"agent.py": FIRST.encode(), "big.txt": b"\x1b" * MIB}, path="big.txt"))
    assert max(piece.ByteSize() for piece in pieces) < 2 * MIB
    assert "".join(piece.text for piece in pieces) == "<U+001B>" * MIB


async def test_a_missing_file_is_refused_with_those_that_there_are():
    with pytest.raises(Refusal, match=r"no file 'mine\.py'; it has agent\.py\."):
        await files_of(FIRST.encode(), "mine.py", path="mine.py")
