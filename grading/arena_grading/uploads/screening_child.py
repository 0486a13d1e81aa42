"""Screens one upload under limits that it puts on itself.

stdin:  a line of JSON (filename, limits, memory_bytes, cpu_seconds), then the upload.
stdout: a line {"file": ...} before each file, a line {"entry": ..., "findings": ...}, then the bundle.
"""

import contextlib
import dataclasses
import json
import resource
import sys

from arena_client.limits import Limits
from arena_client.screen.upload import screen_upload

OUT_OF_MEMORY = 3  # an exit status


def main() -> None:
    request = json.loads(sys.stdin.buffer.readline())
    limit_this_process(request["cpu_seconds"], request["memory_bytes"])
    screened = screen_upload(
        request["filename"],
        sys.stdin.buffer.read(),
        Limits(**request["limits"]),
        lambda file: _say(file=file),
    )
    code = screened.code
    _say(entry=code and code.entry, findings=[dataclasses.asdict(finding) for finding in screened.findings])
    sys.stdout.buffer.write(code.bundle if code else b"")


def limit_this_process(cpu_seconds: int, memory_bytes: int) -> None:
    _lower(resource.RLIMIT_CORE, 0, 0)
    _lower(resource.RLIMIT_CPU, cpu_seconds, cpu_seconds + 5)  # SIGXCPU comes first
    with contextlib.suppress(ValueError):  # macOS may refuse this one
        _lower(resource.RLIMIT_AS, memory_bytes, memory_bytes)


def _lower(limit: int, soft: int, hard: int) -> None:
    _, ceiling = resource.getrlimit(limit)
    if ceiling != resource.RLIM_INFINITY:
        soft, hard = min(soft, ceiling), min(hard, ceiling)
    resource.setrlimit(limit, (soft, hard))


def _say(**message: object) -> None:
    sys.stdout.buffer.write(json.dumps(message).encode() + b"\n")
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    try:
        main()
    except MemoryError:
        sys.exit(OUT_OF_MEMORY)
