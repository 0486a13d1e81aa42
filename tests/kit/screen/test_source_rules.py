import io
import marshal
import pickle
import py_compile
import zlib
from pathlib import Path

import numpy as np
import pytest

from arena_client.limits import Limits
from arena_client.screen.findings import NOTE, REJECTED, WARNING
from arena_client.screen.upload import screen_upload
from tests.support.agents import ROOT
from tests.support.data.uploads import AGENT, npy, zipped


def findings(content, name="helper.py", **others):
    files = {"agent.py": AGENT, name: content, **{f"{module}.py": text for module, text in others.items()}}
    return screen_upload("a.zip", zipped(files), Limits()).findings


def severities(content, name="helper.py", **others):
    return {finding.severity for finding in findings(content, name, **others)}


@pytest.mark.parametrize(
    "source",
    [
        "eval('1')",
        "x = eval",
        "map(eval, [])",
        "\uff45val('1')",
        "f'{eval(x)}'",
        "import builtins\nbuiltins.eval",
        "import builtins as b\nc = b\nc.eval",
        "from builtins import eval as e",
        "from builtins import *\neval",
        "__builtins__['eval']",
        "__builtins__.eval",
        "__builtins__.get('eval')",
        "globals()['__builtins__']['eval']",
        "import builtins\ngetattr(builtins, 'eval')",
        "import builtins\nvars(builtins)['eval']",
        "import builtins\nbuiltins.__dict__['eval']",
        "import sys\nsys.modules['builtins'].eval",
        "eval = eval",
        "eval: int\neval('1')",
        "def eval(): pass\ndel eval\neval('1')",
        "def f(eval=eval): pass",
        "def f(eval): pass\neval('1')",
        "def f(eval: eval('1')): pass",
        "[eval for eval in eval('1')]",
        "[0 for eval in ()]\neval('1')",
        "class A:\n    eval = eval",
        "class A:\n    def eval(self):\n        return eval('1')",
        "def f(eval):\n    def g():\n        global eval\n        eval('1')",
        "def f(eval):\n    class A:\n        eval = eval",
    ],
)
def test_eval_is_rejected_under_any_alias(source):
    (finding,) = findings(source)
    assert (finding.severity, finding.message) == (REJECTED, "The built-in eval is not allowed.")
    assert finding.line == source.count("\n") + 1


@pytest.mark.parametrize(
    "source",
    [
        "import os\nos.system('')",
        "import os.path\nos.system('')",
        "import os as o\no.system('')",
        "from os import system as run",
        "from os import *\nsystem('')",
        "import posix\nposix.system('')",
        "from nt import system",
        "import os\na, b = 1, os\nb.system('')",
        "import os\n(o := os).system('')",
        "import os\n(os if x else None).system('')",
        "import os\nfor o in [os]: o.system('')",
        "import os\ndef f(o=os): o.system('')",
        "import os\ng = getattr\ng(os, 'system')",
        "import os\nos.path.os.system('')",
        "import random\nrandom._os.system('')",
        "from other import os as o\no.system('')",
        "from other import *\nos.system('')",
        "from importlib import import_module as load\nload('os').system('')",
        "def f(): o.system('')\ndef g():\n    global o\n    import os as o",
        "import os\nclass A:\n    def f(self): self.o.system('')\n    def g(self): self.o = os",
    ],
)
def test_os_system_is_rejected_under_any_alias(source):
    (finding,) = findings(source)
    assert finding.severity == REJECTED
    assert finding.message.startswith("os.system starts another program")


@pytest.mark.parametrize(
    "name", ["exec", "compile", "__import__", "importlib.__import__", "os.popen", "os.execvp", "os.spawnl"]
)
def test_their_kin_are_rejected(name):
    assert severities(f"import os, importlib\n{name}") == {REJECTED}


@pytest.mark.parametrize(
    "source",
    [
        "import re\nre.compile('a')",
        "from re import compile\ncompile('a')",
        "from re import *\ncompile('a')",
        "class A:\n    def f(self): return self.eval()",
        "def f(): return eval(1)\ndef eval(board): return 0",
        "def f(compile): return compile",
        "def f(*eval, **exec): return eval, exec",
        "lambda eval: eval",
        "f(compile=True)",
        "def f():\n    eval = 1\n    def g():\n        nonlocal eval\n        eval += 1\n        return eval",
        "def f():\n    global eval\n    eval = 1\ndef g(): return eval",
        "for move, eval in []: print(eval)",
        "[eval for eval in () if eval]",
        "def f():\n    [(eval := x) for x in ()]\n    return eval",
        "try: pass\nexcept Exception as exec: print(exec)",
        "with f() as eval: print(eval)",
        "class A:\n    def eval(self): pass\n    score = eval",
        "import ast\nast.literal_eval('1')",
        "import platform\nplatform.system()",
        "import os\nos.path.join(os.getcwd(), os.environ.get('system'), os.environ['popen'])",
        "import os\ndef f(os): return os.system",
        "info = {}\ninfo['os']['system']",
        "from os import *\ndef system(): pass\nsystem()",
        "getattr(model, 'eval')",
        "'eval(1)'  # os.system('')",
        "x = '\\d' is 1",
        "x = " + "1 + " * 900 + "1",
    ],
)
def test_look_alikes_pass(source):
    assert findings(source) == ()


