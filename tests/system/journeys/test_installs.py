"""A wheel, an sdist and a git URL each give a whole arena, with no checkout beside it."""

import io
import json
import shutil
import signal
import subprocess
import sys
import tarfile
import time
import zipfile

import pytest
import requests

from arena_client.screen.bundle import pack
from arena_gateway.kit import build_kit
from tests.support.agents import FIRST, ROOT
from tests.support.arena import variables
from tests.support.data.copies import PART_OF_THE_CHAMPION, renamed
from tests.support.kit import LADDER, UNHURRIED
from tests.support.machine.checkout import published
from tests.support.machine.sandboxes import best_backend, final_flags

pytestmark = pytest.mark.long

TOOLKIT_PROGRAM = """
from expanded_othello import BatchEnv, agents, evaluate

assert evaluate(agents.MCTSAgent(seed=0), "random", [0], seed=0)[0]["win_rate"] > 0.5
assert BatchEnv(2).step([20, 29]).players.tolist() == [-1, -1]
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """What to give pip, for each way. The wheel is built from the sdist."""
    folder = tmp_path_factory.mktemp("built")
    source, url = published(folder)
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, source], check=True)
    shutil.rmtree(source)
    [wheel], [sdist] = folder.glob("*.whl"), folder.glob("*.tar.gz")
    return {"wheel": wheel, "sdist": sdist, "git": url}


def test_no_reference_agent_is_shipped(built):
    """Anyone may have a wheel, and a student could hand these agents in. A copy may have any name."""
    with zipfile.ZipFile(built["wheel"]) as zipped, tarfile.open(built["sdist"]) as tarred:
        shipped = {name: zipped.read(name) for name in zipped.namelist()}
        shipped |= {member.name: tarred.extractfile(member).read() for member in tarred if member.isfile()}
    folders = {"adaptive_minimax", "champion", "explorer", "ppo"}
    files = [path for folder in folders for path in (ROOT / "agents" / folder).rglob("*") if path.is_file()]
    private = {path.read_bytes() for path in files} - {b""}
    assert [name for name, data in shipped.items() if data in private or folders & set(name.split("/"))] == []


def sources_found_in_a_final(run, url, signed):
    """The guest hands in a part of the champion, and the final starts."""

    def admin(*arguments):
        return json.loads(run("arena", "admin", "--home=home", *arguments, "--json"))

    def until(look, is_ready):
        while not is_ready(seen := look()):
            time.sleep(0.5)
        return seen

    copy = pack({"agent.py": FIRST.encode(), "mine.py": renamed(PART_OF_THE_CHAMPION).encode()})
    requests.post(
        f"{url}/api/v1/submissions", headers=signed, files={"file": ("a.zip", copy)}
    ).raise_for_status()
    [upload] = until(
        lambda: admin("submissions", "list", "--handle=guest")["submissions"],
        lambda uploads: uploads[0]["status"] != "testing",
    )
    assert upload["active"]
    admin("final", "draw")
    admin("final", "start", "--override", "--yes", *final_flags())
    report = until(lambda: admin("final", "matches"), lambda report: report["progress"]["finished"])
    assert report["uncompared"] == []
    return [match["second"]["name"] for match in report["matches"] if match["first"]["name"] == "guest"]


@pytest.mark.extra
@pytest.mark.parametrize("way", ["wheel", "sdist", "git"])
def test_the_toolkit_the_demo_and_the_kit_work_from(built, way, tmp_path):
    def run(program, *arguments):
        command = [tmp_path / "venv" / "bin" / program, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=variables(), text=True)

    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    # The other two take the newest of everything, as a stranger's pip would.
    run("pip", "install", built[way], *(["--constraint", ROOT / "constraints.txt"] if way == "wheel" else []))
    run("python", "-c", TOOLKIT_PROGRAM)

    demo = [
        tmp_path / "venv/bin/arena",
        "demo",
        "--home=home",
        "--sandbox",
        best_backend(),
        "--serve",
        "--json",
    ]
    with subprocess.Popen(demo, cwd=tmp_path, env=variables(), stdout=subprocess.PIPE) as serving:
        try:
            report = json.loads(serving.stdout.readline())
            added = run("arena", "admin", "--home=home", "accounts", "add", "guest", "--approved", "--json")
            signed = {"Authorization": f"Bearer {json.loads(added)['token']}"}
            paths = ("/kit", "/docs?doc=rules", "/leaderboard", "/static/arena.css")
            replies = [requests.get(report["url"] + path, headers=signed) for path in paths]
            copied_from = sources_found_in_a_final(run, report["url"], signed)
        finally:
            serving.send_signal(signal.SIGINT)
    assert {row["handle"] for row in report["standings"]} == {"random", "greedy", "template", "lookahead"}
    assert [reply.status_code for reply in replies] == [200] * len(paths)
    assert copied_from == ["champion"]

    kit = zipfile.ZipFile(io.BytesIO(replies[0].content))
    from_the_checkout = zipfile.ZipFile(io.BytesIO(build_kit("", UNHURRIED, LADDER).zip))
    assert sorted(kit.namelist()) == sorted(from_the_checkout.namelist())
    kit.extractall(tmp_path)
    assert run("python", "-S", "client/check.py").endswith("PASS\n")
