"""Plays heats on several cores, each heat in a fresh process with a referee of its own.

    the tool ── a pickled Heat, then nothing ──> worker ── the wire ── one host for each agent
             <── progress, then the result ────

A worker stops its agents and leaves when its input closes, so none outlives the tool, however that ends.
These are not multiprocessing's workers, which would start by importing a student's queue.py or signal.py.
"""

from __future__ import annotations

import _thread
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from typing import IO, Optional, Union, cast

from arena_client.compare.heat import Heat, HeatResult, play_heat
from arena_client.console import ToolError, run_without_loop

START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
POLL_SECONDS = 0.2  # on Windows, Ctrl-C can't interrupt a wait
STOP_SECONDS = 10

# The share that is done, the result, why there is none, or None when the worker has gone.
Message = Optional[Union[float, HeatResult, ToolError]]


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def play_heats(
    heats: Iterable[Heat], cores: int, progress: Callable[[float], None]
) -> Generator[HeatResult, None, None]:
    """Close it to stop early. `progress` is told how many heats are done, with parts of those in play.

    Results come in the order of `heats`. By order of finishing, short games and early faults would come
    first, and a sample that was cut off would have too many of them.
    """
    waiting = enumerate(heats)
    messages: queue.SimpleQueue[tuple[int, Message]] = queue.SimpleQueue()
    workers: dict[int, _Worker] = {}
    shares: dict[int, float] = {}
    results: dict[int, HeatResult] = {}
    due = 0
    try:
        while True:
            while due in results:
                yield results.pop(due)
                due += 1
            while len(workers) < cores and (job := next(waiting, None)):
                workers[job[0]] = _Worker(*job, messages)
            if not workers:
                return
            progress(sum(shares.values()))
            try:
                place, message = messages.get(timeout=POLL_SECONDS)
            except queue.Empty:
                continue
            if isinstance(message, HeatResult):
                results[place], shares[place] = message, 1.0
                workers.pop(place).wait()
            elif isinstance(message, ToolError):
                raise message
            elif message is None:
                raise ToolError(
                    "A referee's process ended unexpectedly. If memory ran out, try fewer --cores."
                )
            else:
                shares[place] = message
    finally:
        for worker in workers.values():
            worker.ask_to_stop()
        for worker in workers.values():
            worker.wait()


class _Worker:
    def __init__(self, place: int, heat: Heat, messages: queue.SimpleQueue[tuple[int, Message]]) -> None:
        self._process = subprocess.Popen(
            [sys.executable, *(["-S"] if sys.flags.no_site else []), "-c", START, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # In a group of its own it misses Ctrl-C, which is the tool's to act on.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._input = cast(IO[bytes], self._process.stdin)
        threading.Thread(target=self._talk, args=(place, heat, messages), daemon=True).start()

    def _talk(self, place: int, heat: Heat, messages: queue.SimpleQueue[tuple[int, Message]]) -> None:
        with cast(IO[bytes], self._process.stdout) as output:
            try:
                self._input.write(pickle.dumps(heat))
                self._input.flush()
                while isinstance(message := pickle.load(output), float):
                    messages.put((place, message))
            except (OSError, ValueError, EOFError, pickle.UnpicklingError):
                message = None
        messages.put((place, message))

    def ask_to_stop(self) -> None:
        with suppress(OSError):
            self._input.close()

    def wait(self) -> None:
        try:
            self._process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self.ask_to_stop()


def serve() -> None:
    """The whole life of a worker."""
    output = os.fdopen(os.dup(1), "wb")
    sys.stderr = os.fdopen(os.dup(2), "w", errors="backslashreplace")
    # Agents inherit these. What several print at once, over thousands of games, would bury the results.
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    sent_at = 0.0

    def send(message: Message) -> None:
        with suppress(OSError):  # the tool has gone, so our input has closed too
            output.write(pickle.dumps(message))
            output.flush()

    def progress(share: float) -> None:
        nonlocal sent_at
        if time.monotonic() - sent_at > POLL_SECONDS:
            sent_at = time.monotonic()
            send(share)

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    with suppress(KeyboardInterrupt, EOFError, pickle.UnpicklingError, OSError), output:
        heat = pickle.load(sys.stdin.buffer)
        threading.Thread(target=_interrupt_when_input_closes, daemon=True).start()
        try:
            send(run_without_loop(play_heat(heat, progress)))
        except ToolError as error:
            send(error)
        except OSError as error:
            send(ToolError(f"Agents can't be run on this machine: {error}"))
        signal.signal(signal.SIGINT, signal.SIG_IGN)


def _interrupt_when_input_closes() -> None:
    os.read(0, 1)
    if sys.platform == "win32":
        _thread.interrupt_main()
    else:  # a real signal also ends a wait for an agent that hangs
        signal.pthread_kill(cast(int, threading.main_thread().ident), signal.SIGINT)
