"""Uploads as people really make them, each with its right verdict.

Only the standard library is used, and only Python 3.9's, so that any supported Python can load this.
Every accepted upload holds an agent that plays legal moves.
"""

import io
import pickle
import random
import stat
import struct
import tarfile
import warnings
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from arena_client import engine
from arena_client.limits import MIB, Limits

# The gravest finding. The first three are accepted.
CLEAN, NOTED, WARNED, REJECTED = "clean", "note", "warning", "rejected"

AGENT = """\
class Agent:
    def act(self, obs, action_mask):
        return list(action_mask).index(1)
"""

ENGINE_AGENT = """\
import arena_client.engine

class Agent:
    def act(self, obs, action_mask):
        assert arena_client.engine.winner(2, 1, 1.01) == 1
        return list(action_mask).index(1)
"""


@dataclass(frozen=True)
class Upload:
    """`words` all appear in the printed findings.

    `smoke_failure` is set where the screen accepts and the smoke test must fail, with these words.
    `needs_python` is the oldest Python that can read the source.
    """

    name: str
    filename: str
    data: bytes
    verdict: str = CLEAN
    words: tuple = ()
    entry: str = "agent.py"
    smoke_failure: tuple = ()
    needs_python: tuple = (3, 9)

    @property
    def accepted(self):
        return self.verdict != REJECTED


def verdict_of(screened):
    severities = {finding.severity for finding in screened.findings}
    return next((verdict for verdict in (REJECTED, WARNED, NOTED) if verdict in severities), CLEAN)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    """`files` is a dict, or a list of pairs in which a name may repeat or be a ZipInfo."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of repeated names
        for name, content in files.items() if isinstance(files, dict) else files:
            archive.writestr(name if isinstance(name, zipfile.ZipInfo) else member(name), content, method)
    return buffer.getvalue()


def member(name, mode=stat.S_IFREG | 0o644, extra=b""):
    info = zipfile.ZipInfo()
    info.filename, info.extra = name, extra  # set afterwards, or zipfile would tidy the name
    info.external_attr = 0 if name.endswith("/") else mode << 16
    return info


def with_raw_name(raw, content="", extra=b"", beside=None):
    """A zip with a name in bytes that no flag explains, as older tools write."""
    stand_in = "Q" * len(raw)
    files = [*({"agent.py": AGENT} if beside is None else beside).items()]
    data = zipped([*files, (member(stand_in, extra=extra), content)], zipfile.ZIP_STORED)
    return data.replace(stand_in.encode(), raw)


def unicode_path_field(raw, name):
    body = struct.pack("<BI", 1, zlib.crc32(raw)) + name.encode()
    return struct.pack("<HH", 0x7075, len(body)) + body


DIRECTORY_FIELDS = {
    "flags": (8, "<H"),
    "method": (10, "<H"),
    "checksum": (16, "<I"),
    "size": (24, "<I"),
    "offset": (42, "<I"),
}


def patched(data, **fields):
    """Change what the zip's directory says about its last file."""
    changed = bytearray(data)
    for field, value in fields.items():
        at, layout = DIRECTORY_FIELDS[field]
        struct.pack_into(layout, changed, data.rindex(b"PK\1\2") + at, value)
    return bytes(changed)


def overlapping():
    """The second file's header and data are, whole and valid, the first file's content."""
    inner = zipped({"agent.py": AGENT}, zipfile.ZIP_STORED)
    record = inner[: inner.index(b"PK\1\2")]
    outer = zipped([("a.bin", record), ("agent.py", AGENT)], zipfile.ZIP_STORED)
    return patched(outer, offset=outer.index(record))


def bomb(mib):
    """Deflating so many zeros would slow every import, so one MiB is deflated and repeated."""
    zeros, deflater = bytes(MIB), zlib.compressobj(wbits=-15)
    stream = (deflater.compress(zeros) + deflater.flush(zlib.Z_FULL_FLUSH)) * mib + deflater.flush()
    checksum = 0
    for _ in range(mib):
        checksum = zlib.crc32(zeros, checksum)
    stored = zipped({"agent.py": AGENT, "zeros.bin": stream}, zipfile.ZIP_STORED)
    return patched(stored, method=zipfile.ZIP_DEFLATED, checksum=checksum, size=mib * MIB)


def tarred(compression=""):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        info = tarfile.TarInfo("agent.py")
        info.size = len(AGENT)
        archive.addfile(info, io.BytesIO(AGENT.encode()))
    return buffer.getvalue()


def npy(dtype, payload):
    header = f"{{'descr': {dtype!r}, 'fortran_order': False, 'shape': (1,), }}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + payload


