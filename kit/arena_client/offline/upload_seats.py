"""Unpacks an upload into a temporary folder and runs it there, as the server would."""

from __future__ import annotations

import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from arena_client.console import run_without_loop
from arena_client.environment import Environment
from arena_client.limits import MIB, Limits
from arena_client.offline.clock import Load
from arena_client.offline.process_seat import LocalSeat, local_seat, numpy_folder
from arena_client.play.agent_host import UPLOAD_FOLDER
from arena_client.play.smoke import SmokeReport, smoke_test
from arena_client.screen.bundle import AgentCode, unpack

GET_NUMPY = "Install it with `python -m pip install numpy`."


@asynccontextmanager
async def upload_seat(
    code: AgentCode, environment: Environment, limits: Limits, load: Load | None = None
) -> AsyncIterator[LocalSeat]:
    """A seat for a fresh copy of `code`."""
    temporary = tempfile.TemporaryDirectory(prefix="arena-check-")
    try:
        folder = Path(temporary.name).resolve() / "sandbox" / UPLOAD_FOLDER
        unpack(code.bundle, folder)
        for path in (folder, *folder.rglob("*")):  # for native code, which grader_files.py can't see
            path.chmod(0o555 if path.is_dir() else 0o444)
        async with local_seat(folder / code.entry, environment, limits, folder, load) as seat:
            yield seat
    finally:
        with suppress(OSError):  # on Windows, a child of the agent may still have a file open
            temporary.cleanup()


def local_smoke_test(
    code: AgentCode, limits: Limits, presets: Sequence[int], load: Load | None = None
) -> SmokeReport:
    """The smoke test. Raises OSError where this machine, not the agent, is at fault."""
    return run_without_loop(smoke_test(lambda where: upload_seat(code, where, limits, load), limits, presets))


def show_peak_memory(load: Load, limits: Limits) -> None:
    if load.peak_memory:
        print(f"Peak memory: {load.peak_memory / MIB:,.0f} MiB of the {limits.memory_mib:,} MiB allowed.")
    else:
        print(f"Not judged here: memory, of which the grader allows {limits.memory_mib:,} MiB.")


def with_numpy_hint(problem: str) -> str:
    """The grader always has numpy, so where this machine lacks it, say how to install it."""
    start, missing, _ = problem.partition("No module named 'numpy'")
    if missing and not numpy_folder():
        return f"{start}{missing}. The grader has numpy, but this Python doesn't. {GET_NUMPY}"
    return problem
