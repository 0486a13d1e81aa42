"""The kit's clock: its rule on made-up counts, and the check's verdicts on busy cores."""

import ctypes
import os
import select
from types import SimpleNamespace
from unittest import mock

import pytest

from arena_client.boards.presets import preset
from arena_client.limits import Limits
from arena_client.offline import busy, clock, counters, grader_files, process_seat
from arena_client.offline.clock import CallClock, Load
from arena_client.offline.counters import Counts
from arena_client.play.faults import Breakdown
from tests.support.kit import BARE, Kit, bare_agent, local
from tests.support.machine.busy import busy_cores, one_busy_core
from tests.support.play.hosts import agent_with, write_agent

PACE = Limits().pace(preset(5).cells)

WORK = f"""
import threading
PACE = {PACE}
def work(share):
    end = time.thread_time() + share * PACE
    while time.thread_time() < end:
        pass
def in_a_thread(share):
    thread = threading.Thread(target=work, args=[share])
    thread.start()
    thread.join()
def start_child(share):
    (orders, order), (answer, answers) = os.pipe(), os.pipe()
    if not os.fork():
        os.close(order)
        while os.read(orders, 1):
            work(share)
            os.write(answers, b".")
        os._exit(0)
    return order, answer
"""
BESIDE_CHILDREN = bare_agent(
    "for order, _ in self.children: os.write(order, b'.')\n"
    "work(0.7)\n"
    "for _, answer in self.children: os.read(answer, 1)",
    top=WORK,
    prepare="self.children = [start_child(0.7) for _ in range(2)]",
)


@pytest.fixture
def kit(tmp_path):
    kit = Kit(tmp_path)
    kit.stamp(limits=Limits())
    return kit


@pytest.mark.parametrize(
    ("source", "load", "passes"),
    [
        pytest.param(bare_agent(), one_busy_core, True, id="one line"),
        pytest.param(bare_agent("work(0.7)", top=WORK), busy_cores, True, id="70% of the pace"),
        pytest.param(bare_agent("work(2)", top=WORK), one_busy_core, False, id="twice the pace"),
        pytest.param(
            bare_agent("time.sleep(2 * PACE)", top=WORK),
            busy_cores,
            False,
            id="sleeps",
            marks=pytest.mark.long,
        ),
        pytest.param(bare_agent("in_a_thread(2)", top=WORK), one_busy_core, False, id="works in a thread"),
        pytest.param(BESIDE_CHILDREN, busy_cores, False, id="works in children", marks=pytest.mark.long),
    ],
)
def test_busy_cores_change_no_verdict_of_the_check(kit, source, load, passes):
    kit.write({"my_agent.py": source})
    with load():
        result = kit.call("check.py", "--preset", "5")
    assert result.last.startswith("PASS" if passes else "FAIL: On preset 5: Too slow"), result.text
    assert not passes or "The machine was busy" in result.text


def test_local_scoring_says_when_the_machine_was_busy(kit):
    kit.stamp(limits=Limits(trial_seconds=0.1))
    kit.write({"my_agent.py": bare_agent("work(1)", top=WORK)})
    with one_busy_core():
        table = local(kit.folder, "--score", "--preset", 5, python=BARE).stdout
    assert "clock_exhausted" in table
    assert "The machine was busy" in table


@pytest.fixture
def link_to(tmp_path, monkeypatch):
    monkeypatch.setattr(process_seat, "numpy_folder", lambda: None)  # a host starts sooner without it
    links = []

    def start(**bodies):
        links.append(process_seat.HostLink(write_agent(tmp_path, WORK + agent_with(**bodies))))
        links[-1].prepare(preset(5), 1, 60)
        return links[-1]

    yield start
    for link in links:
        link.stop()


def test_a_timeout_is_in_charged_time(link_to):
    with one_busy_core():
        assert link_to(freeze="work(0.2 / PACE)").freeze(0.35).seconds >= 0.19