def lone(name, source, *args, filename="agent.py", **more):
    return Upload(name, filename, source if isinstance(source, bytes) else source.encode(), *args, **more)


def in_zip(name, files, *args, **more):
    return Upload(name, "upload.zip", files if isinstance(files, bytes) else zipped(files), *args, **more)


def beside_agent(name, files, *args, **more):
    return in_zip(name, {"agent.py": AGENT, **files}, *args, **more)


def refused(name, filename, data, *words):
    return Upload(name, filename, data, REJECTED, words)


def helper_called(module):
    agent = f"import {module}\nassert {module}.OWNER == 'student'\n{AGENT}"
    return in_zip(f"helper-called-{module}", {"agent.py": agent, f"{module}.py": "OWNER = 'student'"})


def opening(name):
    """An agent that fails unless the file has kept this name."""
    return {"agent.py": f"open({name!r}).close()\n{AGENT}"}


LIMITS = Limits()
PLAIN_ZIP = zipped({"agent.py": AGENT})
FLOATS, OBJECTS = npy("<f8", bytes(8)), npy("|O", pickle.dumps([None], 3))
NOTEBOOK = b'{\n "cells": [],\n "metadata": {},\n "nbformat": 4,\n "nbformat_minor": 5\n}\n'
BOMB = bomb(LIMITS.unpacked_mib)
WEIGHTS = "WEIGHTS = [" + "-0.12345678901234567, " * 5000 + "]\n"
CYRILLIC = "веса.txt".encode("cp866")

LITTERED = [
    in_zip(
        "finder-zip",
        {
            "bot/": "",
            "bot/agent.py": AGENT,
            "bot/.DS_Store": b"\0\0\0\1Bud1",
            "bot/._agent.py": b"\0\5\x16\7",
            "__MACOSX/bot/._agent.py": b"\0\5\x16\7",
        },
        entry="bot/agent.py",
    ),
    beside_agent(
        "pycache-and-git",
        {"__pycache__/agent.cpython-311.pyc": b"\xa7\r\r\n" + bytes(12), ".git/hooks/x.py": "eval('1')"},
    ),
    in_zip(
        "virtual-environment",
        [
            ("agent.py", AGENT),
            ("env/pyvenv.cfg", "home = /usr/bin"),
            ("env/lib/six.py", "exec('')"),
            (member("env/bin/python", stat.S_IFLNK | 0o777), "/usr/bin/python3"),
        ],
    ),
]

PACKED = [
    lone("lone-file", AGENT),
    in_zip("plain-zip", PLAIN_ZIP),
    in_zip("stored-zip", zipped({"agent.py": AGENT}, zipfile.ZIP_STORED)),
    in_zip("folder-zipped", {"my bot/agent.py": AGENT}, entry="my bot/agent.py"),
    in_zip(
        "backslashes",
        {"bot\\agent.py": opening("data/w.txt")["agent.py"], "bot\\data\\": "", "bot\\data\\w.txt": "1"},
        entry="bot/agent.py",
    ),
    in_zip("dots-and-double-slashes", {"/": "", "./agent.py": AGENT, "data//w.txt": "1"}),
    Upload("upper-case-zip", "SUBMISSION.ZIP", PLAIN_ZIP),
    Upload("zip-without-extension", "submission", PLAIN_ZIP),
    lone("second-download", AGENT, filename="my_agent (2).py"),
    lone("lone-file-with-capital", AGENT, filename="Agent.py"),
    lone("lone-file-named-like-a-module", "import random\nrandom.random()\n" + AGENT, filename="random.py"),
]

ENCODED = [
    lone("bom", AGENT.encode("utf-8-sig")),
    lone("crlf", AGENT.replace("\n", "\r\n")),
    lone("coding-line", f"# -*- coding: latin-1 -*- é\nassert 'é' == '\\xe9'\n{AGENT}".encode("latin-1")),
    lone("non-ascii-upload-name", AGENT, filename="에이전트.py"),
    in_zip("non-ascii-names", {"agent.py": "import données\n" + AGENT, "donne\u0301es.py": ""}),
    in_zip("utf8-name-without-flag", with_raw_name("poids é.txt".encode(), beside=opening("poids é.txt"))),
    in_zip("cp437-name", with_raw_name("größe.txt".encode("cp437"), beside=opening("größe.txt"))),
    in_zip(
        "unicode-path-field",
        with_raw_name(CYRILLIC, extra=unicode_path_field(CYRILLIC, "веса.txt"), beside=opening("веса.txt")),
    ),
    in_zip(
        "shift-jis-folder",
        with_raw_name("表示/agent.py".encode("shift_jis"), AGENT, beside={}),
        entry="ò_Äª/agent.py",
    ),
    refused("utf-16", "agent.py", AGENT.encode("utf-16"), "agent.py", "UTF-16", "Save the file as UTF-8"),
    refused("undeclared-latin-1", "agent.py", f"{AGENT}# é\n".encode("latin-1"), "line 4", "not valid UTF-8"),
]