def test_a_star_import_may_bring_the_students_own_eval():
    assert findings("from brain import *\neval(1)", brain="def eval(board): pass") == ()
    assert severities("from brain import *\neval(1)", brain="") == {REJECTED}


@pytest.mark.parametrize(
    "source",
    [
        "import subprocess as s",
        "import http.client",
        "from urllib import request",
        "from ctypes import *",
        "def f():\n    import socket",
        "import pickle",
        "import os\nos.fork()",
        "import importlib\nimportlib.import_module('socket')",
        "import importlib\nimportlib.import_module(name)",
        "import os\ngetattr(os, 'sys' + 'tem')",
    ],
)
def test_reaching_outside_is_warned_once(source):
    assert [finding.severity for finding in findings(source)] == [WARNING]


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("\nreturn 1", 2),
        ("x = 1\r\nprint 'a'\r\n", 2),
        ("if x:\n\ty\n        z", 3),
        ("\n\ndef f[T](x): pass", 3),
        ("\nf'{\"\\n\".join(x)}'", 2),
        ("# coding: nonsense", 0),
        ("# coding: hex", 0),
        ("x = 1\0", 0),
    ],
)
def test_unreadable_source_is_rejected_at_its_line(source, line):
    (finding,) = findings(source)
    assert (finding.severity, finding.file, finding.line) == (REJECTED, "helper.py", line)


def saved(save, *arrays):
    buffer = io.BytesIO()
    save(buffer, *arrays)
    return buffer.getvalue()


OBJECTS = np.array([{}], object)
DATA_FILES = {
    **{f"protocol{n}.txt": (pickle.dumps({"a": [1.5]}, n), WARNING) for n in range(6)},
    "by-name.pkl.gz": (b"", WARNING),
    "by-name.so.1": (b"", WARNING),
    "by-name.PYC": (b"", WARNING),
    "windows.dat": (b"MZ" + bytes(126) + b"PE\0\0", WARNING),
    "mac.dat": (b"\xcf\xfa\xed\xfe", WARNING),
    "objects.npy": (saved(np.save, OBJECTS), WARNING),
    "object-field.npy": (saved(np.save, np.zeros(1, [("a", "f4"), ("b", "O")])), WARNING),
    "spelled-out.npy": (npy("object", b""), WARNING),
    "objects.npz": (saved(np.savez_compressed, np.zeros(3), OBJECTS), WARNING),
    "checkpoint.pt": (zipped({"model/data.pkl": b"", "model/data/0": b"\0"}), WARNING),
    "code.zip": (zipped({"hidden.py": "eval('1')"}), NOTE),
    "cut-off.npz": (saved(np.savez, np.zeros(3))[:-9], NOTE),
    "not-an-array.npy": (b"\x93NUMPY\1\0\2\0{}", NOTE),
    "binary.json": (zlib.compress(marshal.dumps(list(range(99)))), NOTE),
    "floats.npy": (saved(np.save, np.zeros((3, 3), "f4")), None),
    "fields.npy": (saved(np.save, np.zeros(1, [("O", "i1", 2), ("b", "U3"), ("c", "?")])), None),
    "floats.npz": (saved(np.savez_compressed, np.zeros(3), np.ones(2, bool)), None),
    "excel.csv": ("größe;1\r\n".encode("cp1252"), None),
    "notepad.txt": ("hello".encode("utf-16"), None),
    "like-a-pickle.txt": (b"cat\ndog\n.", None),
    "empty.txt": (b"", None),
}


@pytest.mark.parametrize("name", DATA_FILES)
def test_data_is_judged_by_content_as_well_as_name(name):
    content, severity = DATA_FILES[name]
    assert severities(content, name) == {severity} - {None}


def test_real_bytecode_is_recognised_under_another_name(tmp_path):
    compiled = Path(py_compile.compile(__file__, tmp_path / "compiled"))
    assert "bytecode" in findings(compiled.read_bytes(), "notes.txt")[0].message


def test_the_template_and_the_examples_are_clean():
    for path in [ROOT / "kit" / "my_agent.py", *(ROOT / "agents" / "examples").glob("*.py")]:
        assert screen_upload(path.name, path.read_bytes(), Limits()).findings == ()
