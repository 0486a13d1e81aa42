"""Says whether NEW is better than OLD. Both learn the same fresh environments, and then play each other."""

from __future__ import annotations

import argparse
import itertools
import json
import secrets
import sys
from collections.abc import Sequence
from contextlib import closing, redirect_stdout
from typing import Any

from arena_client.boards.draw import draw_environments
from arena_client.boards.objectives import SUITES, suite_of
from arena_client.boards.presets import PRESETS
from arena_client.compare import terminal
from arena_client.compare.comparison import ENVIRONMENTS, MARGIN, SAE_WEIGHT, Comparison, Sample
from arena_client.compare.entrants import AGENT_HELP, Entrant, load_entrants
from arena_client.compare.heat import Heat
from arena_client.compare.workers import play_heats
from arena_client.console import INTERRUPTED
from arena_client.play.random_mover import key_for_seed
from arena_client.play.trial import mean
from arena_client.scoring.paired import Difference
from arena_client.stamp import STAMP

# Games cost little beside training, and in a real league an agent has many opponents in each environment.
PAIRINGS = 10

WHY_UNCLEAR = {
    "same_code": "The two have the same code, helpers and data. Keep the old version in a zip or a folder.",
    "within_margin": "Any difference is less than {margin:g}. To look closer, lower --margin.",
    "limit": "So few environments don't show a difference. To play more, raise --environments.",
    "interrupted": "It was interrupted before it could tell.",
}


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python compare.py", description=__doc__)
    add = parser.add_argument
    add("old", metavar="OLD", help=AGENT_HELP)
    add("new", metavar="NEW", help="the same, for the version that may be better")
    add(
        "--environments",
        type=terminal.whole_number(2, 10_000),
        default=ENVIRONMENTS,
        metavar="N",
        help="give up after so many (default: %(default)s)",
    )
    add(
        "--margin",
        type=_share,
        default=MARGIN,
        metavar="X",
        help="give up once the difference is known to be smaller (default: %(default)s)",
    )
    add(
        "--sae-weight",
        type=_share,
        default=SAE_WEIGHT,
        metavar="W",
        help="the learning score's share of a grade; the rest is league points (default: %(default)s)",
    )
    add(
        "--seed",
        type=int,
        default=secrets.randbelow(10**6),
        metavar="N",
        help="for the environments and the random mover (default: a new one)",
    )
    add(
        "--suite",
        choices=SUITES,
        default=suite_of(STAMP.ladder),
        help="what to draw the environments from (default: %(default)s, like the ladder)",
    )
    terminal.add_common_flags(parser)
    return parser.parse_args(arguments)


def _share(text: str) -> float:
    try:
        if 0 <= float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"give a number from 0 to 1, not {text!r}")


def play(options: argparse.Namespace, entrants: Sequence[Entrant], comparison: Comparison) -> str:
    """Adds to `comparison`, and returns why it stopped. The environments are those of `local --blind`."""
    drawn = draw_environments(key_for_seed(options.seed), "blind", STAMP.ladder, suite=options.suite)
    heats = (
        Heat(entrants, environment, terminal.limits_of(options), options.seed, number, PAIRINGS)
        for number, environment in enumerate(itertools.islice(drawn, options.environments), len(PRESETS))
    )
    progress = terminal.Progress(f"at most {options.environments}")
    try:
        with progress, closing(play_heats(heats, options.cores, progress)) as results:
            for result in results:
                comparison.add(result)
                if reason := comparison.reason_to_stop:
                    return reason
                faults = "; there are faults or illegal moves" if comparison.problems else ""
                progress.note = f"so far {_words(comparison.difference)}{faults}"
    except KeyboardInterrupt:
        return "interrupted"
    return "limit"


def _words(difference: Difference) -> str:
    return f"{difference.mean:+.3f} ({difference.low:+.3f} to {difference.high:+.3f})"


def _means(comparison: Comparison, samples: Sequence[Sample]) -> dict[str, Any]:
    columns = ("old_sae", "new_sae", "old_share", "new_share")
    return {
        "environments": len(samples),
        **{column: mean([getattr(sample, column) for sample in samples]) for column in columns},
        "difference": mean([comparison.gain(sample) for sample in samples]),
    }


def summarise(options: argparse.Namespace, comparison: Comparison, stopped: str) -> dict[str, Any]:
    def fields(difference: Difference) -> dict[str, Any]:
        known = Difference(0.0, 0.0, 0.0) if stopped == "same_code" else difference
        return {"difference": known.mean, "interval": [known.low, known.high]}

    samples = comparison.samples
    return {
        "verdict": comparison.difference.verdict,
        **fields(comparison.difference),
        "stopped": stopped,
        "environments": len(samples),
        **{name: getattr(options, name) for name in ("old", "new", "seed", "games", "sae_weight")},
        "sae": fields(comparison.sae_difference),
        "league": fields(comparison.league_difference),
        "conditions": [
            {"condition": name, **_means(comparison, group)}
            for name, group in comparison.by_condition().items()
        ],
        "samples": [
            {**sample._asdict(), "difference": round(comparison.gain(sample), 9)} for sample in samples
        ],
        "problems": [problem.as_json() for problem in comparison.problems],
    }


def print_table(comparison: Comparison) -> None:
    print(f"\n{'':<18} {'':>12}  {'Learning score':>14}  {'League points':>13}")
    print(f"{'Condition':<18} {'Environments':>12}  {'old':>7}{'new':>7}  {'old':>7}{'new':>6}  Difference")
    for name, samples in {**comparison.by_condition(), "All": comparison.samples}.items():
        row = _means(comparison, samples)
        print(
            f"{name:<18} {len(samples):>12}  {row['old_sae']:>7.3f}{row['new_sae']:>7.3f}  "
            f"{row['old_share']:>7.0%}{row['new_share']:>6.0%}  {row['difference']:>+10.3f}"
        )


def print_result(options: argparse.Namespace, comparison: Comparison, stopped: str) -> None:
    difference, samples = comparison.difference, comparison.samples
    if samples:
        print_table(comparison)
        terminal.print_problems(comparison.problems)
        print("\nWhat new gains, with 95% intervals:")
        print(f"  Learning score (SAE)    {_words(comparison.sae_difference)}")
        print(f"  League share over half  {_words(comparison.league_difference)}")
        print(f"  Grade, from 0 to 1      {_words(difference)}\n")
    if difference.verdict == "unclear":
        print(f"unclear: {WHY_UNCLEAR[stopped].format(margin=comparison.margin)}")
    else:
        print(
            f"{difference.verdict}: {options.new} would score about {100 * abs(difference.mean):.0f} points "
            f"out of 100 {'more' if difference.mean > 0 else 'less'} than {options.old}."
        )


def main(arguments: Sequence[str] | None = None) -> int:
    options = parse(arguments)
    old, new = entrants = load_entrants([options.old, options.new], terminal.limits_of(options))
    comparison = Comparison(options.sae_weight, options.margin)
    with redirect_stdout(sys.stderr if options.json else sys.stdout):
        if (old.code or old.given) == (new.code or new.given):
            stopped = "same_code"
        else:
            print(f"Old: {old.name}\nNew: {new.name}")
            print(f"Each learns for {options.games:,} games in fresh environments (--seed {options.seed}).")
            print("Ctrl-C gives the result so far.")
            stopped = play(options, entrants, comparison)
        print_result(options, comparison, stopped)
    if options.json:
        print(json.dumps(summarise(options, comparison, stopped)))
    return INTERRUPTED if stopped == "interrupted" else 0
