"""How a sandbox's wire reaches whoever times its calls, which may be in another container.

The files are two pipes, for requests and replies, a socket to the keeper, and on Linux two more that measure
the agent: the host's schedstat and the sandbox's CPU time. They pass over a socket in the sandbox's folder
before any agent code runs. sandboxd gives the keeper its ends, and gets the measuring files back. It hands
all five to its relay, or to the next who connects, which is envd. Named pipes would add 3% to each move.
"""

import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SOCKET = "socket"  # keeper.py has the name too
MAX_FILES = 5
PATIENCE_SECONDS = 30

# However much is excused, a call ends after this long. wire.h has the same figures.
MAX_STRETCH, MAX_EXTRA_SECONDS = 5, 10


def longest_call(timeout: float) -> float:
    return MAX_STRETCH * timeout + MAX_EXTRA_SECONDS


@contextmanager
def address_in(folder: Path) -> Iterator[str]:
    """A short one, since a socket's address has at most 107 characters."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{descriptor}/{SOCKET}" if sys.platform == "linux" else str(folder / SOCKET)
    finally:
        os.close(descriptor)


def receive(connection: socket.socket) -> list[int]:
    files = socket.recv_fds(connection, 1, MAX_FILES)[1]
    for file in files:
        os.set_inheritable(file, False)
    return files


def fetch(folder: Path) -> list[int]:
    """Blocks, and works once for each sandbox."""
    with socket.socket(socket.AF_UNIX) as connection, address_in(folder) as address:
        connection.settimeout(PATIENCE_SECONDS)
        connection.connect(address)
        if files := receive(connection):
            return files
    raise ConnectionResetError(f"the sandbox in {folder} has ended")
