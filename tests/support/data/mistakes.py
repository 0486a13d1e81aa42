"""Ordinary mistakes in an upload, each with what the kit's check and the server must both say about it."""

import io
import sqlite3
from dataclasses import dataclass

import numpy

from arena_client.limits import Limits
from arena_client.screen.findings import REJECTED
from arena_client.screen.upload import screen_upload
from tests.support.data.uploads import zipped

# Enough time on any machine, and a memory limit that is cheap to exceed.
LIMITS = Limits(trial_seconds=30_000, memory_mib=128)
BOARDS = [5]

LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 48211\n"
PICKLE_FROM_A_SCRIPT = b"c__main__\nNet\n)\x81."


@dataclass(frozen=True)
class Mistake:
    """`verdict` is "passed", "rejected", "illegal" or a kind of fault. `says` are in its message."""

    name: str
    files: dict
    verdict: str
    says: tuple = ()
    never_says: tuple = ()

    @property
    def needs_numpy(self):
        return any("import numpy" in str(content) for content in self.files.values())

    async def judge(self, smoke_test):
        """Asserts the verdict and the words. `smoke_test` takes the code and gives its report."""
        screened = screen_upload("upload.zip", zipped(self.files), LIMITS)
        verdict, said = REJECTED, [f"{finding.severity}: {finding}" for finding in screened.findings]
        if screened.code:
            report = await smoke_test(screened.code)
            verdict = "passed" if report.passed else report.boards[0].fault or "illegal"
            said = [report.problem] if report.problem else said
        text = "\n".join(said)
        assert verdict == self.verdict, text
        assert [words for words in self.says if words not in text] == [], text
        assert [words for words in self.never_says if words in text] == [], text


def bot(top="", prepare="pass", act="pass"):
    """With one line of `top`, `prepare` is on line 4 and `act` on line 6."""
    return (
        f"{top}\nclass Agent:\n    def prepare(self, env_info):\n        {prepare}\n"
        f"    def act(self, obs, mask):\n        {act}\n        return list(mask).index(1)\n"
    )


def one_file(name, source, *expected):
    return Mistake(name, {"agent.py": source}, *expected)


def in_package(name, source, folder="team/", start="", util="DEPTH = 1"):
    files = {"agent.py": source, "util.py": util, **({} if start is None else {"__init__.py": start})}
    return Mistake(name, {folder + path: content for path, content in files.items()}, "passed")


def saved(value):
    file = io.BytesIO()
    numpy.save(file, value)
    return file.getvalue()


def database(*, wal=False):
    connection = sqlite3.connect(":memory:")
    connection.execute("create table t(a)")
    content = connection.serialize()
    return content[:18] + b"\2\2" + content[20:] if wal else content


LACKS_A_PACKAGE = ("The grader has only",)
NOTEBOOK = ("agent.py, line 1", "notebook line", "Delete it")
LOADS_WEIGHTS = bot("import numpy", "numpy.load('weights.npz')")
READ_ONLY = ("agent.py, line 4", "read-only", "/tmp")
OVERFLOW = """\
import functools, sys
sys.setrecursionlimit(10**6)
@functools.cache
def depth(n): return n and 1 + depth(n - 1)
"""

