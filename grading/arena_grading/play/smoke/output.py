"""What a student is shown of their agent's output in a failed smoke test, whose boards are public.

Never use it for a round: nothing that an agent wrote there may reach a student.
"""

import re

from arena_client.play.faults import one_line
from arena_proto.v1.sandboxd_pb2 import Stderr

MAX_LINES, MAX_LINE_CHARACTERS, MAX_BYTES = 40, 300, 4096  # for each of the two texts
LEFT_OUT = "[...]"

TRACEBACK = "Traceback (most recent call last):"
CHAINED = (
    "During handling of the above exception, another exception occurred:",
    "The above exception was the direct cause of the following exception:",
)
UPLOAD_FOLDER = re.compile(r'^  File "[^"]*?/code/')  # where sandboxd unpacks it


def traceback_and_output(stderr: Stderr, problem: str) -> tuple[str, str]:
    """The traceback of the exception in `problem`, and the end of everything else, as printable lines."""
    gap = f"\n{LEFT_OUT}\n".encode() if stderr.dropped_bytes else b""
    text = (stderr.head + gap + stderr.tail).decode(errors="replace")
    # The agent's last output may not end with a newline.
    text = re.sub(rf"(?<=[^\n])(?<!Group ){re.escape(TRACEBACK)}", f"\n{TRACEBACK}", text)
    lines = [UPLOAD_FOLDER.sub('  File "', line) for line in text.splitlines()]
    # An agent may also print the tracebacks of exceptions that it caught.
    start, end = next(
        (span for span in reversed(_tracebacks(lines)) if _is_quoted(lines[span[1] - 1], problem)), (0, 0)
    )
    return _end_of(lines[start:end]), _end_of(lines[:start] + lines[end:])


def _tracebacks(lines: list[str]) -> list[tuple[int, int]]:
    """The line span of each traceback, ending with its exception. Chained tracebacks count as one."""
    spans: list[tuple[int, int]] = []
    start = None
    for number, line in enumerate(lines):
        if line == TRACEBACK:
            chained = spans and number >= 2 and lines[number - 2] in CHAINED
            start = spans.pop()[0] if chained else number
        elif start is not None and not line.startswith(" "):
            spans.append((start, number + 1))
            start = None
    return spans


def _is_quoted(exception: str, problem: str) -> bool:
    """Matches a prefix, since `problem` may truncate the exception's message or drop its full stop."""
    start = one_line(exception[:100]).strip().rstrip(".")
    return bool(start) and start in problem


def _end_of(lines: list[str]) -> str:
    kept = [_shortened(one_line(line.expandtabs(4))).rstrip() for line in lines[-MAX_LINES:]]
    while len("\n".join([LEFT_OUT, *kept]).encode()) > MAX_BYTES:
        del kept[0]
    return "\n".join([LEFT_OUT, *kept] if len(kept) < len(lines) else kept).strip("\n")


def _shortened(line: str) -> str:
    """Keeps both ends, since output with no newlines is one long line."""
    half = MAX_LINE_CHARACTERS // 2
    return line if len(line) <= MAX_LINE_CHARACTERS else f"{line[:half]}{LEFT_OUT}{line[-half:]}"
