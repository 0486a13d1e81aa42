"""The flags that tell a tool where to play: --preset, --env-dir, --ladder, --blind and --suite."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path

from arena_client.boards import folders
from arena_client.boards.draw import draw_tier
from arena_client.boards.objectives import OPEN, SUITES, suite_of
from arena_client.boards.open_set import public_set
from arena_client.boards.presets import PRESETS
from arena_client.console import ToolError
from arena_client.environment import Environment
from arena_client.play.opponents import ORACLE_NEEDS_K
from arena_client.play.random_mover import key_for_seed
from arena_client.stamp import STAMP

MAX_BLIND = 1000


def add(parser: argparse.ArgumentParser, blind_count: int) -> None:
    where = parser.add_mutually_exclusive_group().add_argument
    where("--preset", nargs="+", action="extend", type=int, metavar="N", help="some of the presets")
    where("--env-dir", type=Path, action="append", metavar="DIR", help="your own environments; repeatable")
    where(
        "--ladder",
        nargs="*",
        action="extend",
        type=int,
        metavar="N",
        help="the arena's ladder, or some of it",
    )
    where(
        "--blind",
        nargs="?",
        type=int,
        const=blind_count,
        metavar="COUNT",
        help=f"fresh environments like the final's, {blind_count} unless you say",
    )
    parser.add_argument(
        "--suite",
        choices=SUITES,
        help="alone, that suite's public set; with --blind, what to draw from (default: the ladder's)",
    )


def check(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    if options.ladder is not None and not STAMP.ladder:
        parser.error("this kit has no ladder; download the kit from your arena")
    if options.suite and (options.preset or options.env_dir or options.ladder is not None):
        parser.error("--suite goes alone or with --blind")
    for flag, numbers, least, most in (
        ("preset", options.preset, 0, len(PRESETS) - 1),
        ("ladder", options.ladder, 0, len(STAMP.ladder) - 1),
        ("blind", None if options.blind is None else [options.blind], 1, MAX_BLIND),
    ):
        for number in numbers or []:
            if not least <= number <= most:
                parser.error(f"--{flag} runs from {least} to {most}, not {number}")


def chosen(
    options: argparse.Namespace, players: Sequence[str], *, with_rules: bool = True
) -> dict[int, Environment]:
    """By heat number, as `arena score` numbers them, so that a seed gives the same games in every tool.

    It is empty if no flag was given.
    """
    if options.blind:
        return blind(options.seed, options.blind, options.suite)
    if options.suite == OPEN:
        return dict(enumerate(public_set(), start=len(PRESETS)))
    if options.suite:
        return presets(range(len(PRESETS)))
    if options.env_dir:
        try:
            own = folders.scan(*options.env_dir, with_rules=with_rules)
        except ValueError as error:
            raise ToolError(str(error)) from None
        if "oracle" in players and not all(each.has_threshold for each in own):
            raise ToolError(ORACLE_NEEDS_K)
        return dict(enumerate(own, start=len(PRESETS)))
    if options.ladder is not None:
        return ladder(options.ladder)
    return presets(options.preset or [])


def presets(numbers: Sequence[int]) -> dict[int, Environment]:
    return {number: PRESETS[number] for number in numbers}


def ladder(numbers: Sequence[int] = ()) -> dict[int, Environment]:
    return {len(PRESETS) + number: STAMP.ladder[number] for number in numbers or range(len(STAMP.ladder))}


def blind(seed: int, count: int, suite: str | None = None) -> dict[int, Environment]:
    drawn = draw_tier(
        key_for_seed(seed), "blind", STAMP.ladder, size=count, suite=suite or suite_of(STAMP.ladder)
    )
    return dict(enumerate(drawn, start=len(PRESETS)))
