"""Agents' clocks are wall clocks, so work that can wait takes little of a core that an agent is on."""

import os
from contextlib import suppress
from pathlib import Path

import psutil


def lower_priority(pid: int, niceness: int) -> None:
    """For a process that leads a session of its own. It is never raised, and a refusal is no error."""
    # Linux keeps a niceness for each thread.
    threads = [pid]
    with suppress(psutil.Error):
        threads = [thread.id for thread in psutil.Process(pid).threads()] if psutil.LINUX else threads
    for thread in threads:
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, thread, max(niceness, os.getpriority(os.PRIO_PROCESS, thread)))
    # Where Linux shares a core among sessions first, a thread's niceness counts only inside its session.
    with suppress(OSError):
        Path(f"/proc/{pid}/autogroup").write_text(str(niceness))
