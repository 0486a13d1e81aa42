"""The outer end of a sandbox's two FIFOs, which envd or the relay holds."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeVar

Owner = TypeVar("Owner")


@contextmanager
def joining(requests: Path, replies: Path, take_over: Callable[[int, int], Owner]) -> Iterator[Owner]:
    """Wait for the host inside this block: a FIFO with no writer yet would read as closed outside it."""
    with ExitStack() as unless_taken:
        reading = _open_fifo(replies, os.O_RDONLY)
        unless_taken.callback(os.close, reading)
        # Opened for reading too, so that neither opening nor writing depends on the host.
        writing = _open_fifo(requests, os.O_RDWR)
        unless_taken.callback(os.close, writing)
        owner = take_over(writing, reading)
        unless_taken.pop_all()
    stand_in_writer = _open_fifo(replies, os.O_WRONLY)
    try:
        yield owner
    finally:
        os.close(stand_in_writer)


def _open_fifo(path: Path, mode: int) -> int:
    if not stat.S_ISFIFO(path.lstat().st_mode):
        raise OSError(f"{path} is not a FIFO")
    return os.open(path, mode | os.O_NONBLOCK | os.O_NOFOLLOW)