IMPORTING = [
    *(helper_called(module) for module in ("utils", "engine", "agent_host")),
    in_zip(
        "bundled-engine",
        {
            "agent.py": ENGINE_AGENT,
            "arena_client/__init__.py": "",
            "arena_client/engine.py": Path(engine.__file__).read_bytes(),
        },
    ),
    lone("engine-not-bundled", ENGINE_AGENT, REJECTED, ("agent.py, line 1", "arena_client", "package.py")),
    lone("kit-under-main-guard", AGENT + "if __name__ == '__main__':\n    from arena_client import preset\n"),
    in_zip("agent-from-helper", {"agent.py": "from brain import Agent", "brain.py": AGENT}),
    in_zip("agent-from-star-import", {"main.py": "from brain import *", "brain.py": AGENT}, entry="main.py"),
    lone("make-agent", AGENT.replace("Agent", "Bot") + "def make_agent():\n    return Bot()\n"),
    lone("import-torch", "import torch\n" + AGENT, smoke_failure=("torch", "standard library, numpy")),
    lone("optional-torch", "try:\n    import torch\nexcept ImportError:\n    torch = None\n" + AGENT),
]

MISPLACED = [
    refused(
        "two-down", "a.zip", zipped({"a/b/agent.py": AGENT}), "a/b/agent.py", "2 folders down", "Zip the"
    ),
    refused("capital-entry", "a.zip", zipped({"Agent.py": AGENT}), "Agent.py", "lower case", "it agent.py"),
    refused(
        "two-folders",
        "a.zip",
        zipped({"old/agent.py": AGENT, "new/main.py": AGENT}),
        "new/main.py, old/agent.py",
        "Upload only the folder",
    ),
    refused("other-file-name", "a.zip", zipped({"bot.py": AGENT}), "bot.py", "Rename it agent.py"),
    refused("hidden-extension", "a.zip", zipped({"agent.py.txt": AGENT}), "agent.py.txt", "second extension"),
    refused(
        "other-class-name", "bot.py", b"class Bot: pass", "bot.py", "defines no Agent", "Call your class"
    ),
    refused("zip-in-zip", "a.zip", zipped({"submission.zip": PLAIN_ZIP}), "submission.zip", "Unpack it"),
    refused("whole-kit", "client.zip", zipped({"client/arena_client/check.py": ""}), "kit's", "package.py"),
    refused("notebook", "agent.ipynb", NOTEBOOK, "agent.ipynb", "notebook", "plain agent.py"),
    refused("renamed-notebook", "agent.py", NOTEBOOK, "agent.py", "notebook"),
    refused("zipped-notebook", "a.zip", zipped({"agent.ipynb": NOTEBOOK}), "agent.ipynb", "notebook"),
    refused("tar", "agent.tar", tarred(), "agent.tar", "a tar archive", ".zip instead"),
    refused("tar-gz", "agent.tar.gz", tarred("gz"), "agent.tar.gz", "tar archive", ".zip instead"),
    refused("rar", "agent.rar", b"Rar!\x1a\7\1\0" + bytes(40), "agent.rar", "a rar archive", ".zip instead"),
    refused("renamed-7z", "agent.zip", b"7z\xbc\xaf\x27\x1c" + bytes(40), "a 7z archive", ".zip instead"),
    refused("text-file", "agent.txt", AGENT.encode(), "agent.txt", "rename it agent.py"),
    refused("empty-file", "agent.py", b"", "agent.py", "empty"),
    refused("empty-zip", "a.zip", zipped({}), "a.zip", "no files"),
]

