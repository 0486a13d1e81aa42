"""Runs the kit's screen in a process of its own, because parsing hostile source can cost a great deal."""

import asyncio
import contextlib
import io
import json
import signal
import sys

from arena_client.bundle import Code
from arena_client.findings import Finding, too_complex
from arena_client.limits import MIB, Limits
from arena_client.upload import Screened
from arena_common.priority import lower_priority
from arena_registry.submissions import screening_child

COMMAND = (sys.executable, "-P", "-m", screening_child.__name__)
NICENESS = 10  # a tenth of a core that an agent is on; any less, and an upload would wait too long
CPU_SECONDS = 60
WALL_SECONDS = 600  # reached only on a machine that is stuck, which is not the upload's fault

# The densest honest source, a list of one-digit numbers, takes about 520 bytes a byte to compile.
MEMORY_PER_SOURCE_BYTE = 800

# The parser can crash when memory runs out. SIGKILL is not here: it comes from outside.
OVER_THE_CAP = (screening_child.OUT_OF_MEMORY, -signal.SIGXCPU, -signal.SIGSEGV, -signal.SIGABRT)


class ScreenFailed(Exception):
    """The screen broke, through no fault of the upload."""


def memory_cap(limits: Limits) -> int:
    held = 128 + 2 * (limits.upload_mib + limits.unpacked_mib)
    return (held + MEMORY_PER_SOURCE_BYTE * limits.source_mib) * MIB


async def screen_apart(filename: str, data: bytes, limits: Limits) -> Screened:
    """What `screen_upload` gives, or a rejection if that costs too much. Raises ScreenFailed."""
    request = {
        "filename": filename,
        "limits": limits.as_dict(),
        "memory_bytes": memory_cap(limits),
        "cpu_seconds": CPU_SECONDS,
    }
    try:
        async with asyncio.timeout(WALL_SECONDS):
            status, output, errors = await _run(json.dumps(request).encode() + b"\n" + data)
    except OSError as error:  # TimeoutError is one
        raise ScreenFailed(f"The screen could not run: {error!r}") from error
    file, screened = _read_reply(output)
    if status == 0 and screened:
        return screened
    if status in OVER_THE_CAP and file:
        return Screened(None, (too_complex(file).finding,))
    raise ScreenFailed(f"The screen ended with status {status}: {errors[-2000:].decode(errors='replace')}")


async def _run(request: bytes) -> tuple[int, bytes, bytes]:
    pipe = asyncio.subprocess.PIPE
    child = await asyncio.create_subprocess_exec(
        *COMMAND, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
    )
    try:
        lower_priority(child.pid, NICENESS)
        output, errors = await child.communicate(request)
    except BaseException:
        with contextlib.suppress(ProcessLookupError):
            child.kill()
        await child.communicate()  # a bare wait() would hang on output that nobody reads
        raise
    return await child.wait(), output, errors


def _read_reply(output: bytes) -> tuple[str | None, Screened | None]:
    """The last file that the child started on, and its verdict if it got that far."""
    file = None
    stream = io.BytesIO(output)
    while (line := stream.readline()).endswith(b"\n"):
        message = json.loads(line)
        if "findings" in message:
            code = Code(stream.read(), message["entry"]) if message["entry"] else None
            return file, Screened(code, tuple(Finding(**fields) for fields in message["findings"]))
        file = message["file"]
    return file, None
