"""How every tool of the kit starts and ends."""

from __future__ import annotations

import io
import os
import signal
import sys
import threading
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn, TypeVar

Result = TypeVar("Result")

INTERRUPTED = 130


class ToolError(Exception):
    """The tool cannot go on. The message is one line, with the cause and the fix."""


def run_tool(main: Callable[[], int]) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Whole lines go out at once, to keep their place among the agent's.
            stream.reconfigure(errors="backslashreplace", line_buffering=True)
    try:
        status = main()
    except ToolError as error:
        print(error, file=sys.stderr)
        status = 1
    except UnicodeEncodeError as error:
        print(f"This system can't spell {error.object!a}; set PYTHONUTF8=1, or rename it.", file=sys.stderr)
        status = 1
    except KeyboardInterrupt:
        print("\nInterrupted.", file=sys.stderr)
        status = INTERRUPTED
    except BrokenPipeError:  # as with `| head`; Python would complain again when it flushes
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    sys.exit(status)


def run_without_loop(work: Coroutine[Any, Any, Result]) -> Result:
    """For work on local seats. They never suspend, and an event loop would hold Ctrl-C back until the end."""
    try:
        work.send(None)
    except StopIteration as end:
        result: Result = end.value
        return result
    raise RuntimeError("a local seat waited for an event loop")


@contextmanager
def holding_ctrl_c() -> Iterator[None]:
    """Until the block ends, so that a process that it starts is never left without an owner."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    pressed = []
    usual = signal.signal(signal.SIGINT, lambda *_: pressed.append(True))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        if pressed:
            signal.raise_signal(signal.SIGINT)


def ask(question: str) -> str:
    """The answer, or nothing where there is nobody to give one."""
    try:
        return input(question).strip()
    except (EOFError, UnicodeError):
        print()
        return ""
