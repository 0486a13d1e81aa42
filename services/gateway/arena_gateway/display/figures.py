"""The charts of runs and of the leaderboard. static/results.css gives them their look."""

from collections.abc import Mapping, Sequence

from markupsafe import Markup

from arena_client.limits import CHECKPOINT_PERCENTS, GAMES_PER_CHECKPOINT, games_before
from arena_client.report import charts
from arena_gateway.models.rounds import Trial

SHADES = 5
# Checkpoints are evenly spaced, since most learning comes early.
_PLACES = [number / (len(CHECKPOINT_PERCENTS) - 1) for number in range(len(CHECKPOINT_PERCENTS))]


def learning_curves(label: str, curves: Mapping[str, Sequence[float]], budget: int) -> Markup:
    """`curves` are win rates by name. One that a fault cut short stops early."""
    series = [charts.Series(name, list(zip(_PLACES, rates, strict=False))) for name, rates in curves.items()]
    ticks = [f"{games_before(percent, budget):,}" for percent in CHECKPOINT_PERCENTS]
    return Markup(charts.curves(label, series, list(zip(_PLACES, ticks, strict=True))))


def rates_reached(trial: Trial) -> list[float]:
    return [checkpoint.wins / GAMES_PER_CHECKPOINT for checkpoint in trial.curve]


def sparkline(rates: Sequence[float]) -> Markup:
    """Always from 0 to 100%, so that rows compare."""
    label = "Win rates: " + ", ".join(f"{rate:.0%}" for rate in rates)
    line = " ".join(f"{100 * x:.0f},{100 * (1 - y):.1f}" for x, y in zip(_PLACES, rates, strict=True))
    return Markup(
        f'<svg class="spark series series-0" viewBox="0 0 100 100" preserveAspectRatio="none" role="img" '
        f'aria-label="{label}"><title>{label}</title><polygon points="0,100 {line} 100,100"/>'
        f'<polyline points="{line}"/></svg>'
    )


def shade(rate: float) -> str:
    """The class of a cell that is darker the nearer the rate is to 1."""
    return f"shade shade-{round(SHADES * rate)}"


def lean(share: float) -> str:
    """The class of a cell that has one colour above a half, and another below."""
    return f"{shade(abs(2 * share - 1))} {'good' if share >= 0.5 else 'bad'}"
