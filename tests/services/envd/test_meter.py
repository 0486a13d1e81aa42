"""What the C referee excuses must have delayed the agent. test_busy_machine.py has whole verdicts."""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from arena_engine.environments import native_rules
from tests.support.machine.busy import busy_cores, one_busy_core
from tests.support.machine.sandboxes import require_backend
from tests.support.play.hosts import agent_with
from tests.support.play.referees import SMALL, NativeSeat, Table

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's counters")

NAP = 0.15


class NearSeat(NativeSeat):
    """Its host is this thread's child, so it has the same cores and session."""

    start = subprocess.Popen


def charges(folder, act, turns):
    with Table(NearSeat, Path(folder)) as table:
        player = table.seat(agent_with(act=f"import time; {act}; return list(mask).index(1)"))
        files = (os.open(f"/proc/{player.pid}/{name}", os.O_RDONLY) for name in ("schedstat", "stat"))
        player.seat.attach_meter(*files)

        def time_turns():
            os.nice(10)  # of this thread alone, so that it is often kept waiting
            return [player.seat.turn(native_rules(SMALL).start(), 100)[1] for _ in range(turns)]

        with ThreadPoolExecutor(1) as referee:
            return referee.submit(time_turns).result()


@pytest.mark.long
@pytest.mark.extra
@pytest.mark.alone
def test_the_referees_wait_is_not_excused_while_the_agent_sleeps(tmp_path):
    with one_busy_core(own_sessions=False):
        charged = charges(tmp_path, f"time.sleep({2 * NAP})", turns=9)
    # The first call may inherit a wait of the agent's that began before it.
    assert min(charged[1:]) > 0.99 * 2 * NAP


def charge_with_steal(stat, computes, nap):
    core = max(os.sched_getaffinity(0))
    os.sched_setaffinity(0, [core])
    Path(stat).write_text(f"cpu{core} 0 0 0 0 0 0 0 0\n")
    steals = f"open({stat!r}, 'w').write('cpu{core} 0 0 0 0 0 0 0 5')"
    work = "end = time.process_time() + 0.1; all(iter(lambda: time.process_time() < end, False))"
    act = f"{steals}; {work if computes else 'pass'}; time.sleep({nap})"
    return charges(tempfile.mkdtemp(dir=Path(stat).parent), act, turns=1)[0]


def charges_with_steal(tmp_path, computing, nap):
    """In a namespace of the test's own, /proc/stat says that the hypervisor took 50 ms of each call."""
    require_backend("bubblewrap")
    stat = tmp_path / "stat"
    stat.touch()
    script = (
        "from tests.services.envd.test_meter import charge_with_steal\n"
        f"for computes in {computing}: print(charge_with_steal({str(stat)!r}, computes, {nap}))"
    )
    inside = ["bwrap", "--dev-bind", "/", "/", "--bind", stat, "/proc/stat", sys.executable, "-c", script]
    return list(map(float, subprocess.check_output(inside).split()))


def test_steal_is_excused_only_as_far_as_the_agent_was_running(tmp_path):
    asleep, computing = charges_with_steal(tmp_path, [False, True], NAP)
    assert asleep > 0.95 * NAP
    assert computing < 0.1 + NAP


@pytest.mark.long
@pytest.mark.extra
@pytest.mark.alone
def test_all_steal_is_excused_to_an_agent_that_never_sleeps_on_a_shared_core(tmp_path):
    with busy_cores(5, [max(os.sched_getaffinity(0))]):
        assert charges_with_steal(tmp_path, [True], nap=0.05)[0] < 0.11  # the nap stands for the steal