@pytest.mark.parametrize(
    "ending", ["os.wait()", "os.read(done, 1)"], ids=["a child that ended", "an orphan that lives on"]
)
def test_the_counts_have_every_process_of_the_agent(link_to, ending):
    orphan = "os.fork() and os._exit(0); " if "read" in ending else ""
    child = f"{orphan}work(0.1 / PACE); os.write(tell, b'.'); time.sleep({20 if orphan else 0}); os._exit(0)"
    link = link_to(freeze=f"done, tell = os.pipe()\n        if not os.fork(): {child}\n        {ending}")
    counted = counters.open_counters(link._process.pid)
    before = counted.agent()
    link.freeze(60)
    assert counted.agent().others_cpu - before.others_cpu > 0.07


class Machine:
    """Stands in for the time and the counters."""

    def __init__(self, monkeypatch):
        self.now, self.counts, self.referee = 0.0, Counts(), 0.0
        monkeypatch.setattr(clock, "time", SimpleNamespace(perf_counter=lambda: self.now))
        self.load = Load()
        self.clock = CallClock(self, self.load)

    def agent(self):
        return self.counts

    def referee_waited(self):
        return self.referee

    def call(self, wall, referee=0.0, sending=0.0, answered=False, **counts):
        self.clock.start()
        self.referee += sending
        self.clock.sent(lambda: answered)
        self.now += wall
        self.referee += referee
        self.counts = Counts(*map(sum, zip(self.counts, Counts(**counts), strict=True)))
        return self.clock.stop()


@pytest.mark.parametrize(
    ("call", "charge"),
    [
        pytest.param({"wall": 9, "cpu": 2, "waited": 4, "referee": 2, "stolen": 1}, 2, id="waits"),
        pytest.param({"wall": 9, "cpu": 1, "waited": 3}, 6, id="sleep"),
        pytest.param({"wall": 9, "cpu": 4, "others_cpu": 3, "waited": 4}, 8, id="behind its own threads"),
        pytest.param({"wall": 2, "cpu": 6, "others_cpu": 4}, 6, id="on several cores"),
        pytest.param({"wall": 9, "cpu": 3, "waited": 6, "referee": 6}, 3, id="waits that overlap"),
        pytest.param({"wall": 9, "sending": 5}, 9, id="the referee waited while the agent slept"),
        pytest.param({"wall": 9, "sending": 5, "answered": True}, 4, id="the reply waited for the referee"),
        pytest.param({"wall": 0.0002, "waited": 1}, 0.0002, id="a short call"),
    ],
)
def test_what_a_call_is_charged(monkeypatch, call, charge):
    assert Machine(monkeypatch).call(**call) == pytest.approx(charge)


def test_cpu_time_that_is_counted_late_is_charged_once(monkeypatch):
    machine = Machine(monkeypatch)
    assert [machine.call(0.002), machine.call(0.002, cpu=0.004)] == pytest.approx([0.002, 0.002])


def test_work_behind_short_calls_is_charged(monkeypatch):
    machine = Machine(monkeypatch)
    charged = sum(machine.call(0.0002, cpu=0.001, others_cpu=0.0009) for _ in range(1000))
    assert charged == pytest.approx(1, rel=0.06)  # the last few calls have not been read yet


def test_what_was_lost_between_calls_excuses_no_sleep(monkeypatch):
    machine = Machine(monkeypatch)
    machine.now, machine.counts = 5, Counts(waited=2, stolen=1)
    assert machine.call(4) == 4


def test_a_wait_that_began_before_the_call_counts_from_its_start(monkeypatch):
    machine = Machine(monkeypatch)
    machine.now, machine.counts = 2, Counts(runnable=True)
    assert machine.call(4, waited=3) == 3


def test_a_long_sleep_does_not_pay_for_later_work(monkeypatch):
    machine = Machine(monkeypatch)
    machine.call(10)
    assert machine.call(1, cpu=3, others_cpu=2) == pytest.approx(3 - clock.MAX_CPU_LAG_SECONDS)


