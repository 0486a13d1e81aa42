"""bubblewrap on cgroup v2 under systemd, with nothing set up by hand."""

import json
import shlex
import sys
from pathlib import PurePath

import pytest

from arena_ops.doctor.cases import read_cases
from tests.guest.machine import CHECKOUT, booted

pytestmark = [pytest.mark.long, pytest.mark.extra, pytest.mark.timeout(3600)]

PYTHON = ["env", "TMPDIR=/scratch", sys.executable, "-P"]
JOB = [*PYTHON, str(CHECKOUT / "tests/guest/job.py")]
ASK = [*PYTHON, "-c", "from arena_sandboxd import cgroups; print(cgroups.obtain_controllers())"]
UNIT = ["systemd-run", "--quiet", "--wait", "--pipe", "--property=User=service"]
DELEGATED = [*UNIT, "--unit=arena.service", "--property=Delegate=yes"]


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    with booted(tmp_path_factory.mktemp("guest")) as guest:
        yield guest


def seen_by(guest, *command):
    return json.loads(guest.run(*command).splitlines()[-1])


@pytest.mark.parametrize(("user", "home"), [("student", "session-"), ("root", "job.service")])
def test_agents_get_their_verdicts_and_none_is_blamed_for_a_full_machine(guest, user, home):
    job = [*JOB, "exhaust", "misbehave"]
    login = ["runuser", "--login", user, "--command", f"{shlex.join(job)}; exit"]
    seen = seen_by(guest, *(job if user == "root" else login))
    assert (seen["enforced"], seen["problem"]) == (True, "")
    groups = {name: PurePath(path) for name, path in seen["groups"].items()}
    assert groups["parent"] == groups["command"] == groups["envd"]
    assert groups["parent"].name.startswith(home)
    assert groups["sandboxd"].match("othello-arena-*.scope/othello-arena.services")
    # As memory runs out the guest thrashes, and envd may notice that before the kernel kills the agent.
    assert list(seen["exhausted"]) == ["arena_error"]
    cause = seen["exhausted"]["arena_error"]
    assert "the machine ran out of memory" in seen["log"] or "envd stood still" in cause
    assert "global_oom" in guest.run("dmesg", "--read-clear")
    assert seen["problems"] == {name: [] for name in read_cases()}


def test_a_delegated_unit_keeps_its_sandboxes(guest):
    seen = seen_by(guest, *DELEGATED, *JOB)
    assert (seen["enforced"], seen["problem"]) == (True, "")
    assert seen["groups"]["sandboxd"] == "/system.slice/arena.service/othello-arena.services"
    assert seen["groups"]["parent"] == "/init.scope"


def test_a_process_that_is_not_the_arenas_is_never_moved(guest):
    said = guest.run(*DELEGATED, "sh", "-c", f"{shlex.join(ASK)}; cat /proc/self/cgroup")
    assert "processes that aren't the arena's (sh)" in said
    assert said.endswith("0::/system.slice/arena.service")


def test_a_unit_that_systemd_gives_nothing_is_told_what_to_add(guest):
    assert "give the arena's unit `Delegate=yes`" in guest.run(*UNIT, *ASK)


def test_sandboxds_container_of_the_helm_chart_enforces_every_limit(guest):
    seen = seen_by(guest, *PYTHON, CHECKOUT / "tests/guest/container.py")
    assert (seen["backend"], seen["limits_problem"]) == ("bubblewrap", "")
    assert (seen["group"], seen["probe"], seen["exit"]) == ("0::/othello-arena.services", 0, 0)