BROKEN = [
    beside_agent("dot-dot", {"../x.py": ""}, REJECTED, ("../x.py", "outside the upload")),
    beside_agent("dot-dot-backslash", {"a\\..\\..\\x.py": ""}, REJECTED, ("outside the upload",)),
    beside_agent("absolute", {"/tmp/x.py": ""}, REJECTED, ("/tmp/x.py", "absolute")),
    beside_agent("drive-letter", {"C:\\x.py": ""}, REJECTED, ("C:\\x.py", "absolute")),
    beside_agent("file-and-folder", {"a": "", "a/b": ""}, REJECTED, ("a:", "both a file and a folder")),
    beside_agent("long-name", {"é" * 128: ""}, REJECTED, ("too long",)),
    beside_agent("nul-in-name", {"a\0b": ""}, REJECTED, ("a\\x00b", "control character")),
    in_zip("link", [(member("agent.py", stat.S_IFLNK | 0o777), "../x")], REJECTED, ("agent.py", "a link")),
    in_zip("duplicate", [("agent.py", AGENT), ("./agent.py", AGENT)], REJECTED, ("agent.py", "two files")),
    in_zip("overlap", overlapping(), REJECTED, ("agent.py", "overlaps")),
    in_zip("encrypted", patched(PLAIN_ZIP, flags=1), REJECTED, ("agent.py", "without a password")),
    in_zip("deflate64", patched(PLAIN_ZIP, method=9), REJECTED, ("agent.py", "Deflate64")),
    in_zip("bzip2", patched(PLAIN_ZIP, method=12), REJECTED, ("agent.py", "bzip2")),
    in_zip("bomb", BOMB, REJECTED, ("zeros.bin", "100 MiB")),
    in_zip("bomb-that-lies", patched(BOMB, size=10), REJECTED, ("zeros.bin", "damaged")),
    in_zip("cut-off", PLAIN_ZIP[:-30], REJECTED, ("upload.zip", "cut off")),
    beside_agent("too-many-files", {f"{n}.txt": "" for n in range(1000)}, REJECTED, ("1,000 files",)),
    in_zip("too-large", PLAIN_ZIP + bytes(LIMITS.upload_mib * MIB), REJECTED, ("upload.zip", "20 MiB")),
    lone("source-too-large", AGENT + "#" * LIMITS.source_mib * MIB, REJECTED, ("agent.py", "2 MiB")),
]

SCREENED = [
    lone("eval", AGENT + "eval('1')", REJECTED, ("bot.py, line 4", "eval"), filename="bot.py"),
    beside_agent("alias", {"h.py": "from os import system as s"}, REJECTED, ("h.py, line 1", "os.system")),
    lone("hidden-by-coding", f"# coding: utf-7\n#+AAo-exec('')\n{AGENT}", REJECTED, ("exec is not allowed",)),
    lone("own-eval", "import re\ndef eval(x):\n    return re.compile(x)\neval('a')\n" + AGENT),
    lone("syntax-error", AGENT + "def f(:\n", REJECTED, ("agent.py, line 4", "Syntax error")),
    lone("type-statement", AGENT + "type Move = int\n", REJECTED, ("agent.py, line 4", "Python 3.11")),
    lone("newer-f-string", AGENT + 'f"{d["k"]}"\n', REJECTED, ("agent.py, line 4", "Python 3.11")),
    lone("f-string-backslash", AGENT + "f'{(1 \\\n+ 2)}'", REJECTED, ("agent.py, line", "Python 3.11")),
    lone("older-f-strings", AGENT + "f'''é\\n{f\"{'#'}\"\n:>{3}}''' f'{1:#x}'"),
    lone("match-statement", AGENT + "match 1:\n    case eval:\n        eval\n", needs_python=(3, 10)),
    lone("too-deep", AGENT + "x = " + "1+" * 200_000 + "1", REJECTED, ("agent.py", "too deeply nested")),
    lone("table-of-weights", WEIGHTS + AGENT),
    lone("subprocess", "import subprocess\n" + AGENT, WARNED, ("agent.py, line 1", "subprocess")),
    lone("network", "from urllib.request import urlopen\n" + AGENT, WARNED, ("urllib", "network")),
    beside_agent("native-code", {"fast.dat": b"\x7fELF\2\1\1\0"}, WARNED, ("fast.dat", "native code")),
    beside_agent("bytecode", {"h.dat": b"\xa7\r\r\n" + bytes(12)}, WARNED, ("h.dat", "bytecode")),
    beside_agent("pickle", {"q.dat": pickle.dumps({"a": 1}, 4)}, WARNED, ("q.dat", "pickle")),
    beside_agent("object-array", {"q.npy": OBJECTS}, WARNED, ("q.npy", "pickle")),
    beside_agent("opaque", {"book.bin": random.Random(0).randbytes(999)}, NOTED, ("book.bin", "cannot open")),
    beside_agent(
        "readable-data",
        {
            "a.json": "{}",
            "b.csv": "1,2\n",
            "README": "Hi.",
            "c.npy": FLOATS,
            "d.npz": zipped({"w.npy": FLOATS}),
        },
    ),
]

CORPUS = (*LITTERED, *PACKED, *ENCODED, *IMPORTING, *MISPLACED, *BROKEN, *SCREENED)
