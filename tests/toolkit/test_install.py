"""The toolkit's own distribution, installed alone and far from the checkout."""

import functools
import itertools
import json
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.support.agents import ROOT
from tests.support.arena import variables
from tests.support.language_models import openai_server, reader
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

    def run(program, *arguments, **extra):
        command = [folder / "venv/bin" / program, *arguments]
        return subprocess.check_output(command, cwd=folder, env=variables(**extra), text=True)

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


@pytest.fixture(scope="module")
def with_inspect(built, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inspect")
    run = installed(folder, f"{built['wheel']}[inspect]", "openai", "pytest")
    # Inspect keeps traces and caches in the user's folders.
    return functools.partial(run, XDG_DATA_HOME=str(folder / "data"), XDG_CACHE_HOME=str(folder / "cache"))


def inspect_eval(run, logs, model, *arguments, **extra):
    """Each task's log, with `model` behind a server."""
    options = ["--model=openai-api/local/scripted", f"--log-dir={logs}", "--log-format=json", "--limit=2"]
    with openai_server(model) as url:
        run("inspect", "eval", *arguments, *options, LOCAL_BASE_URL=url, LOCAL_API_KEY="none", **extra)
    found = [json.loads(path.read_text()) for path in logs.glob("*_*.json")]
    return {log["eval"]["task"]: log for log in found}


def means(log):
    assert log["status"] == "success"
    return {score["name"]: score["metrics"]["mean"]["value"] for score in log["results"]["scores"]}


def test_inspect_runs_both_tasks_from_the_wheel(with_inspect, tmp_path):
    logs = inspect_eval(with_inspect, tmp_path, reader, "expanded_othello/predict", "expanded_othello/play")
    predict, play = means(logs["expanded_othello/predict"]), means(logs["expanded_othello/play"])
    assert predict["random"] < predict["model"] == predict["ideal"] == predict["finished"] == 1
    assert 0 < play["model"] < play["ideal"]
    assert (play["finished"], play["forfeits"]) == (1, 0)


def test_inspect_finds_a_task_in_the_checkout_and_counts_a_refused_request(with_inspect, tmp_path):
    requests = itertools.count()
    logs = inspect_eval(
        with_inspect,
        tmp_path,
        lambda conversation: reader(conversation) if next(requests) else None,
        "expanded_othello/predict",
        PYTHONPATH=str(ROOT / "toolkit"),  # outside site-packages, as after an editable install
    )
    scores = means(logs["expanded_othello/predict"])
    assert (scores["model"], scores["finished"], scores["ideal"]) == (0.5, 0.5, 1)


def test_the_tasks_under_inspects_mock_model(with_inspect):
    tests = ROOT / "tests/toolkit/language_models/in_inspect.py"
    alone = ["--noconftest", "--config-file=/dev/null", "-p", "no:cacheprovider"]
    try:
        with_inspect("pytest", *alone, tests, PYTHONPATH=str(ROOT))
    except subprocess.CalledProcessError as error:
        pytest.fail(error.output)


def test_the_tasks_types_agree_with_inspects(with_inspect, tmp_path):
    python = with_inspect("python", "-c", "import sys; print(sys.executable)").strip()
    source = shutil.copy(ROOT / "toolkit/expanded_othello/language_models/inspect_tasks.py", tmp_path)
    mypy = [sys.executable, "-m", "mypy", "--strict", f"--python-executable={python}", source]
    subprocess.run(mypy, cwd=tmp_path, check=True)
