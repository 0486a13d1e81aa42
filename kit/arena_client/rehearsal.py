"""The server's smoke test, played on this machine."""

from __future__ import annotations

import dataclasses
import functools
import tempfile
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

from arena_client.bundle import Code, unpack
from arena_client.console import run_without_loop
from arena_client.environment import Environment
from arena_client.hosted import LocalSeat, local_seat
from arena_client.limits import Limits
from arena_client.smoke import SmokeReport, smoke_test


@asynccontextmanager
async def staged_seat(
    code: Code, environment: Environment, limits: Limits, written: set[str] | None = None
) -> AsyncIterator[LocalSeat]:
    """A seat for a fresh copy of `code`. Files that the agent changes in it are added to `written`."""
    with _read_only_copy(code, set() if written is None else written) as folder:
        async with local_seat(folder / code.entry, environment, limits) as seat:
            yield seat


def rehearse(code: Code, limits: Limits, presets: Sequence[int]) -> SmokeReport:
    """Raises OSError where this machine, not the agent, is at fault."""
    written: set[str] = set()

    open_seat = functools.partial(staged_seat, code, limits=limits, written=written)
    report = run_without_loop(smoke_test(open_seat, limits, presets))
    if not written:
        return report
    warning = (
        f"The agent wrote {min(written)} in its own folder, which fails on the grader. "
        "Only the temporary folder can be written there, and nothing outlasts a trial."
    )
    return dataclasses.replace(report, warnings=(*report.warnings, warning))


@contextmanager
def _read_only_copy(code: Code, written: set[str]) -> Iterator[Path]:
    """Permissions don't stop root, or a new file on Windows, so what changed is added to `written`."""
    temporary = tempfile.TemporaryDirectory(prefix="arena-check-")
    try:
        folder = Path(temporary.name).resolve() / "agent"
        unpack(code.bundle, folder)
        before = _files(folder)
        for path in [*folder.rglob("*"), folder]:
            path.chmod(0o555 if path.is_dir() else 0o444)
        yield folder
        written.update(name for name, _ in _files(folder) - before)
    finally:
        with suppress(OSError):  # on Windows, a child of the agent may still have a file open
            temporary.cleanup()


def _files(folder: Path) -> set[tuple[str, int]]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {(path.relative_to(folder).as_posix(), path.stat().st_mtime_ns) for path in files}