def test_steal_is_that_of_the_agents_core(monkeypatch):
    steal = mock.Mock(side_effect=[dict.fromkeys(os.sched_getaffinity(0), ticks) for ticks in (5, 8)])
    monkeypatch.setattr(counters, "_steal_by_core", steal)
    monkeypatch.setattr(counters.time, "perf_counter", mock.Mock(side_effect=[0, 1, 1]))
    monkeypatch.setattr(counters.LinuxCounters, "_session", lambda _: [os.getpid()])
    assert counters.LinuxCounters(os.getpid()).agent().stolen == pytest.approx(3 / os.sysconf("SC_CLK_TCK"))


@pytest.mark.parametrize(
    ("load", "probe", "words"),
    [
        (Load(10, 1), 0.9, ""),
        (Load(10, 6), 0, "The machine was busy: 60%"),
        (Load(), 0.1, ""),
        (Load(), 0.6, "its times may be too high"),
    ],
)
def test_a_busy_machine_is_mentioned_with_or_without_counters(monkeypatch, capsys, load, probe, words):
    monkeypatch.setattr(busy, "share_lost_by_a_probe", lambda: probe)
    busy.show_if_busy(load)
    said = capsys.readouterr().out
    assert words in said
    assert bool(said) == bool(words)


def test_the_probe_notices_busy_cores():
    with one_busy_core():
        assert busy.share_lost_by_a_probe() > busy.BUSY_SHARE


def test_a_linux_that_counts_nothing_has_no_counters(monkeypatch):
    monkeypatch.setattr(counters, "_read", lambda path: b"0 0 0\n")
    assert counters.open_counters(os.getpid()) is None


def test_macos_gives_waits_as_runnable_time_less_cpu_time(monkeypatch):
    def mach_timebase_info(timebase):
        timebase[:] = [125, 3]  # 24 million units a second

    def proc_pid_rusage(pid, version, words):
        for place, seconds in {2: 3, 3: 1, 12: 2, 36: 9}.items():
            words[place] = seconds * 24_000_000
        return 0 if pid in (7, os.getpid()) else -1

    libc = SimpleNamespace(mach_timebase_info=mach_timebase_info, proc_pid_rusage=proc_pid_rusage)
    monkeypatch.setattr(ctypes, "CDLL", lambda name: libc)
    monkeypatch.setattr(counters, "sys", SimpleNamespace(platform="darwin"))
    counted = counters.open_counters(7)
    assert counted.agent() == pytest.approx(Counts(cpu=6, others_cpu=2, waited=5))
    assert counted.referee_waited() == pytest.approx(5)
    assert counters.open_counters(8) is None


@pytest.fixture
def windows(monkeypatch):
    """Gives the stand-in for SetPriorityClass."""
    monkeypatch.setattr(ctypes, "windll", mock.Mock(), raising=False)
    monkeypatch.setattr(counters, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.delattr(select, "poll")
    return ctypes.windll.kernel32.SetPriorityClass


def test_windows_plays_by_the_wall_clock_ahead_of_other_programs(windows, link_to):
    link = link_to(act="time.sleep(0.05); return 3", freeze="time.sleep(20)")
    assert windows.call_args.args[1] == counters.ABOVE_NORMAL_PRIORITY
    reply = link.act(preset(5).rules.start(), 60)
    assert (reply.action, reply.seconds >= 0.05) == (3, True)
    with pytest.raises(Breakdown, match="timeout"):
        link.freeze(0.01)


def test_windows_notices_an_agent_that_exits(windows, link_to):
    with pytest.raises(Breakdown, match="closed"):
        link_to(freeze="os._exit(1)").freeze(60)


def test_windows_runs_the_agent_at_the_referees_priority(windows, monkeypatch):
    fake_sys = mock.Mock(platform="win32")
    monkeypatch.setattr(grader_files, "sys", fake_sys)
    monkeypatch.setattr(grader_files, "runpy", mock.Mock())
    grader_files.main("root", "host", "entry", "-")
    assert windows.call_args.args[1] == counters.ABOVE_NORMAL_PRIORITY
