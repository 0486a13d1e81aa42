"""What `arena_client.local` prints. Rows appear as they are finished, so their widths are fixed."""

from __future__ import annotations

import sys
import time
from collections.abc import Sequence

from arena_client.boards.presets import LAYOUTS
from arena_client.boards.rule_words import baseline, winning_band
from arena_client.environment import Environment
from arena_client.limits import CHECKPOINT_PERCENTS, Limits, games_before
from arena_client.play.faults import Fault
from arena_client.play.games import Usage
from arena_client.play.smoke import illegal_problem
from arena_client.play.trial import mean
from arena_client.results import LocalResult, Match, ScoredTrial

SECONDS_BETWEEN_UPDATES = 0.1
_LAYOUT_NAMES = {board: name for name, board in LAYOUTS.items()}


def _place(environment: Environment, *, blind: bool) -> str:
    k = f"{environment.k:g}" if environment.has_threshold else "rule"
    if environment.has_threshold and environment.k_from != 0.5:
        k = "-".join(f"{100 * end:.0f}" for end in winning_band(environment)) + "%"
    k, turns = ("?", "?") if blind else (k, str(environment.turn_limit or "-"))
    return f"{environment.id:<11} {f'{environment.rows}x{environment.cols}':>5} {k:>7} {turns:>5}"


_PLACE = f"{'Environment':<11} {'Board':>5} {'K':>7} {'Turns':>5}"


def print_environments(environments: Sequence[Environment]) -> None:
    print(f"{_PLACE}  Layout and other rules")
    for environment in environments:
        notes = [
            _LAYOUT_NAMES.get(environment.board, f"obstacles: {len(environment.obstacles)}"),
            "capture_through_obstacles" if environment.capture_through_obstacles else "",
            environment.turn_rule if environment.turn_rule != "default" else "",
            f"share of {environment.share_of}" if environment.share_of != "discs" else "",
        ]
        print(f"{_place(environment, blind=False)}  {', '.join(filter(None, notes))}")


def print_match_heading() -> None:
    print(
        f"{_PLACE}  {'Opponent':<15} {'Won':>4} {'Drawn':>5} {'Lost':>4} "
        f"{'Won late':>8} {'Discs':>5} {'Illegal':>7}"
    )


def print_match(match: Match, *, blind: bool) -> None:
    """Its late wins are those of the last quarter of the games, when the agent has had time to learn."""
    games = match.games
    whole = LocalResult.of(games)
    late = LocalResult.of(games[len(games) * 3 // 8 * 2 :])  # from an even game, so that the colours line up
    lost = max(0.0, 1 - whole.win_rate - whole.draw_rate) if games else 0
    print(
        f"{_place(match.environment, blind=blind)}  {match.opponent:<15} "
        f"{whole.win_rate:>4.0%} {whole.draw_rate:>5.0%} "
        f"{lost:>4.0%} {late.win_rate:>8.0%} {whole.mean_disc_ratio:>5.0%} {match.usage.illegal_moves:>7}",
        flush=True,
    )
    _print_trouble(match.usage, match.fault, f"Stopped after {len(games)} games by")


def print_trial_heading(budget: int) -> None:
    points = " ".join(f"{games_before(percent, budget):>5}" for percent in CHECKPOINT_PERCENTS)
    print(f"{'':{len(_PLACE)}}  {'Win rate after so many games':>{len(points)}}")
    print(f"{_PLACE}  {points} {'SAE':>6} {'Clock':>5} {'Illegal':>7}")


def print_trial(scored: ScoredTrial, limits: Limits, *, blind: bool) -> None:
    trial = scored.trial
    clock = trial.usage.seconds / limits.trial_seconds
    print(
        f"{_place(scored.environment, blind=blind)}  {_rates([scored])} {trial.sae:>6.3f} {clock:>5.0%} "
        f"{trial.usage.illegal_moves:>7}",
        flush=True,
    )
    if scored.efficiency is not None:
        print(f"  Efficiency {scored.efficiency:.1f}: {baseline(scored.environment)}", flush=True)
    _print_trouble(trial.usage, trial.fault, "Scores 0 because of")


def _print_trouble(usage: Usage, fault: Fault | None, consequence: str) -> None:
    for trouble in filter(None, (illegal_problem(usage), fault and f"{consequence} {fault}")):
        print(f"  {trouble}", flush=True)


def print_score(trials: Sequence[ScoredTrial]) -> None:
    sae = mean([each.trial.sae for each in trials])
    print(f"{'Mean':<{len(_PLACE)}}  {_rates(trials)} {sae:>6.3f}")


def _rates(trials: Sequence[ScoredTrial]) -> str:
    curves = [each.trial.win_rates for each in trials]
    return " ".join(f"{mean(rates):>5.0%}" for rates in zip(*curves))


class ProgressLine:
    """One line that rewrites itself on a terminal. Elsewhere the rows are progress enough."""

    def __init__(self, label: str, total: int) -> None:
        self._label = label
        self._total = total
        self._width = 0
        self._shown_at = 0.0

    def __call__(self, played: int) -> None:
        if sys.stderr.isatty() and time.monotonic() - self._shown_at > SECONDS_BETWEEN_UPDATES:
            self._shown_at = time.monotonic()
            text = f"{self._label}: game {played} of {self._total}"
            self._width = len(text)
            print(text, end="\r", file=sys.stderr, flush=True)

    def __enter__(self) -> ProgressLine:
        return self

    def __exit__(self, *error: object) -> None:
        if self._width:
            print(" " * self._width, end="\r", file=sys.stderr, flush=True)