IMPORTS = [
    in_package("relative-import", bot("from .util import DEPTH")),
    in_package("package-import", bot("from team.util import DEPTH")),
    in_package("relative-import-at-the-top", bot("from . import util"), folder="", start=None),
    in_package("package-called-agent", bot("from agent.util import DEPTH"), folder="agent/"),
    in_package("package-exports-agent", bot("from .util import DEPTH"), start="from .agent import Agent"),
    in_package(
        "imports-in-a-method", bot("", "from . import util; import team.util; assert team.util is util")
    ),
    in_package(
        "plain-imports-leave-the-package-alone",
        bot("try: from .util import DEPTH\nexcept ImportError: import util\nassert __name__ == 'agent'"),
        start="1 / 0",
    ),
    Mistake(
        "package-without-its-folder",
        {"agent.py": bot("from team.util import DEPTH"), "util.py": ""},
        "load_error",
        ("no folder team",),
        LACKS_A_PACKAGE,
    ),
    Mistake(
        "folder-called-agent",
        {"agent.py": bot("from agent.util import DEPTH"), "agent/__init__.py": "", "agent/util.py": ""},
        "load_error",
        ("The folder agent and the file agent.py clash", "Rename agent,"),
        LACKS_A_PACKAGE,
    ),
    Mistake(
        "own-random-module",
        {"agent.py": bot("from random import RandomBot"), "random.py": "class RandomBot: pass"},
        "load_error",
        ("Rename random.py",),
    ),
    Mistake(
        "own-module-hides-a-standard-one",
        {"agent.py": bot("import queue", "queue.Queue()"), "queue.py": ""},
        "crash",
        ("Rename queue.py",),
    ),
    Mistake(
        "own-random-module-unused",
        {"agent.py": bot("import random"), "random.py": ""},
        "passed",
        ("note: random.py", "Rename random.py"),
    ),
    Mistake(
        "module-letter-case",
        {"agent.py": bot("import search"), "Search.py": ""},
        "load_error",
        ("Search.py", "letter case"),
        LACKS_A_PACKAGE,
    ),
    Mistake(
        "folder-letter-case",
        {"agent.py": bot("import lib.search"), "Lib/search.py": ""},
        "load_error",
        ("Lib/search.py", "letter case"),
        LACKS_A_PACKAGE,
    ),
    Mistake(
        "letter-case-in-a-from-import",
        {"agent.py": bot("from lib import search"), "lib/__init__.py": "", "lib/Search.py": ""},
        "load_error",
        ("lib/Search.py", "letter case"),
    ),
    Mistake(
        "letter-case-in-a-relative-import",
        {"agent.py": bot("from . import search"), "Search.py": ""},
        "load_error",
        ("Search.py", "letter case"),
    ),
    Mistake(
        "missing-class-named-like-its-module",
        {"agent.py": bot("from search import Search"), "search.py": ""},
        "load_error",
        ("cannot import name 'Search'",),
        ("letter case",),
    ),
    Mistake(
        "module-in-a-folder",
        {"agent.py": bot("import search"), "lib/search.py": ""},
        "load_error",
        ("import lib.search",),
        LACKS_A_PACKAGE,
    ),
]

LEFTOVERS = [
    one_file("notebook-export", bot("get_ipython().run_line_magic('time', '')"), "load_error", NOTEBOOK),
    one_file("colab-import", bot("from google.colab import drive"), "load_error", NOTEBOOK, LACKS_A_PACKAGE),
    *(
        one_file(f"notebook-line-{number}", bot(line), REJECTED, NOTEBOOK)
        for number, line in enumerate(["%load_ext x", "%%time", "!pip install x", "x = !ls", "pip install x"])
    ),
    one_file(
        "exits-on-import", bot("import sys") + "sys.exit(print('trained'))", "load_error", ("__main__",)
    ),
    one_file(
        "breakpoint",
        bot(act="breakpoint()"),
        "illegal",
        ("agent.py, line", "Remove the debugger call"),
        ("action_mask",),
    ),
    one_file("set-trace", bot("import pdb", "pdb.set_trace()"), "crash", ("Remove the debugger call",)),
    one_file("input", bot(prepare="input()"), "crash", ("Remove the call of input()",)),
]

