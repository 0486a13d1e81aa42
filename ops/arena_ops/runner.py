"""Runs a command's coroutine so that a signal cancels it and its clean-up runs."""

import os
import signal
from collections.abc import Coroutine
from typing import Any, TypeVar

from arena_common.errors import ArenaError

Result = TypeVar("Result")

# gRPC's core would print notes of its own among our one-line errors and JSON logs. We only fork to exec.
GRPC_VARIABLES = {"GRPC_VERBOSITY": "NONE", "GRPC_ENABLE_FORK_SUPPORT": "0"}

stop_signals: list[int] = []  # the signals that this process has received


def run(command: Coroutine[Any, Any, Result]) -> Result:
    import asyncio  # here, since it would be a quarter of the time of --help

    async def guarded() -> Result:
        task = asyncio.ensure_future(command)

        def stop(number: int) -> None:
            if not stop_signals:  # a second signal must not cut the clean-up short
                task.cancel()
            stop_signals.append(number)

        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                asyncio.get_running_loop().add_signal_handler(number, stop, number)
        return await task

    try:
        return asyncio.run(guarded())
    except asyncio.CancelledError:
        if stop_signals:
            raise SystemExit(128 + stop_signals[0]) from None
        raise
    except OSError as error:
        if error.filename is None:
            raise
        raise ArenaError(
            f"{error.filename}: {error.strerror}. Check the path, its permissions and the disk."
        ) from error


async def until_stopped() -> None:
    """For a command whose ordinary end is a signal."""
    import asyncio

    try:
        await asyncio.Future()
    except asyncio.CancelledError:
        task = asyncio.current_task()
        if task:
            task.uncancel()


def quiet_grpc() -> None:
    """Call before gRPC is imported."""
    os.environ.update({**GRPC_VARIABLES, **os.environ})
