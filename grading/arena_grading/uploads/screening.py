"""Runs the kit's screen in a process of its own, because parsing hostile source can cost a great deal."""

import asyncio
import contextlib
import io
import json
import signal
import sys
from collections.abc import AsyncIterable, AsyncIterator
from typing import IO, NamedTuple

from arena_client.limits import MIB, Limits
from arena_client.screen.bundle import AgentCode
from arena_client.screen.findings import Finding, too_complex
from arena_client.screen.upload import Screened
from arena_common.priority import lower_priority
from arena_common.spool import PIECE_BYTES
from arena_grading.uploads import screening_child

COMMAND = (sys.executable, "-P", "-m", screening_child.__name__)
NICENESS = 10  # gets a tenth of a core shared with an agent; any less would delay uploads too long
CPU_SECONDS = 60
WALL_SECONDS = 600  # reached only on a machine that is stuck, which is not the upload's fault

# The densest legitimate source, a list of digits, takes about 520 bytes per byte to compile.
MEMORY_PER_SOURCE_BYTE = 800

# The parser can crash when memory runs out. SIGKILL is left out, since our limits don't send it.
OVER_THE_CAP = (screening_child.OUT_OF_MEMORY, -signal.SIGXCPU, -signal.SIGSEGV, -signal.SIGABRT)


class ScreenFailed(Exception):
    """The screen broke, through no fault of the upload."""


class Verdict(NamedTuple):
    """`entry` is None exactly when a finding is a rejection."""

    entry: str | None
    findings: tuple[Finding, ...]


def memory_cap(limits: Limits) -> int:
    held = 128 + 2 * (limits.upload_mib + limits.unpacked_mib)
    return (held + MEMORY_PER_SOURCE_BYTE * limits.source_mib) * MIB


async def screen_apart(filename: str, data: bytes, limits: Limits) -> Screened:
    """`screen_streamed`, for an upload that is in memory."""

    async def upload() -> AsyncIterator[bytes]:
        yield data

    spool = io.BytesIO()
    entry, findings = await screen_streamed(filename, upload(), limits, spool)
    return Screened(AgentCode(spool.read(), entry) if entry else None, findings)


async def screen_streamed(
    filename: str, upload: AsyncIterable[bytes], limits: Limits, spool: IO[bytes]
) -> Verdict:
    """The verdict of `screen_upload`, or a rejection if it exceeds its limits. Raises ScreenFailed.

    If the upload is accepted, `spool` is left positioned at the start of its bundle.
    """
    request = {
        "filename": filename,
        "limits": limits.as_dict(),
        "memory_bytes": memory_cap(limits),
        "cpu_seconds": CPU_SECONDS,
    }
    status, errors = await _run(json.dumps(request).encode() + b"\n", upload, spool)
    spool.seek(0)
    file, verdict = _read_reply(spool)
    if status == 0 and verdict:
        return verdict
    if status in OVER_THE_CAP and file:
        return Verdict(None, (too_complex(file).finding,))
    raise ScreenFailed(f"The screen ended with status {status}: {errors[-2000:].decode(errors='replace')}")


async def _run(request: bytes, upload: AsyncIterable[bytes], output: IO[bytes]) -> tuple[int, bytes]:
    """Errors in reading the upload or writing the output are outages, and propagate unchanged."""
    pipe = asyncio.subprocess.PIPE
    try:
        child = await asyncio.create_subprocess_exec(
            *COMMAND, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        )
    except OSError as error:
        raise ScreenFailed(f"The screen could not run: {error!r}") from error
    assert child.stdin
    assert child.stdout
    assert child.stderr
    errors = asyncio.create_task(child.stderr.read())
    try:
        lower_priority(child.pid, NICENESS)
        async with asyncio.timeout(WALL_SECONDS):
            await _feed(child.stdin, request, upload)  # the child writes only after reading it all
            while piece := await child.stdout.read(PIECE_BYTES):
                output.write(piece)
            return await child.wait(), await errors
    except TimeoutError as error:
        raise ScreenFailed(f"The screen had not ended after {WALL_SECONDS} s.") from error
    finally:
        if child.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                child.kill()
            child.stdin.close()
            await child.stdout.read()  # a bare wait() would hang on output that nobody reads
            await child.wait()


async def _feed(stdin: asyncio.StreamWriter, request: bytes, upload: AsyncIterable[bytes]) -> None:
    if not stdin.is_closing():  # uvloop raises on a write to a child that has exited
        stdin.write(request)
    async for piece in upload:
        if stdin.is_closing():
            break
        stdin.write(piece)
        try:
            await stdin.drain()
        except ConnectionError:  # the child has ended, and its status says why
            break
    stdin.close()


def _read_reply(output: IO[bytes]) -> tuple[str | None, Verdict | None]:
    """The last file that the child started on, and its verdict if it got that far."""
    file = None
    while (line := output.readline()).endswith(b"\n"):
        message = json.loads(line)
        if "findings" in message:
            return file, Verdict(message["entry"], tuple(Finding(**fields) for fields in message["findings"]))
        file = message["file"]
    return file, None
