"""Decides an agent's fault from what the referee saw and how the agent's process ended."""

from __future__ import annotations

import re
from typing import Literal, get_args

from arena_client.limits import Limits

FaultKind = Literal[
    "load_error", "crash", "call_timeout", "clock_exhausted", "out_of_memory", "protocol_error"
]
FAULT_KINDS = get_args(FaultKind)

# After the wire closes, a process that is exiting gets this long to finish doing so.
EXIT_GRACE_SECONDS = 3.0

# By exit status, which is 128 more than a signal's number. The large ones are from Windows.
SEGMENTATION_FAULT = (
    "a segmentation fault",
    "The likely cause is recursion that overflowed the stack, which sys.setrecursionlimit doesn't enlarge; "
    "recurse less deeply, or use a loop. Otherwise look at any use of ctypes.",
)
NATIVE_CODE = "Look for very deep recursion, and at any use of os.abort or ctypes."
SIGNALS = {
    132: ("an illegal instruction", NATIVE_CODE),
    134: ("an abort", NATIVE_CODE),
    135: ("a bus error", "Look at any use of mmap or ctypes."),
    136: ("an arithmetic fault", NATIVE_CODE),
    137: ("a kill signal", "Either the agent sent it, or the machine ran out of memory."),
    139: SEGMENTATION_FAULT,
    142: ("an alarm signal", "Set a handler before signal.alarm, or watch time.perf_counter() instead."),
    143: ("a termination signal", "The agent must not send signals to its own process."),
    0xC0000005: SEGMENTATION_FAULT,
    0xC00000FD: SEGMENTATION_FAULT,
}
# What Python's faulthandler writes, innermost call first. Every launcher unpacks into such a folder.
CRASH_HEADING = "Current thread 0x"
MAX_STACK_LINES = 200  # it lists 100 calls, but the agent can write there too
OWN_FRAME = re.compile(
    r'File ".*?[/\\](?:sandbox|view)[/\\]code[/\\](?!arena_client)(.{1,200})", line (\d{1,9}) in '
)


class Breakdown(Exception):
    """What the referee saw: "closed", "timeout", "clock", "garbage", "load_failed" or "raised"."""

    def __init__(self, kind: str, detail: str = "") -> None:
        super().__init__(kind, detail)
        self.kind = kind
        self.detail = detail


class Fault(Exception):
    """The end of an agent's trial. `detail` may quote the agent, so a scored round never shows it."""

    def __init__(self, kind: FaultKind, detail: str) -> None:
        super().__init__(f"{kind}: {detail}")
        self.kind = kind
        self.detail = detail

    def of_the_opponent(self) -> Fault:
        return Fault(self.kind, f"in the opponent, not your agent. {self.detail}")


def judge(breakdown: Breakdown, exit_code: int | None, limits: Limits, output: bytes = b"") -> Fault:
    """`exit_code` is None where the process was still running. `output` is the end of its stderr."""
    if breakdown.kind == "load_failed":
        return Fault("load_error", one_line(breakdown.detail))
    if breakdown.kind == "raised":
        return Fault("crash", one_line(breakdown.detail))
    if breakdown.kind == "garbage":
        return Fault(
            "protocol_error",
            "The agent wrote on the referee's wire; leave open files that it did not open alone.",
        )
    if exit_code in SIGNALS:
        signal, advice = SIGNALS[exit_code]
        ending = f"The agent's process ended with status {exit_code}; that is {signal}."
        return Fault("crash", f"{_place_of_crash(output)}{ending} {advice}")
    if exit_code is not None:
        return Fault(
            "crash", f"The agent's process ended with status {exit_code}; it must not exit or crash."
        )
    if breakdown.kind == "closed":
        return Fault(
            "protocol_error", "The agent closed the referee's wire; close only the files that it opened."
        )
    if breakdown.kind == "clock":
        return Fault(
            "clock_exhausted", f"The agent used up the trial's {limits.trial_seconds:g} s; think less."
        )
    return Fault(
        "call_timeout",
        f"A call did not return in time. Import and prepare have {limits.start_seconds:g} s together, "
        f"and any other call has {limits.call_hard_seconds:g} s.",
    )


def _place_of_crash(output: bytes) -> str:
    _, heading, rest = output.decode("utf-8", "replace").replace("\r", "").rpartition(CRASH_HEADING)
    stack = [line.strip()[:1000] for line in rest.partition("\n\n")[0].splitlines()[:MAX_STACK_LINES]]
    places = [found.groups() for found in map(OWN_FRAME.match, stack) if found]
    if not (heading and places):
        return ""
    # A stack that was too deep to list ran out at a chance place, so name the call that recurs.
    path, number = max(places, key=places.count) if "..." in stack else places[0]
    return one_line(f"{path}, line {number}: ").replace("\\", "/")


def out_of_memory(limits: Limits) -> Fault:
    return Fault(
        "out_of_memory", f"The agent needed more than its {limits.memory_mib} MiB of memory; keep less."
    )


def too_many_processes(limits: Limits) -> Fault:
    return Fault(
        "crash", f"The agent was stopped for having more than {limits.processes} processes and threads."
    )


def one_line(text: str) -> str:
    """An agent's text as one line that is safe in a terminal and in the database."""
    return "".join(character if character.isprintable() else " " for character in text)
