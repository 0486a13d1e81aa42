"""The learning curves as one SVG file that needs nothing else: a panel for each row of the tables."""

import math
from html import escape

from arena_client.play.faults import one_line
from arena_client.report import charts
from arena_grading.benchmark.summary import Row, Summary

SERIES = ("Won", "Drawn", "Lost")  # in the order of a Tally
MAX_COLUMNS, MIN_WIDTH, HEADER = 4, 720, 76
PANEL_WIDTH, PANEL_HEIGHT = 270, 205
LONGEST_TITLE = 26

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
.series-1 polyline { stroke-dasharray: 7 3 }
.series-2 polyline { stroke-dasharray: 2 3 }
"""


def learning_curves(summary: Summary) -> str:
    rows = summary.rows()
    columns = min(len(rows), MAX_COLUMNS)
    width = max(columns * PANEL_WIDTH + 10, MIN_WIDTH)
    height = HEADER + math.ceil(len(rows) / columns) * PANEL_HEIGHT
    panels = "".join(
        _panel(row, number % columns * PANEL_WIDTH, HEADER + number // columns * PANEL_HEIGHT)
        for number, row in enumerate(rows)
    )
    legend = "".join(
        f'<svg x="{16 + 85 * number}" y="46" width="24" height="10">{charts.swatch(number)}</svg>'
        f'<text x="{46 + 85 * number}" y="55">{name}</text>'
        for number, name in enumerate(SERIES)
    )
    heading = f"{_text(summary.agent)} against the random mover"
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}"><title>{heading}</title><style>{STYLE}</style>'
        f'<rect width="100%" height="100%" fill="white"/><text class="heading" x="16" y="30">{heading}</text>'
        f'{legend}<text x="280" y="55">after so many games of self-play. The checkpoints are evenly spaced.'
        f"</text>{panels}</svg>"
    )


def _panel(row: Row, x: int, y: int) -> str:
    curve = row.curve()
    points = [(number / (len(curve) - 1), trained, tally) for number, (trained, tally) in enumerate(curve)]
    games = curve[0][1].games
    series = [
        charts.Series(name, [(place, tally[index] / games) for place, _, tally in points])
        for index, name in enumerate(SERIES)
    ]
    ticks = [(place, str(trained)) for place, trained, _ in points]
    faults = f", {row.faults} faulted" if row.faults else ""
    return (
        f'<text class="title" x="{x + 56}" y="{y + 14}">{_text(row.condition)}</text>'
        f'<text x="{x + 56}" y="{y + 30}">{games:,} games a point{faults}</text>'
        f'<svg x="{x + 56}" y="{y + 42}" width="{PANEL_WIDTH - 76}" height="{PANEL_HEIGHT - 77}">'
        f"{charts.curves(one_line(row.condition), series, ticks)}</svg>"
    )


def _text(name: str) -> str:
    return escape(one_line(name if len(name) <= LONGEST_TITLE else f"{name[: LONGEST_TITLE - 3]}..."))
