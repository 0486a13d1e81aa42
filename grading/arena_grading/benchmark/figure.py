"""The learning curves as a self-contained SVG file."""

import itertools
import math
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from arena_client.play.faults import one_line
from arena_client.report import charts
from arena_grading.benchmark.references import SEARCHER
from arena_grading.benchmark.summary import Row, Summary

RESULTS = ("Won", "Drawn", "Lost")  # in the order of a Tally
MAX_COLUMNS, MIN_WIDTH, HEADER = 4, 720, 94
PANEL_WIDTH, PANEL_HEIGHT = 270, 205
LONGEST_TITLE, MAX_TICKS = 26, 8

# Plain colours, since programs that place figures in papers know no CSS variables.
STYLE = """
svg svg { overflow: visible }
text { font: 12px sans-serif; fill: #4a544f }
.title, .heading { font-size: 14px; font-weight: bold; fill: #1c2320 }
.heading { font-size: 17px }
.axes line { stroke: #dcdfd9 }
.series polyline { fill: none; stroke: currentColor; stroke-width: 2; vector-effect: non-scaling-stroke }
.series circle { fill: currentColor; stroke: white }
.series-0 { color: #17694a }
.series-1 { color: #5585d8 }
.series-2 { color: #c4561a }
.series-3 { color: #6b4fa0 }
.series-3 polyline { stroke-dasharray: 9 3 2 3 }
.series-1 polyline { stroke-dasharray: 7 3 }
.series-2 polyline { stroke-dasharray: 2 3 }
"""


class Panel(NamedTuple):
    """`rates` has a line for each of the figure's series, with a rate at each checkpoint."""

    title: str
    note: str
    rates: Sequence[Sequence[float]]


def learning_curves(summary: Summary) -> str:
    plan, agent = summary.plan, _text(summary.agent)
    if not plan.is_open:
        panels = [_results_panel(row) for row in summary.rows()]
        return figure(f"{agent} against the random mover", RESULTS, plan.checkpoints, panels)
    names = ["Won", "Observer's certainty", f"{SEARCHER}, told", *(["Won, told"] if plan.tell else [])]
    panels = [_references_panel(summary, opponent) for opponent in plan.checkpoint_opponents]
    return figure(f"{agent} in the open suite", names, plan.checkpoints, panels)


def _results_panel(row: Row) -> Panel:
    tallies = [standing.tally for standing in row.curve()]
    games = tallies[0].games
    rates = [[count / games for count in counts] for counts in zip(*tallies, strict=True)]
    return Panel(row.condition, _note(games, row.faults), rates)


def _references_panel(summary: Summary, opponent: str) -> Panel:
    row = summary.rows()[-1]
    curve = row.curve(opponent)
    levels = [row.searcher(opponent), *([summary.told.at(0, opponent)] if summary.plan.tell else [])]
    rates = [
        [standing.win_rate.mean for standing in curve],
        [row.certainty(place).mean for place in range(len(curve))],
        *([level.win_rate.mean] * len(curve) for level in levels),
    ]
    return Panel(f"Against {opponent}", _note(curve[0].tally.games, row.faults + summary.told.faults), rates)


def _note(games: int, faults: int) -> str:
    return f"{games:,} games a point" + (f", {faults} faulted" if faults else "")


def figure(heading: str, names: Sequence[str], checkpoints: Sequence[int], panels: Sequence[Panel]) -> str:
    """`heading` is markup. There may be up to four `names`."""
    columns = min(len(panels), MAX_COLUMNS)
    width = max(columns * PANEL_WIDTH + 10, MIN_WIDTH)
    height = HEADER + math.ceil(len(panels) / columns) * PANEL_HEIGHT
    each_width = (width - 10) // columns
    drawn = "".join(
        f'<svg x="{number % columns * each_width}" y="{HEADER + number // columns * PANEL_HEIGHT}">'
        f"{_panel(panel, names, checkpoints, each_width)}</svg>"
        for number, panel in enumerate(panels)
    )
    starts = itertools.accumulate((55 + 7 * len(name) for name in names), initial=16)
    legend = "".join(
        f'<svg x="{x}" y="64" width="24" height="10">{charts.swatch(number)}</svg>'
        f'<text x="{x + 30}" y="73">{_text(name)}</text>'
        for number, (name, x) in enumerate(zip(names, starts, strict=False))
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}"><title>{heading}</title><style>{STYLE}</style>'
        f'<rect width="100%" height="100%" fill="white"/><text class="heading" x="16" y="30">{heading}</text>'
        '<text x="16" y="50">After so many games of self-play. The checkpoints are evenly spaced.</text>'
        f"{legend}{drawn}</svg>"
    )


def _panel(panel: Panel, names: Sequence[str], checkpoints: Sequence[int], width: int) -> str:
    places = [number / (len(checkpoints) - 1) for number in range(len(checkpoints))]
    series = [
        charts.Series(name, list(zip(places, rates, strict=True)))
        for name, rates in zip(names, panel.rates, strict=True)
    ]
    ticks = list(zip(places, map(str, checkpoints), strict=True))[:: math.ceil(len(places) / MAX_TICKS)]
    return (
        f'<text class="title" x="56" y="14">{_text(panel.title)}</text>'
        f'<text x="56" y="30">{panel.note}</text>'
        f'<svg x="56" y="42" width="{width - 76}" height="{PANEL_HEIGHT - 77}">'
        f"{charts.curves(one_line(panel.title), series, ticks)}</svg>"
    )


def _text(name: str) -> str:
    return escape(one_line(name if len(name) <= LONGEST_TITLE else f"{name[: LONGEST_TITLE - 3]}..."))
