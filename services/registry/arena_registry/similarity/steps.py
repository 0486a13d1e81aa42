"""Runs the steps of child.py, each in a process of its own, because hostile source can cost a great deal."""

import asyncio
import contextlib
import json
import os
import sys
from collections.abc import AsyncIterable
from dataclasses import dataclass
from typing import Any

from arena_client.limits import MIB
from arena_common.logs import log
from arena_common.priority import lower_priority
from arena_grading.uploads.screening import NICENESS, OVER_THE_CAP

COMMAND = (sys.executable, "-P", "-m", "arena_registry.similarity.child")
WALL_SECONDS_PER_CPU_SECOND = 15  # it gets about a tenth of a core shared with an agent
MAX_OUTPUT_LINE_BYTES = 32 * MIB


@dataclass(frozen=True)
class Step:
    name: str
    cpu_seconds: int
    memory_mib: int


TOKENISE = Step("tokenise", cpu_seconds=120, memory_mib=1024)
COMPARE = Step("compare", cpu_seconds=900, memory_mib=2048)
SHOW = Step("show", cpu_seconds=60, memory_mib=1024)


class StepFailed(Exception):
    """The message is a clause that callers embed in a sentence. A `too_costly` step would fail again."""

    def __init__(self, message: str, *, too_costly: bool = False) -> None:
        super().__init__(message)
        self.too_costly = too_costly


async def run_step(step: Step, inputs: AsyncIterable[tuple[object, bytes]]) -> list[dict[str, Any]]:
    """The inputs are labelled, and only one is held here at a time. Raises StepFailed."""
    try:
        child = await asyncio.create_subprocess_exec(
            *(*COMMAND, step.name, str(step.cpu_seconds), str(step.memory_mib * MIB)),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            limit=MAX_OUTPUT_LINE_BYTES,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # each thread would count against the memory
            start_new_session=True,
        )
    except OSError as error:
        raise StepFailed(f"its process could not start ({error.strerror})") from error
    try:
        lower_priority(child.pid, NICENESS)
        async with asyncio.timeout(step.cpu_seconds * WALL_SECONDS_PER_CPU_SECOND):
            outputs = await _exchange(child, inputs)
            _, errors = await child.communicate()
    except BaseException as error:
        with contextlib.suppress(ProcessLookupError):
            child.kill()
        await child.communicate()  # a bare wait() would hang on output that nobody reads
        if isinstance(error, TimeoutError):
            raise StepFailed("the machine was too busy") from error
        raise
    if child.returncode == 0:
        return outputs
    stderr = errors[-2000:].decode(errors="replace")
    log.warning("comparison_step_failed", step=step.name, status=child.returncode, stderr=stderr)
    if child.returncode in OVER_THE_CAP:
        raise StepFailed(
            f"it takes over {step.cpu_seconds} seconds or {step.memory_mib} MiB of memory", too_costly=True
        )
    raise StepFailed(f"its process ended with status {child.returncode}; the registry's log has the cause")


async def _exchange(
    child: asyncio.subprocess.Process, inputs: AsyncIterable[tuple[object, bytes]]
) -> list[dict[str, Any]]:
    """The child reads all of its input before it writes."""
    assert child.stdin is not None
    assert child.stdout is not None
    async for label, data in inputs:
        if child.stdin.is_closing():  # uvloop raises on a write to a child that has exited
            break
        try:
            child.stdin.write(f"{label} {len(data)}\n".encode() + data)
            await child.stdin.drain()
        except ConnectionError:  # its exit status says why
            break
    child.stdin.close()
    return [json.loads(line) async for line in child.stdout if line.endswith(b"\n")]
