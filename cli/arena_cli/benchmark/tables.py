"""A benchmark's summary in words and tables, for the terminal and as Markdown."""

import re
from collections import defaultdict
from dataclasses import astuple

from arena_cli.output import print_table
from arena_client.boards.draw import K_SPREAD_HUNDREDTHS, TURN_LIMITS
from arena_client.boards.rule_words import counted
from arena_client.limits import Limits
from arena_client.play.faults import one_line
from arena_grading.benchmark.summary import LimitShares, Row, Summary
from arena_grading.scoring.intervals import wilson

COLUMNS = ["Condition", ">Games", ">Win %", ">Draw %", ">Loss %"]
MAX_NAMED = 5

# The limits that can cause each fault.
FAULT_LIMITS = {
    "clock_exhausted": ["trial_seconds"],
    "call_timeout": ["call_hard_seconds", "start_seconds"],
    "out_of_memory": ["memory_mib"],
}


def print_tables(summary: Summary) -> None:
    print(_setting(summary))
    for opponent in summary.plan.opponents:
        print(f"\nAgainst {opponent}")
        print_table(COLUMNS, _rows(summary, opponent))
    print("", *_notes(summary), sep="\n", flush=True)


def markdown(summary: Summary) -> str:
    def line(cells: list[str]) -> str:
        return f"| {' | '.join(map(_escaped, cells))} |"

    head = [line([title.lstrip(">") for title in COLUMNS]), "|---|" + "--:|" * (len(COLUMNS) - 1)]
    parts = [f"# Benchmark of {_escaped(summary.agent)}", _escaped(_setting(summary))]
    parts += [f"> **{_escaped(warning)}**" for warning in warnings(summary)]
    for opponent in summary.plan.opponents:
        parts += [f"## Against {opponent}", "\n".join([*head, *map(line, _rows(summary, opponent))])]
    return "\n\n".join([*parts, *_notes(summary)])


def warnings(summary: Summary) -> list[str]:
    """Whatever cost the agent games, other than its play."""
    results = summary.results.values()
    faulted = defaultdict(list)
    for heat in summary.plan.environments:
        if kind := summary.results[heat].fault:
            faulted[kind].append(heat)
    said = [_fault_warning(kind, found, summary) for kind, found in sorted(faulted.items())]
    if late := sum(result.lost_on_time for result in results):
        said.append(
            f"LOST ON TIME: {counted(late, 'final game')}. {_how_to_raise(summary, 'pairing_seconds')}"
        )
    if illegal := sum(sum(result.illegal.values()) for result in results):
        said.append(f"ILLEGAL MOVES: {illegal:,}. Each loses the turn, and makes a win in that game a draw.")
        if slow := sum(result.illegal["too_slow"] for result in results):
            said[-1] += f" {slow:,} came too late. {_how_to_raise(summary, 'act_soft_seconds')}"
    return said


def _fault_warning(kind: str, found: list[int], summary: Summary) -> str:
    names = ", ".join(summary.plan.environments[heat].id for heat in found[:MAX_NAMED])
    detail = summary.results[found[0]].fault_detail or ""
    said = (
        f"FAULT: {kind} in {len(found)} of {counted(len(summary.results), 'environment')} "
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


def _rows(summary: Summary, opponent: str) -> list[list[str]]:
    def rate(count: int, games: int) -> str:
        low, high = wilson(count, games)
        return f"{100 * (count / games):.1f} ({100 * low:.1f}-{100 * high:.1f})"

    def cells(row: Row) -> list[str]:
        tally, name = row.final(opponent), one_line(row.condition) + (" (!)" if row.faults else "")
        return [name, str(tally.games), *(rate(count, tally.games) for count in tally)]

    return [cells(row) for row in summary.rows()]


def _setting(summary: Summary) -> str:
    plan = summary.plan
    limits, defaults = plan.limits.as_dict(), Limits().as_dict()
    changed = ", ".join(
        f"{name}={value:.10g}"
        for name, value in limits.items()
        if name != "budget" and value != defaults[name]
    )
    played = counted(len(plan.environments), "fresh environment" if plan.fresh else "environment")
    return (
        f"{played}, "
        f"each with {counted(plan.limits.budget, 'game')} of self-play, then {plan.games:,} against each "
        f"opponent. Seed {plan.seed}, agent {plan.agent_sha256[:16]}, "
        f"arena {plan.release}, {changed or 'default limits'}."
    )


def _notes(summary: Summary) -> list[str]:
    rows = summary.rows()
    notes = ["In brackets: Wilson's 95% interval over the games. The narrow bands are K = 0.6 and 0.4."]
    if summary.plan.fresh:
        notes.append(
            f"A fresh environment's K is within {K_SPREAD_HUNDREDTHS / 100} of its condition's, "
            f"and its turn limit is {TURN_LIMITS[0]} to {TURN_LIMITS[1]}."
        )
    if any(row.faults for row in rows):
        notes.append("(!) includes games that count as lost because of a fault.")
    if (sae := rows[-1].sae) is not None:
        notes.append(f"SAE over all conditions, from the learning curves against random: {sae:.3f}.")
    used = [astuple(summary.shares(heat, Limits())) for heat in summary.results]
    most = LimitShares(*map(max, zip(*used, strict=True)))
    notes.append(
        f"Of the arena's default limits it used at most {most.pace:.0%} of the pace, "
        f"{most.trial_clock:.0%} of the trial clock, {most.game_clock:.0%} of a game's clock "
        f"and {most.memory:.0%} of the memory."
    )
    return notes


def _escaped(text: str) -> str:
    return re.sub(r"[\\|*`\[]|<(?=\D)|(?<!\w)_", r"\\\g<0>", one_line(text))
