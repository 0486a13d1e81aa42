"""What helpers make on first use, and then share until the last test has ended."""

import atexit
import fcntl
import functools
import os
import shutil
import tempfile
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path

UNTIL_THE_END = AsyncExitStack()  # conftest.py closes it

_VARIABLE = "TESTS_SHARED_FOLDER"


@functools.cache
def shared_folder():
    """One for the whole run: pytest's workers and their fork servers inherit it."""
    if not os.path.isdir(os.environ.get(_VARIABLE, "")):
        folder = os.environ[_VARIABLE] = tempfile.mkdtemp(prefix="arena-shared-", dir="/tmp")
        os.chmod(folder, 0o711)  # sandboxes have users of their own
        atexit.register(shutil.rmtree, folder)
    return Path(os.environ[_VARIABLE])


@contextmanager
def one_process_at_a_time(name):
    """Gives the path of that name in the shared folder. Waiting blocks, so don't nest it within a process."""
    with (shared_folder() / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield shared_folder() / name
