"""Whatever is uploaded, the answer is a clear refusal or a bundle that unpacks."""

import random
import re
import shutil
import tracemalloc

import pytest

from arena_client.limits import MIB, Limits
from arena_client.screen import bundle
from arena_client.screen.findings import LONGEST_TEXT, MAX_PER_SEVERITY, REJECTED
from arena_client.screen.upload import screen_upload
from tests.support.data.uploads import AGENT, CORPUS, FLOATS, OBJECTS, zipped

LIMITS = Limits(unpacked_mib=1)
SMALL = [upload for upload in CORPUS if len(upload.data) < 3000]

NAME_PARTS = ["a", "b", "agent.py", "/", "/", "\\", ".", "..", " ", "\0", "é", "C:", "x" * 130, ".git", "*"]
EXPRESSIONS = [
    *("eval", "os", "a", "b", "Agent", "'os'", "'eval'", "__builtins__", "1", "sys.modules"),
    *("E.system", "E.os", "E.__dict__", "E[E]", "E(E)", "E()", "E(*E, name=E)", "E.get(E)", "getattr(E, E)"),
    *("vars(E)", "(a := E)", "(E if E else E)", "(E or E)", "(E, E)", "[*E]", "(lambda a=E, *, b: E)"),
    *("[E for a in E for b in E if E]", "{E: E for eval in E}", "{**E}", 'f"{E}"', "(yield E)", "E[E:E]"),
]
STATEMENTS = [
    *(
        "E",
        "a = E",
        "a, b = E",
        "E.a = E",
        "eval: E",
        "a: E = E",
        "a += E",
        "del a",
        "global a",
        "nonlocal b",
    ),
    *("import os, sys", "import os.path as a", "from os import *", "from . import a", "from ...a import *"),
    *("def a(b: E = E, /, *eval) -> E:B", "@E\nclass Agent(E):B", "if __name__ == E:B", "for a in E, E:B"),
    *("try:B\nexcept E as eval:B", "with E as b:B", "match E:\n case {1: a, **b} | [a, *b]: E", "return E"),
]
CODINGS = ["utf-7", "utf-16", "idna", "punycode", "rot13", "unicode_escape", "cp037", "undefined", "ascii"]
DATA = [FLOATS, OBJECTS, zipped({"w.npy": FLOATS}), b"(dp0\nS'a'\np1\nL1L\ns.", b"\x80\4\x95" + bytes(9)]


def mutated(rng, data):
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(data) + 1)
        patch = rng.choice([rng.randbytes(1), b"\0\0", b"\xff" * 4, b"", data[at // 2 : at // 2 + 30]])
        data[at : at + (len(patch) if rng.random() < 0.8 else rng.randrange(9))] = patch
    return bytes(data)


def expression(rng, depth):
    form = rng.choice(EXPRESSIONS if depth else EXPRESSIONS[:10])
    return re.sub("E", lambda _: expression(rng, depth - 1), form)


def block(rng, depth):
    def fill(hole):
        if hole[0] == "E":
            return expression(rng, rng.randrange(3))
        return ("\n" + block(rng, depth - 1)).replace("\n", "\n ") if depth else " pass"

    return "\n".join(re.sub("[EB]", fill, form) for form in rng.choices(STATEMENTS, k=rng.randint(1, 3)))


def damaged_upload(rng):
    upload = rng.choice(SMALL)
    return upload.filename, mutated(rng, upload.data)


def odd_names(rng):
    names = ["".join(rng.choices(NAME_PARTS, k=rng.randint(1, 5))) for _ in range(rng.randint(1, 3))]
    return "\udc80\0.zip", zipped([("agent.py", AGENT), *((name, "") for name in names)])


def odd_program(rng):
    coding = f"# coding: {rng.choice(CODINGS)}\n" if rng.random() < 0.1 else ""
    return "agent.py", (coding + AGENT + block(rng, 2)).encode()


def damaged_data(rng):
    return "a.zip", zipped({"agent.py": AGENT, "data": mutated(rng, rng.choice(DATA))})


def fuzz(make, seeds, folder):
    """Returns how many were accepted."""
    accepted = 0
    for seed in seeds:
        filename, data = make(random.Random(seed))
        tracemalloc.start()
        try:
            result = screen_upload(filename, data, LIMITS)
            assert tracemalloc.get_traced_memory()[1] < 8 * MIB, seed
        finally:
            tracemalloc.stop()
        assert (result.code is None) == any(finding.severity == REJECTED for finding in result.findings), seed
        assert len(result.findings) <= 3 * (MAX_PER_SEVERITY + 1)
        for finding in result.findings:
            assert 0 <= finding.line < 2**32, seed
            for text in (finding.file, finding.message, finding.remedy):
                assert text.isprintable(), seed
                assert 0 < len(text) <= LONGEST_TEXT, seed
        if result.code:
            bundle.unpack(result.code.bundle, folder)
            assert (folder / result.code.entry).is_file(), seed
            shutil.rmtree(folder)
            accepted += 1
    return accepted


MAKERS = [damaged_upload, odd_names, odd_program, damaged_data]


@pytest.mark.parametrize("make", MAKERS)
def test_fuzzed_uploads(make, tmp_path):
    assert fuzz(make, range(300), tmp_path / "unpacked") > 10


@pytest.mark.long
@pytest.mark.extra
@pytest.mark.parametrize("make", MAKERS)
def test_many_more_fuzzed_uploads(make, tmp_path):
    assert fuzz(make, range(300, 15_000), tmp_path / "unpacked") > 500
