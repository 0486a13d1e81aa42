"""A benchmark's summary in words and tables, for the terminal and as Markdown."""

import re
from collections.abc import Callable, Iterator
from dataclasses import astuple
from functools import partial
from typing import NamedTuple

from arena_cli.benchmark.troubles import warnings
from arena_cli.output import print_table
from arena_client.boards.draw import K_SPREAD_HUNDREDTHS, TURN_LIMITS
from arena_client.boards.open_set import VERSION
from arena_client.boards.rule_words import counted
from arena_client.limits import Limits
from arena_client.play.faults import one_line
from arena_grading.benchmark.references import SEARCHER
from arena_grading.benchmark.summary import Estimate, LimitShares, Row, Standing, Summary
from arena_grading.scoring.intervals import wilson


class Table(NamedTuple):
    """A column whose title starts with > is aligned to the right."""

    title: str
    columns: list[str]
    rows: list[list[str]]


def print_tables(summary: Summary) -> None:
    print(_setting(summary))
    for title, columns, rows in _tables(summary):
        print(f"\n{title}")
        print_table(columns, rows)
    print("", *_notes(summary), sep="\n", flush=True)


def markdown(summary: Summary) -> str:
    def line(cells: list[str]) -> str:
        return f"| {' | '.join(map(_escaped, cells))} |"

    parts = [f"# Benchmark of {_escaped(summary.agent)}", _escaped(_setting(summary))]
    parts += [f"> **{_escaped(warning)}**" for warning in warnings(summary)]
    for title, columns, rows in _tables(summary):
        head = [line([each.lstrip(">") for each in columns]), "|---|" + "--:|" * (len(columns) - 1)]
        parts += [f"## {title}", "\n".join([*head, *map(line, rows)])]
    return "\n\n".join([*parts, *_notes(summary)])


def _tables(summary: Summary) -> Iterator[Table]:
    if _shows_learning(summary):
        yield _learning(summary)
    for opponent in summary.plan.opponents:
        yield _final(summary, opponent)
    if len(summary.plan.seeds) > 1:
        yield _seeds(summary)


def _shows_learning(summary: Summary) -> bool:
    """The paper's own curve is left to the figure and the SAE."""
    plan = summary.plan
    is_unusual = not plan.has_sae or len(plan.checkpoint_opponents) > 1
    return plan.is_open or plan.tell or (is_unusual and len(plan.checkpoints) > 1)


def _percent(estimate: Estimate) -> str:
    return f"{100 * estimate.mean:.1f} ({100 * estimate.low:.1f}-{100 * estimate.high:.1f})"


def _marked(name: str, row: Row) -> str:
    return f"{name} (!)" if row.faults else name


def _learning(summary: Summary) -> Table:
    plan, everything = summary.plan, summary.rows()[-1]

    def cells(standing: Callable[[str], Standing]) -> Iterator[str]:
        for tally, win_rate in map(standing, plan.checkpoint_opponents):
            yield from (_percent(win_rate), f"{100 * tally.losses / tally.games:.1f}")

    columns = ["After games"]
    for opponent in plan.checkpoint_opponents:
        columns += [f">Win % v {opponent}", ">Loss %"]
    rows = [
        [_marked(f"{n:,}", everything), *cells(partial(everything.at, place))]
        for place, n in enumerate(plan.checkpoints)
    ]
    told = summary.told
    references = [[_marked("Told the objective", told), *cells(partial(told.at, 0))]] if plan.tell else []
    if plan.is_open:
        columns.append(">Observer's certainty %")
        rows = [[*row, _percent(everything.certainty(place))] for place, row in enumerate(rows)]
        references.append([f"{SEARCHER}, told", *cells(everything.searcher)])
        references = [[*row, ""] for row in references]
    return Table("Learning", columns, rows + references)


def _final(summary: Summary, opponent: str) -> Table:
    def cells(row: Row) -> list[str]:
        tally, name = row.final(opponent).tally, _marked(one_line(row.condition), row)
        rates = (Estimate(count / tally.games, *wilson(count, tally.games)) for count in tally)
        return [name, str(tally.games), *map(_percent, rates)]

    columns = ["Region" if summary.plan.is_open else "Condition", ">Games", ">Win %", ">Draw %", ">Loss %"]
    return Table(f"Against {opponent}", columns, [cells(row) for row in summary.rows()])


def _seeds(summary: Summary) -> Table:
    opponents = summary.plan.opponents
    rows = [
        [str(seed), *(f"{100 * summary.of_seed(seed).final(each).win_rate.mean:.1f}" for each in opponents)]
        for seed in summary.plan.seeds
    ]
    rows.append(["Mean", *(_percent(summary.over_seeds(each)) for each in opponents)])
    return Table("Final games, by seed", ["Seed", *(f">Win % v {each}" for each in opponents)], rows)


def _setting(summary: Summary) -> str:
    plan = summary.plan
    limits, defaults = plan.limits.as_dict(), Limits().as_dict()
    changed = ", ".join(
        f"{name}={value:.10g}"
        for name, value in limits.items()
        if name != "budget" and value != defaults[name]
    )
    played = counted(len(plan.environments), "fresh environment" if plan.fresh else "environment")
    played += f" of the suite {VERSION}" if plan.is_open else ""
    seeds = f"Seed{'s' if len(plan.seeds) > 1 else ''} {', '.join(map(str, plan.seeds))}"
    return (
        f"{played}, "
        f"each with {counted(plan.checkpoints[-1], 'game')} of self-play, then {plan.games:,} against each "
        f"opponent. {seeds}, agent {plan.agent_sha256[:16]}, "
        f"arena {plan.release}, {changed or 'default limits'}."
    )


def _notes(summary: Summary) -> list[str]:
    rows = summary.rows()
    narrow = "" if summary.plan.is_open else " The narrow bands are K = 0.6 and 0.4."
    notes = [f"In brackets: Wilson's 95% interval over the games.{narrow}"]
    if _shows_learning(summary):
        notes.append("Under Learning it is Student's, over the environments.")
    if len(summary.plan.seeds) > 1:
        notes.append("Beside the mean of the seeds it is Student's, over the seeds.")
    if summary.plan.fresh and not summary.plan.is_open:
        notes.append(
            f"A fresh environment's K is within {K_SPREAD_HUNDREDTHS / 100} of its condition's, "
            f"and its turn limit is {TURN_LIMITS[0]} to {TURN_LIMITS[1]}."
        )
    if any(row.faults for row in (*rows, summary.told)):
        notes.append("(!) includes games that count as lost because of a fault.")
    if (sae := rows[-1].sae) is not None:
        notes.append(f"SAE over all conditions, from the learning curves against random: {sae:.3f}.")
    used = [astuple(summary.shares(job, Limits())) for job in rows[-1].results]
    most = LimitShares(*map(max, zip(*used, strict=True)))
    notes.append(
        f"Of the arena's default limits it used at most {most.pace:.0%} of the pace, "
        f"{most.trial_clock:.0%} of the trial clock, {most.game_clock:.0%} of a game's clock "
        f"and {most.memory:.0%} of the memory."
    )
    return notes


def _escaped(text: str) -> str:
    return re.sub(r"[\\|*`\[]|<(?=\D)|(?<!\w)_", r"\\\g<0>", one_line(text))
