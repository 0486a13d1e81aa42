"""Boards and charts as SVG. They carry classes and no styles; static/charts.css gives them their look.

A chart is laid out in percentages, so it fills any width while its text and lines keep their size.
"""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from arena_client.boards.rule_words import PIECES, counted, winning_band
from arena_client.engine import list_cells
from arena_client.environment import Environment

SERIES_STYLES = 4


class Series(NamedTuple):
    """`points` are (x, y), each from 0 to 1."""

    name: str
    points: Sequence[tuple[float, float]]


def board(environment: Environment) -> str:
    """The start position, one unit to a cell."""
    rows, cols, rules = environment.rows, environment.cols, environment.rules
    grid = "".join(f"M0 {row}h{cols}" for row in range(1, rows))
    grid += "".join(f"M{col} 0v{rows}" for col in range(1, cols))
    obstacles = "".join(f"M{col} {row}h1v1h-1z" for row, col in environment.obstacles)
    judged = "".join(f"M{cell % cols} {cell // cols}h1v1h-1z" for cell in list_cells(environment.highlighted))
    marks = f'<path class="judged" d="{judged}"/>' if judged else ""
    discs = "".join(
        f'<circle class="{color}" cx="{cell % cols + 0.5}" cy="{cell // cols + 0.5}" r="0.4"/>'
        for color, cells in (("black", rules.black_start), ("white", rules.white_start))
        for cell in list_cells(cells)
    )
    label = f"A board of {rows} rows and {cols} columns, {counted(len(environment.obstacles), 'obstacle')}"
    return (
        f'<svg class="board" viewBox="0 0 {cols} {rows}" role="img" aria-label="{label}">'
        f'<rect class="felt" width="{cols}" height="{rows}"/><path class="obstacles" d="{obstacles}"/>'
        f'{marks}<path class="grid" d="{grid}"/><g class="discs">{discs}</g></svg>'
    )


def curves(label: str, series: Sequence[Series], ticks: Sequence[tuple[float, str]]) -> str:
    """Rates against anything. `ticks` are (x, text)."""
    marks = []
    for number, (name, points) in enumerate(series):
        line = " ".join(f"{100 * x:.1f},{100 * (1 - y):.1f}" for x, y in points)
        dots = "".join(
            f'<circle cx="{x:.1%}" cy="{1 - y:.1%}" r="3.5"><title>{escape(name)}: {y:.0%}</title></circle>'
            for x, y in points
        )
        marks.append(f'<g class="series series-{number % SERIES_STYLES}">{_line(line)}{dots}</g>')
    values = "; ".join(f"{name}: {', '.join(f'{y:.0%}' for _, y in points)}" for name, points in series)
    return _chart(f"{label}. {values}", _axes(ticks) + "".join(marks))


def swatch(number: int) -> str:
    """The line that `curves` gives to series `number`, for a legend."""
    return (
        f'<svg class="swatch series series-{number % SERIES_STYLES}" aria-hidden="true">'
        '<polyline points="1,5 23,5"/></svg>'
    )


def share_chart(environment: Environment, side: str = "The agent") -> str:
    """Axes and the winning band. static/replay.js draws a game's line and moves the dot."""
    label, band = f"{side}'s share of the {PIECES[environment.share_of]}.", ""
    if environment.has_threshold:
        low, high = winning_band(environment)
        band = f'<rect class="band" y="{1 - high:.2%}" width="100%" height="{high - low:.2%}"/>'
        label += f" It wins by ending between {100 * low:g}% and {100 * high:g}%."
    game = f'<g class="series series-0">{_line("")}<circle class="now" r="5"/></g>'
    return _chart(label, band + _axes([(0, "start"), (1, "end")]) + game)


def results_bar(wins: int, draws: int, losses: int) -> str:
    total, start, parts = max(1, wins + draws + losses), 0, []
    for kind, count in (("win", wins), ("draw", draws), ("loss", losses)):
        parts.append(
            f'<rect class="{kind}" x="{start / total:.1%}" width="{count / total:.1%}" height="100%"/>'
        )
        start += count
    label = f"{wins} won, {draws} drawn, {losses} lost"
    return (
        f'<svg class="results" role="img" aria-label="{label}"><title>{label}</title>{"".join(parts)}</svg>'
    )


def _chart(label: str, content: str) -> str:
    return f'<svg class="chart" role="img" aria-label="{escape(label)}">{content}</svg>'


def _line(points: str) -> str:
    return f'<svg viewBox="0 0 100 100" preserveAspectRatio="none"><polyline points="{points}"/></svg>'


def _axes(ticks: Sequence[tuple[float, str]]) -> str:
    levels = "".join(
        f'<line x2="100%" y1="{100 - level}%" y2="{100 - level}%"/>'
        f'<text x="-9" y="{100 - level}%" dy="0.35em" text-anchor="end">{level}%</text>'
        for level in (0, 25, 50, 75, 100)
    )
    below = "".join(
        f'<text x="{x:.1%}" y="100%" dy="1.6em" text-anchor="middle">{escape(text)}</text>'
        for x, text in ticks
    )
    return f'<g class="axes">{levels}{below}</g>'
