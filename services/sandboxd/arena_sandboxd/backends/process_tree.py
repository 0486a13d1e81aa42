"""A keeper's descendants, seen from outside. It stands in for cgroups where there are none."""

import asyncio
import os
import signal
from contextlib import suppress
from pathlib import Path

import psutil

STOP_ATTEMPTS = 100
_STILL = (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE)
_KERNEL_LISTS_CHILDREN = os.path.exists("/proc/thread-self/children")


class ProcessTree:
    def __init__(self, keeper: int) -> None:
        self._keeper = psutil.Process(keeper)
        self._known: set[psutil.Process] = set()

    def members(self) -> set[psutil.Process]:
        """Processes seen earlier stay members, even if they have since been orphaned."""
        found: set[psutil.Process] = set()
        unvisited = [*self._known, self._keeper]
        while unvisited:
            process = unvisited.pop()
            if process not in found and process.is_running():
                found.add(process)
                unvisited += _children(process)
        self._known = found - {self._keeper}
        return self._known

    def measure(self) -> tuple[int, int]:
        """Bytes of memory, and tasks."""
        members, memory, tasks = self.members(), 0, 0
        for process in members:
            with suppress(psutil.Error):
                tasks += process.num_threads()
                memory += process.memory_info().rss if len(members) == 1 else _share_of_memory(process)
        return memory, tasks

    def send(self, number: signal.Signals) -> None:
        for process in self.members():
            with suppress(psutil.Error):
                process.send_signal(number)

    async def stop(self) -> None:
        """Repeats SIGSTOP until all have stopped, since a process may fork before its signal arrives."""
        for _ in range(STOP_ATTEMPTS):
            self.send(signal.SIGSTOP)
            with suppress(psutil.Error):
                if all(process.status() in _STILL for process in self.members()):
                    return
            await asyncio.sleep(0.001)

    def pin(self, core: int) -> None:
        if hasattr(os, "sched_setaffinity"):
            for process in (self._keeper, *self.members()):
                for thread in _threads(process):
                    with suppress(ProcessLookupError):
                        os.sched_setaffinity(int(thread), {core})


def _threads(process: psutil.Process) -> list[str]:
    try:
        return os.listdir(f"/proc/{process.pid}/task")
    except OSError:
        return []


def _children(process: psutil.Process) -> list[psutil.Process]:
    children = []
    if _KERNEL_LISTS_CHILDREN:  # psutil would read every process on the machine
        for thread in _threads(process):
            with suppress(OSError):
                for pid in Path(f"/proc/{process.pid}/task/{thread}/children").read_bytes().split():
                    with suppress(psutil.Error):
                        children.append(psutil.Process(int(pid)))
    else:
        with suppress(psutil.Error):
            children = process.children()
    return children


def _share_of_memory(process: psutil.Process) -> int:
    """Pages that forked processes share count once, where the system can tell."""
    try:
        return process.memory_full_info().pss
    except (psutil.AccessDenied, AttributeError):
        return process.memory_info().rss
