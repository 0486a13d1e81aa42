"""Reads the operating system's counts: of CPU time and waits for a core, in seconds, and of memory."""

from __future__ import annotations

import os
import sys
import time
import weakref
from contextlib import suppress
from typing import NamedTuple, Protocol

ABOVE_NORMAL_PRIORITY = 0x8000  # on Windows


class Counts(NamedTuple):
    """Running totals, of which only differences mean anything."""

    cpu: float = 0.0  # of all the agent's threads and children
    others_cpu: float = 0.0  # the part of that which was not its main thread's
    waited: float = 0.0  # by its main thread, for a core
    stolen: float = 0.0  # from its core, by a hypervisor
    runnable: bool = False  # not a total: whether its main thread wants a core now


class Counters(Protocol):
    """Either call may raise OSError, as when the agent's process has gone."""

    def agent(self) -> Counts: ...
    def referee_waited(self) -> float: ...


def open_counters(pid: int) -> Counters | None:
    """For the agent whose session `pid` leads. None where the system doesn't count waits for a core."""
    # An old macOS lacks the functions, and a Python may have been built without ctypes.
    with suppress(OSError, AttributeError, ImportError):
        if sys.platform in ("linux", "darwin"):
            counters = LinuxCounters(pid) if sys.platform == "linux" else MacCounters(pid)
            counters.agent()
            return counters
    return None


def peak_memory(pid: int) -> int:
    """The most bytes that the process has held. 0 once it has ended, and on other systems than these two."""
    with suppress(OSError, AttributeError, ImportError, IndexError):
        if sys.platform == "linux":
            return 1024 * int(_read(f"/proc/{pid}/status").partition(b"VmHWM:")[2].split()[0])
        if sys.platform == "darwin":
            return MacCounters(pid).peak_memory()
    return 0


def run_ahead_of_other_programs() -> None:
    """Windows doesn't count waits for a core, but lets any program avoid them."""
    if sys.platform == "win32":
        import ctypes

        this_process = ctypes.c_void_p(-1)
        ctypes.windll.kernel32.SetPriorityClass(this_process, ABOVE_NORMAL_PRIORITY)


class LinuxCounters:
    def __init__(self, pid: int) -> None:
        if not _schedstat("thread-self")[0]:
            raise OSError("this kernel shows only zeros for its scheduler's counts")
        self._pid = pid
        self._tick = 1 / os.sysconf("SC_CLK_TCK")
        self._processes = [pid]
        self._newest_pid = b""
        self._steal_by_core = _steal_by_core()
        self._steal_read_at = time.perf_counter()
        self._stolen = 0.0
        # Kept open, since it is read on every call.
        self._referee = os.open("/proc/thread-self/schedstat", os.O_RDONLY)
        weakref.finalize(self, os.close, self._referee)

    def agent(self) -> Counts:
        main_cpu, waited = _schedstat(self._pid)
        cpu, runnable = 0.0, False
        for pid in self._session():
            with suppress(OSError):  # it has ended, and its parent's count has its time
                stat = _read(f"/proc/{pid}/stat").rpartition(b")")[2].split()
                ended_children = (int(stat[13]) + int(stat[14])) * self._tick
                cpu += time.clock_gettime(~pid << 3 | 2) + ended_children  # as clock_getcpuclockid does
                if pid == self._pid:
                    runnable = stat[0] == b"R"
                    self._count_steal(core=int(stat[36]))
        return Counts(cpu, cpu - main_cpu, waited, self._stolen, runnable)

    def referee_waited(self) -> float:
        return int(os.pread(self._referee, 100, 0).split()[1]) / 1e9

    def _session(self) -> list[int]:
        """Listing all processes is slow, so it is done only after the machine has started another."""
        newest_pid = _read("/proc/loadavg").split()[-1]
        if newest_pid != self._newest_pid:
            self._newest_pid, self._processes = newest_pid, []
            for name in filter(str.isdecimal, os.listdir("/proc")):
                with suppress(OSError):
                    if os.getsid(int(name)) == self._pid:
                        self._processes.append(int(name))
        return self._processes

    def _count_steal(self, core: int) -> None:
        """It is counted in whole ticks, so reading it more often would show nothing more."""
        if time.perf_counter() - self._steal_read_at >= self._tick:
            before, now = self._steal_by_core, _steal_by_core()
            self._steal_by_core, self._steal_read_at = now, time.perf_counter()
            if core in before and core in now:
                self._stolen += (now[core] - before[core]) * self._tick


class MacCounters:
    """macOS counts by process, not by thread, and counts a child once it has been waited for."""

    # Places in struct rusage_info_v4, taken as 64-bit words.
    VERSION, WORDS = 4, 37
    USER, SYSTEM, CHILD_USER, CHILD_SYSTEM, PEAK_FOOTPRINT, RUNNABLE = 2, 3, 12, 13, 30, 36

    def __init__(self, pid: int) -> None:
        import ctypes

        self._pid = pid
        self._libc = ctypes.CDLL(None)
        self._words = (ctypes.c_uint64 * self.WORDS)()
        timebase = (ctypes.c_uint32 * 2)()
        self._libc.mach_timebase_info(timebase)
        self._unit: float = timebase[0] / timebase[1] / 1e9

    def agent(self) -> Counts:
        return self._counts(self._pid)

    def referee_waited(self) -> float:
        return self._counts(os.getpid()).waited

    def peak_memory(self) -> int:
        self._counts(self._pid)
        return int(self._words[self.PEAK_FOOTPRINT])

    def _counts(self, pid: int) -> Counts:
        words = self._words
        if self._libc.proc_pid_rusage(pid, self.VERSION, words):
            raise ProcessLookupError(pid)
        own = (words[self.USER] + words[self.SYSTEM]) * self._unit
        children = (words[self.CHILD_USER] + words[self.CHILD_SYSTEM]) * self._unit
        # Runnable time includes the time spent running.
        return Counts(own + children, children, words[self.RUNNABLE] * self._unit - own)


def _schedstat(task: int | str) -> tuple[float, float]:
    """One thread's time on a core, and its time waiting for one."""
    ran, waited, _ = _read(f"/proc/{task}/schedstat").split()
    return int(ran) / 1e9, int(waited) / 1e9


def _steal_by_core() -> dict[int, int]:
    with open("/proc/stat", "rb") as file:
        rows = [line.split() for line in file if line.startswith(b"cpu") and line[3:4].isdigit()]
    return {int(row[0][3:]): int(row[8]) for row in rows}


def _read(path: str) -> bytes:
    """Without a file object, which would cost more than the reading, several times a move."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, 4096)
    finally:
        os.close(descriptor)
