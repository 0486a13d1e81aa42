"""A benchmark's summary in words and tables, for the terminal and as Markdown."""

import re
from collections import defaultdict

from arena_cli.output import print_table
from arena_client.boards.draw import K_SPREAD_HUNDREDTHS, TURN_LIMITS
from arena_client.boards.rule_words import counted
from arena_client.limits import Limits
from arena_client.play.faults import one_line
from arena_grading.benchmark.summary import Summary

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
    for opponent in summary["opponents"]:
        print(f"\nAgainst {opponent}")
        print_table(COLUMNS, _rows(summary, opponent))
    print("", *_notes(summary), sep="\n", flush=True)


def markdown(summary: Summary) -> str:
    def line(cells: list[str]) -> str:
        return f"| {' | '.join(map(_escaped, cells))} |"

    head = [line([title.lstrip(">") for title in COLUMNS]), "|---|" + "--:|" * (len(COLUMNS) - 1)]
    parts = [f"# Benchmark of {_escaped(summary['agent']['name'])}", _escaped(_setting(summary))]
    parts += [f"> **{_escaped(warning)}**" for warning in warnings(summary)]
    for opponent in summary["opponents"]:
        parts += [f"## Against {opponent}", "\n".join([*head, *map(line, _rows(summary, opponent))])]
    return "\n\n".join([*parts, *_notes(summary)])


def warnings(summary: Summary) -> list[str]:
    """Whatever cost the agent games, other than its play."""
    environments = summary["environments"]
    faulted = defaultdict(list)
    for environment in environments:
        if environment["fault"]:
            faulted[environment["fault"]].append(environment)
    said = [_fault_warning(kind, found, summary) for kind, found in sorted(faulted.items())]
    if late := sum(environment["lost_on_time"] for environment in environments):
        said.append(f"LOST ON TIME: {counted(late, 'final game')}. {_raise(summary, 'pairing_seconds')}")
    if illegal := sum(environment["illegal_moves"] for environment in environments):
        said.append(f"ILLEGAL MOVES: {illegal:,}. Each loses the turn, and makes a win in that game a draw.")
        if slow := sum(environment["illegal_by_cause"]["too_slow"] for environment in environments):
            said[-1] += f" {slow:,} came too late. {_raise(summary, 'act_soft_seconds')}"
    return said


def _fault_warning(kind: str, found: list[Summary], summary: Summary) -> str:
    names = ", ".join(environment["id"] for environment in found[:MAX_NAMED])
    detail = found[0]["fault_detail"]
    said = (
        f"FAULT: {kind} in {len(found)} of {counted(len(summary['environments']), 'environment')} "
        f"({names}{', ...' if len(found) > MAX_NAMED else ''}), where every final game counts as lost. "
        f"{detail.rstrip('.')}."
    )
    if kind in FAULT_LIMITS:
        return f"{said} {_raise(summary, *FAULT_LIMITS[kind])}"
    if "ModuleNotFoundError" in detail:
        return (
            f"{said} For modules of your own, give the agent's whole folder; for other packages, run with "
            "--packages DIR --sandbox process. Either needs a new --out."
        )
    return said


def _raise(summary: Summary, *names: str) -> str:
    flags = " or ".join(f"--limit {name}={10 * summary['limits'][name]:.10g}" for name in names)
    return f"To allow more, run with a higher limit, such as {flags}, and a new --out."


def _rows(summary: Summary, opponent: str) -> list[list[str]]:
    def rate(final: Summary, kind: str) -> str:
        low, high = final[f"{kind}_interval"]
        return f"{100 * final[f'{kind}_rate']:.1f} ({100 * low:.1f}-{100 * high:.1f})"

    return [
        [
            one_line(row["condition"]) + (" (!)" if row["faults"] else ""),
            str(row["final"][opponent]["games"]),
            *(rate(row["final"][opponent], kind) for kind in ("win", "draw", "loss")),
        ]
        for row in summary["rows"]
    ]


def _setting(summary: Summary) -> str:
    limits, defaults = summary["limits"], Limits().as_dict()
    changed = ", ".join(
        f"{name}={value:.10g}"
        for name, value in limits.items()
        if name != "budget" and value != defaults[name]
    )
    played = counted(len(summary["environments"]), "fresh environment" if summary["fresh"] else "environment")
    return (
        f"{played}, "
        f"each with {counted(limits['budget'], 'game')} of self-play, then {summary['games']:,} against each "
        f"opponent. Seed {summary['seed']}, agent {summary['agent']['sha256'][:16]}, "
        f"arena {summary['arena_version']}, {changed or 'default limits'}."
    )


def _notes(summary: Summary) -> list[str]:
    def most(limit: str) -> str:
        return f"{max(each['share_of_default_limits'][limit] for each in summary['environments']):.0%}"

    notes = ["In brackets: Wilson's 95% interval over the games. The narrow bands are K = 0.6 and 0.4."]
    if summary["fresh"]:
        notes.append(
            f"A fresh environment's K is within {K_SPREAD_HUNDREDTHS / 100} of its condition's, "
            f"and its turn limit is {TURN_LIMITS[0]} to {TURN_LIMITS[1]}."
        )
    if any(row["faults"] for row in summary["rows"]):
        notes.append("(!) includes games that count as lost because of a fault.")
    if (sae := summary["rows"][-1]["sae"]) is not None:
        notes.append(f"SAE over all conditions, from the learning curves against random: {sae:.3f}.")
    notes.append(
        f"Of the arena's default limits it used at most {most('pace')} of the pace, {most('trial_clock')} of "
        f"the trial clock, {most('game_clock')} of a game's clock and {most('memory')} of the memory."
    )
    return notes


def _escaped(text: str) -> str:
    return re.sub(r"[\\|*`\[]|<(?=\D)|(?<!\w)_", r"\\\g<0>", one_line(text))
