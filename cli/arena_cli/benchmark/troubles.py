"""Warnings about whatever cost a benchmarked agent games, other than its play."""

from collections import defaultdict

from arena_client.boards.rule_words import counted
from arena_client.limits import MAX_STDERR_KIB
from arena_grading.benchmark.plan import Job
from arena_grading.benchmark.summary import Summary

MAX_NAMED = 5

# The limits that can cause each fault.
FAULT_LIMITS = {
    "clock_exhausted": ["trial_seconds"],
    "call_timeout": ["call_hard_seconds", "start_seconds"],
    "out_of_memory": ["memory_mib"],
}


def warnings(summary: Summary) -> list[str]:
    results = summary.results.values()
    faulted = defaultdict(list)
    for job in summary.plan.jobs:
        if kind := summary.results[job].fault:
            faulted[kind].append(job)
    said = [_fault_warning(kind, found, summary) for kind, found in sorted(faulted.items())]
    if late := sum(result.lost_on_time for result in results):
        said.append(
            f"LOST ON TIME: {counted(late, 'final game')}. {_how_to_raise(summary, 'pairing_seconds')}"
        )
    if illegal := sum(sum(result.illegal.values()) for result in results):
        said.append(f"ILLEGAL MOVES: {illegal:,}. Each loses the turn, and makes a win in that game a draw.")
        if slow := sum(result.illegal["too_slow"] for result in results):
            said[-1] += f" {slow:,} came too late. {_how_to_raise(summary, 'act_soft_seconds')}"
    if cut := sum(result.dropped_output_bytes > 0 for result in results):
        said.append(
            f"OUTPUT CUT: in {counted(cut, 'trial')} the agent printed over {MAX_STDERR_KIB:,} KiB, "
            "so only the start and the end are kept. Print less."
        )
    return said


def _fault_warning(kind: str, found: list[Job], summary: Summary) -> str:
    names = ", ".join(summary.plan.environments[job.heat].id for job in found[:MAX_NAMED])
    detail = summary.results[found[0]].fault_detail or ""
    said = (
        f"FAULT: {kind} in {len(found)} of {counted(len(summary.results), 'trial')} "
        f"({names}{', ...' if len(found) > MAX_NAMED else ''}), where every final game counts as lost. "
        f"{detail.rstrip('.')}."
    )
    if kind in FAULT_LIMITS:
        return f"{said} {_how_to_raise(summary, *FAULT_LIMITS[kind])}"
    if "ModuleNotFoundError" in detail:
        return (
            f"{said} For modules of your own, give the agent's whole folder; for other packages, run with "
            "--packages DIR --sandbox process. Either needs a new --out."
        )
    return said


def _how_to_raise(summary: Summary, *names: str) -> str:
    flags = " or ".join(f"--limit {name}={10 * summary.plan.limits.as_dict()[name]:.10g}" for name in names)
    return f"To allow more, run with a higher limit, such as {flags}, and a new --out."
