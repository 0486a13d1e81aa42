"""The toolkit's C, built for Windows and macOS against those systems' own Python."""

import importlib.util
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support.agents import ROOT
from tests.support.machine import pythons
from tests.support.machine.needs import missing

pytestmark = pytest.mark.long

ENGINE = ROOT / "engine/arena_engine"
SOURCES = sorted(ENGINE.rglob("*.c"))
STRICT = ["-std=c11", "-O1", "-shared", "-Wall", "-Wextra", "-Wpedantic", "-Wvla", "-Werror"]


def python_for(platform):
    folder = Path(sys.prefix, f"python-{platform}")
    if not (folder.exists() and importlib.util.find_spec("ziglang")):
        missing(f"Cross-compiling needs ziglang, and Python for {platform} in {folder}; see .ci/run.")
    return folder


def cross_compile(target, output, *options):
    compiler = [sys.executable, "-m", "ziglang", "cc", "-target", target]
    subprocess.run([*compiler, *STRICT, *SOURCES, *options, "-o", output], check=True)
    return output.read_bytes()


def test_it_links_on_windows_with_only_the_stable_abi(tmp_path):
    python = python_for("win-64")
    options = ["-isystem", python / "include", python / "libs/python3.lib"]
    module = cross_compile("x86_64-windows-gnu", tmp_path / "_native.dll", *options)
    assert module.startswith(b"MZ")
    assert b"PyInit__native" in module
    assert b"python3.dll" in module


@pytest.mark.parametrize("processor", ["aarch64", "x86_64"])
def test_it_links_on_macos(processor, tmp_path):
    options = ["-isystem", python_for("osx-arm64") / "include/python3.11", "-Wl,-undefined,dynamic_lookup"]
    module = cross_compile(f"{processor}-macos", tmp_path / "_native.dylib", *options)
    assert module.startswith(bytes.fromhex("cffaedfe"))  # Mach-O
    assert b"PyInit__native" in module


def test_it_plays_by_the_rules_without_gnu_extensions(tmp_path):
    """These are the branches that Microsoft's compiler takes."""
    if not shutil.which("clang"):
        missing("It needs Debian's clang.")
    package = shutil.copytree(ENGINE, tmp_path / "arena_engine", ignore=shutil.ignore_patterns("*.so"))
    plain = ["-fgnuc-version=0", "-U__SIZEOF_INT128__", "-fPIC", "-isystem", sysconfig.get_path("include")]
    subprocess.run(["clang", *STRICT, *plain, *SOURCES, "-lm", "-o", package / "_native.so"], check=True)
    said = subprocess.check_output(
        [sys.executable, shutil.copy(ROOT / "tests/toolkit/wheel_check.py", tmp_path)]
    )
    assert {line.split()[1] for line in said.splitlines()} == {b"64", b"portable"}


COUNT_NONES = """
import array, sys
from arena_engine import Rules, write_mask
start, mask = Rules(8, 8, b"", 0, 0, False, False).start(), array.array("b", bytes(64))
before = sys.getrefcount(None)
for _ in range(1000):
    write_mask(start, mask)
assert sys.getrefcount(None) > before - 100
"""


def test_a_build_by_python_3_12_serves_this_one(tmp_path):
    python = pythons.find("3.12") or missing("It needs Python 3.12.")
    ask = "import sysconfig; print(sysconfig.get_path('include'), end='')"
    headers = subprocess.check_output([python, "-c", ask], text=True)
    package = shutil.copytree(ENGINE, tmp_path / "arena_engine", ignore=shutil.ignore_patterns("*.so"))
    options = ["-shared", "-fPIC", "-isystem", headers, "-lm", "-o", package / "_native.so"]
    subprocess.run(["cc", *SOURCES, *options], check=True)
    subprocess.run([sys.executable, "-c", COUNT_NONES], cwd=tmp_path, check=True)
