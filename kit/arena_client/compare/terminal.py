"""What `compare.py` and the league share: their common flags, their progress and their list of problems."""

from __future__ import annotations

import argparse
import shutil
import sys
import time
from collections.abc import Callable, Sequence

from arena_client.compare.heat import Problem
from arena_client.compare.workers import usable_cores
from arena_client.debug import trouble
from arena_client.limits import Limits
from arena_client.report.verdicts import explain_entry_name
from arena_client.stamp import STAMP

SECONDS_BETWEEN_LINES = 15  # where the line can't be rewritten
MAX_NAMED_ENVIRONMENTS = 4


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"give a whole number from {least} to {most}, not {text!r}")
        return int(text)

    return read


def add_common_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--games",
        type=whole_number(1, 1_000_000),
        default=STAMP.limits.budget,
        metavar="N",
        help="games of self-play in each environment (default: %(default)s, as in the arena)",
    )
    parser.add_argument(
        "--cores",
        type=whole_number(1, 1024),
        default=usable_cores(),
        metavar="N",
        help="environments to play at once (default: %(default)s, which is every core)",
    )
    parser.add_argument(
        "--json", action="store_true", help="print the result as JSON, and the rest on stderr"
    )


def limits_of(options: argparse.Namespace) -> Limits:
    return STAMP.limits.changed({"budget": options.games})


class Progress:
    """A line on stderr that rewrites itself on a terminal, and is repeated now and then elsewhere."""

    def __init__(self, total: str) -> None:
        self.note = ""
        self._total = total
        self._started = self._shown_at = time.monotonic()
        self._width = 0

    def __call__(self, heats: float) -> None:
        now = time.monotonic()
        minutes, seconds = divmod(int(now - self._started), 60)
        text = f"{minutes}:{seconds:02}  {heats:.1f} of {self._total} environments  {self.note}".rstrip()
        if sys.stderr.isatty():
            text = text[: shutil.get_terminal_size().columns - 1]
            print(text.ljust(self._width), end="\r", file=sys.stderr, flush=True)
            self._width = len(text)
        elif now - self._shown_at > SECONDS_BETWEEN_LINES:
            self._shown_at = now
            print(text, file=sys.stderr, flush=True)

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *error: object) -> None:
        if self._width:  # with room for the ^C that a terminal echoes
            print("\r" + " " * self._width, end="\r", file=sys.stderr, flush=True)


def print_problems(problems: Sequence[Problem]) -> None:
    """Each agent's problems by kind, with the first one's detail."""
    groups: dict[tuple[str, str], list[Problem]] = {}
    for problem in problems:
        groups.setdefault((problem.agent, problem.kind), []).append(problem)
    for (agent, kind), group in groups.items():
        places = ", ".join(problem.environment for problem in group[:MAX_NAMED_ENVIRONMENTS])
        more = len(group) - MAX_NAMED_ENVIRONMENTS
        print(f"\n{agent}: {kind} in {places}{f' and {more} more' if more > 0 else ''}\n  {group[0].detail}")
        trouble.show(group[0].trouble, group[0].given)
    explain_entry_name(" ".join(group[0].detail for group in groups.values()))
