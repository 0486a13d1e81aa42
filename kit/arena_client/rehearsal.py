"""The server's smoke test, played on this machine."""

from __future__ import annotations

import dataclasses
import tempfile
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

from arena_client.bundle import Code, unpack
from arena_client.environment import Environment
from arena_client.hosted import local_seat
from arena_client.limits import Limits
from arena_client.smoke import SmokeReport, smoke_test
from arena_client.trial import Seat


def rehearse(code: Code, limits: Limits, presets: Sequence[int]) -> SmokeReport:
    """Raises OSError where this machine, not the agent, is at fault."""
    written: set[str] = set()

    @asynccontextmanager
    async def open_seat(environment: Environment) -> AsyncIterator[Seat]:
        with _read_only_copy(code, written) as folder:
            async with local_seat(folder / code.entry, environment, limits) as seat:
                yield seat

    # A local seat never suspends, and an event loop would hold Ctrl-C back until the end.
    try:
        smoke_test(open_seat, limits, presets).send(None)
    except StopIteration as end:
        report: SmokeReport = end.value
    else:
        raise RuntimeError("a local seat waited for an event loop")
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
