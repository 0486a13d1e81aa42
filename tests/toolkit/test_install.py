"""The toolkit's own distribution, installed alone and far from the checkout."""

import json
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.support.agents import ROOT
from tests.support.arena import variables
from tests.support.machine import pythons
from tests.support.machine.checkout import published
from tests.support.machine.needs import missing

pytestmark = pytest.mark.long

PAGES = [
    ROOT / "docs/researcher/toolkit.md",
    ROOT / "docs/researcher/opponents.md",
    ROOT / "toolkit/README.md",
]
EXAMPLES = [each for page in PAGES for each in re.findall(r"```python\n(.*?)```", page.read_text(), re.S)]
IMPORT_EVERYTHING = """
import importlib, pkgutil
for name in "arena_client", "arena_engine":
    for module in pkgutil.walk_packages(importlib.import_module(name).__path__, f"{name}."):
        importlib.import_module(module.name)
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """What to give pip, for each way. The wheel is built from the sdist."""
    folder = tmp_path_factory.mktemp("built")
    source, url = published(folder)
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, source / "toolkit"], check=True)
    shutil.rmtree(source)
    [wheel] = folder.glob("*.whl")
    return {"wheel": wheel, "git": f"{url}#subdirectory=toolkit"}


def installed(folder, *requirements, python=sys.executable):
    """A function that runs a program of a new environment."""

    def run(program, *arguments):
        command = [folder / "venv/bin" / program, *arguments]
        return subprocess.check_output(command, cwd=folder, env=variables(), text=True)

    subprocess.run([python, "-m", "venv", "--without-pip", folder / "venv"], check=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "venv/bin/python", "install", "--no-compile"]
    subprocess.run([*pip, *requirements], check=True)
    return run


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_it_runs_the_manuals_examples_with_at_most_eight_packages(built, way, tmp_path):
    run = installed(tmp_path, built[way])
    assert len(list(tmp_path.glob("venv/lib/*/site-packages/*.dist-info"))) <= 8
    run("python", "-c", IMPORT_EVERYTHING)
    assert len(EXAMPLES) >= 10
    run("python", "-c", f"for example in {json.dumps(EXAMPLES)}: exec(example, {{}})")
    assert "by the rules" in run("python", shutil.copy(ROOT / "tests/toolkit/wheel_check.py", tmp_path))


def test_the_same_wheel_serves_a_later_python(built, tmp_path):
    assert "-cp311-abi3-" in built["wheel"].name
    run = installed(tmp_path, built["wheel"], python=pythons.find("3.13") or missing("It needs Python 3.13."))
    assert "by the rules" in run("python", ROOT / "tests/toolkit/wheel_check.py")


def test_it_has_no_referee(built):
    with zipfile.ZipFile(built["wheel"]) as wheel:
        names = wheel.namelist()
    assert [name for name in names if re.search("referee|wire|host|seat", name)] == []
    assert [name for name in names if name.endswith(".so")] == ["arena_engine/_native.abi3.so"]
