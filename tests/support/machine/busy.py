"""Other people's work on the cores, for tests of the clocks."""

import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager

# It ends once its parent has gone, so a test that is killed leaves nothing spinning.
SPINNER = """
import os, sys
core, parent = map(int, sys.argv[1:])
os.sched_setaffinity(0, {core})
print(flush=True)
while os.getppid() == parent:
    for _ in range(100_000):
        pass
"""


@contextmanager
def busy_cores(per_core=2, cores=None, own_sessions=True):
    """Keeps `per_core` processes spinning on each of `cores`, by default all that this process may use."""
    with ExitStack() as stack:
        spinners = []
        for core in sorted(os.sched_getaffinity(0)) if cores is None else cores:
            for _ in range(per_core):
                command = [sys.executable, "-I", "-S", "-c", SPINNER, str(core), str(os.getpid())]
                # The kernel shares a core between sessions first, so each needs its own to get a full share.
                spinner = subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=own_sessions)
                stack.enter_context(spinner)
                stack.callback(spinner.kill)
                spinners.append(spinner)
        for spinner in spinners:
            assert spinner.stdout.readline(), "A busy process could not start; its message is above."
        yield


@contextmanager
def one_busy_core(own_sessions=True):
    """Confines this thread, and what it starts, to one busy core. The other cores stay free."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        with busy_cores(own_sessions=own_sessions):
            yield
    finally:
        os.sched_setaffinity(0, cores)
