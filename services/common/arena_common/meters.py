"""How the files that measure an agent reach whoever times its calls, which may be in another container.

The keeper opens them inside the sandbox, before any agent code runs, and sends them to sandboxd over a socket
beside the FIFOs. sandboxd hands them to its relay, or to the next who connects, which is envd.
"""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SOCKET = "meter"  # keeper.py has the name too
FILES = 2  # the host's schedstat, and the sandbox's CPU time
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
        yield f"/proc/self/fd/{descriptor}/{SOCKET}"
    finally:
        os.close(descriptor)


def fetch_files(folder: Path) -> list[int]:
    """Blocks. There are none where the sandbox can't be measured."""
    if not (folder / SOCKET).exists():
        return []
    with socket.socket(socket.AF_UNIX) as connection, address_in(folder) as address:
        connection.settimeout(PATIENCE_SECONDS)
        connection.connect(address)
        return socket.recv_fds(connection, 1, FILES, socket.MSG_CMSG_CLOEXEC)[1]