DATA = [
    Mistake(
        "lfs-pointer",
        {"agent.py": LOADS_WEIGHTS, "weights.npz": LFS_POINTER},
        REJECTED,
        ("weights.npz", "Git LFS pointer", "git lfs pull"),
    ),
    Mistake(
        "annex-pointer",
        {"agent.py": LOADS_WEIGHTS, "weights.npz": "/annex/objects/SHA256E-s1--00.npz\n"},
        REJECTED,
        ("git annex get",),
    ),
    Mistake(
        "web-page-for-weights",
        {"agent.py": LOADS_WEIGHTS, "weights.npz": "<!DOCTYPE html>"},
        "crash",
        ("agent.py, line 4", "not a .npy or .npz file"),
        ("allow_pickle",),
    ),
    Mistake(
        "dictionary-for-weights",
        {"agent.py": LOADS_WEIGHTS, "weights.npz": saved({"w": 1})},
        "crash",
        ("Save arrays of numbers",),
        ("allow_pickle",),
    ),
    Mistake(
        "pickle-from-main",
        {"agent.py": bot("import pickle", "pickle.load(open('a.pkl', 'rb'))"), "a.pkl": PICKLE_FROM_A_SCRIPT},
        "crash",
        ("there is no Net in __main__", "np.savez"),
        ("agent_host",),
    ),
]

WRITES = [
    one_file(
        "sqlite-in-own-folder",
        bot("import sqlite3", "sqlite3.connect('book.db').execute('create table t(a)')"),
        "crash",
        READ_ONLY,
    ),
    Mistake(
        "sqlite-changes-own-database",
        {
            "agent.py": bot("import sqlite3", "sqlite3.connect('a.db').execute('insert into t values (1)')"),
            "a.db": database(),
        },
        "crash",
        READ_ONLY,
    ),
    *(
        Mistake(
            name,
            {
                "agent.py": bot("import sqlite3", f"sqlite3.connect({given}).execute('select * from t')"),
                "a.db": database(wal=True),
            },
            *expected,
        )
        for name, given, *expected in [
            ("sqlite-reads-own-wal-database", "'a.db'", "crash", ("journal_mode=DELETE",)),
            ("sqlite-reads-it-as-immutable", "'file:a.db?immutable=1', uri=True", "passed"),
        ]
    ),
    one_file(
        "writes-to-a-read-only-copy",  # simulated, since permissions don't stop root
        bot("", "raise PermissionError(13, 'Permission denied', '/tmp/a.txt')"),
        "crash",
        ("shutil.copyfile",),
    ),
    Mistake(
        "sqlite-reads-own-database-and-writes-in-tmp",
        {
            "agent.py": bot(
                "import sqlite3, tempfile",
                "sqlite3.connect('a.db').backup(sqlite3.connect(tempfile.gettempdir() + '/b.db'))",
            ),
            "a.db": database(),
        },
        "passed",
    ),
    Mistake(
        "appends-to-own-file", {"agent.py": bot("", "open('a.txt', 'a')"), "a.txt": ""}, "crash", READ_ONLY
    ),
    one_file("writes-above-own-folder", bot("", "open('../log.txt', 'w')"), "crash", READ_ONLY),
    one_file(
        "renames-into-own-folder",
        bot("import shutil, tempfile", "shutil.move(tempfile.mkstemp()[1], 'saved')"),
        "crash",
        READ_ONLY,
    ),
    one_file(
        "cache-in-home",
        bot(
            "import pathlib, tempfile\nassert pathlib.Path.home().is_relative_to(tempfile.gettempdir())",
            "(pathlib.Path.home() / '.cache' / 'bot').mkdir(parents=True)",
        ),
        "passed",
    ),
]

PROCESSES = [
    one_file("too-much-memory", bot("", "self.table = b'x' * (160 << 20)"), "out_of_memory", ("128 MiB",)),
    one_file(
        "stack-overflow",
        bot(OVERFLOW, "depth(500_000)"),
        "crash",
        ("agent.py, line 4", "segmentation fault", "recursion"),
    ),
    one_file("abort", bot("import os", "os.abort()"), "crash", ("agent.py, line 4", "an abort")),
    one_file(
        "alarm", bot("import signal", "signal.raise_signal(signal.SIGALRM)"), "crash", ("signal.alarm",)
    ),
    one_file(
        "process-pool",
        bot("from concurrent.futures import ProcessPoolExecutor", "self.pool = ProcessPoolExecutor(2)"),
        "passed",
        ("warning: agent.py, line 1", "can start other processes"),
    ),
]

MISTAKES = [*IMPORTS, *LEFTOVERS, *DATA, *WRITES, *PROCESSES]
