"""Decides an agent's fault from what the referee saw and how the agent's process ended."""

from __future__ import annotations

from typing import Literal, get_args

from arena_client.limits import Limits

FaultKind = Literal[
    "load_error", "crash", "call_timeout", "clock_exhausted", "out_of_memory", "protocol_error"
]
FAULT_KINDS = get_args(FaultKind)

# After the wire closes, a process that is exiting gets this long to finish doing so.
EXIT_GRACE_SECONDS = 3.0


class Breakdown(Exception):
    """What the referee saw: "closed", "timeout", "clock", "garbage", "load_failed" or "raised"."""

    def __init__(self, kind: str, detail: str = "") -> None:
        super().__init__(kind, detail)
        self.kind = kind
        self.detail = detail


class Fault(Exception):
    """The end of an agent's trial. `detail` may quote the agent, so a scored round never shows it."""

    def __init__(self, kind: FaultKind, detail: str) -> None:
        super().__init__(kind, detail)
        self.kind = kind
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.kind}: {self.detail}"

    def of_the_opponent(self) -> Fault:
        return Fault(self.kind, f"in the opponent, not your agent. {self.detail}")


def judge(breakdown: Breakdown, exit_code: int | None, limits: Limits) -> Fault:
    """`exit_code` is None where the process was still running."""
    if breakdown.kind == "load_failed":
        return Fault("load_error", one_line(breakdown.detail))
    if breakdown.kind == "raised":
        return Fault("crash", one_line(breakdown.detail))
    if breakdown.kind == "garbage":
        return Fault(
            "protocol_error",
            "The agent wrote on the referee's wire; leave open files that it did not open alone.",
        )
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
