"""Rehearses a league round: each agent learns each environment, then plays the others with both colours."""

from __future__ import annotations

if __name__ == "__main__":
    import arena_client

    arena_client.prefer_standard_library()

import argparse
import dataclasses
import json
import secrets
import sys
from collections.abc import Sequence
from contextlib import closing, redirect_stdout
from typing import Any

from arena_client.boards.draw import TIER_SIZE
from arena_client.compare import terminal
from arena_client.compare.entrants import AGENT_HELP, load_entrants
from arena_client.compare.heat import Heat, HeatResult
from arena_client.compare.workers import play_heats
from arena_client.console import INTERRUPTED, run_tool
from arena_client.environment import Environment
from arena_client.offline import environment_flags
from arena_client.scoring.standings import League, Standing


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m arena_client.league",
        description=__doc__,
        epilog="It plays on the whole ladder unless you say where.",
    )
    add = parser.add_argument
    add("agents", nargs="+", metavar="AGENT", help=AGENT_HELP)
    environment_flags.add(parser, TIER_SIZE)
    add("--seed", type=int, metavar="N", help="for the random mover and --blind (default: a new one)")
    terminal.add_common_flags(parser)
    options = parser.parse_args(arguments)
    if len(options.agents) < 2:
        parser.error(f"a league needs two agents or more, as in: {options.agents[0]} greedy oracle")
    environment_flags.check(parser, options)
    if options.seed is None:
        options.seed = secrets.randbelow(10**6)
    return options


def choose_environments(options: argparse.Namespace) -> dict[int, Environment]:
    return (
        environment_flags.chosen(options, options.agents)
        or environment_flags.ladder()
        or environment_flags.blind(options.seed, TIER_SIZE)
    )


def play(heats: Sequence[Heat], cores: int) -> list[HeatResult]:
    """After Ctrl-C, those that were finished."""
    finished = []
    progress = terminal.Progress(str(len(heats)))
    try:
        with progress, closing(play_heats(heats, cores, progress)) as results:
            for result in results:
                finished.append(result)
    except KeyboardInterrupt:
        print(f"Interrupted after {len(finished)} of {len(heats)} environments.")
    return finished


def print_standings(standings: Sequence[Standing]) -> None:
    width = max(len("Agent"), *(len(row.handle) for row in standings))
    print(f"\nRank  {'Agent':<{width}}  Points   Won Drawn  Lost  Learning score  Illegal  Faults")
    for row in standings:
        faults = ", ".join(f"{count} {kind}" for kind, count in sorted(row.faults.items())) or "none"
        print(
            f"{row.rank:>4}  {row.handle:<{width}}  {row.points:>6.1f} {row.wins:>5} {row.draws:>5} "
            f"{row.losses:>5}  {row.sae:>14.3f}  {row.illegal_moves:>7}  {faults}"
        )
    print("\nPoints that each row took from each column:")
    print(" " * (width + 6) + "".join(f"{place:>7}" for place in range(1, len(standings) + 1)))
    for place, row in enumerate(standings, 1):
        tallies = [row.head_to_head.get(other.handle) for other in standings]
        cells = "".join(f"{tally.points:>7.1f}" if tally else f"{'-':>7}" for tally in tallies)
        print(f"{place:>4}  {row.handle:<{width}}{cells}")


def _as_json(row: Standing) -> dict[str, Any]:
    against = {name: tally._asdict() for name, tally in row.head_to_head.items()}
    return {**dataclasses.asdict(row), "head_to_head": against}


def main(arguments: Sequence[str] | None = None) -> int:
    options = parse(arguments)
    limits = terminal.limits_of(options)
    entrants = load_entrants(options.agents, limits)
    heats = [
        Heat(entrants, environment, limits, options.seed, number)
        for number, environment in choose_environments(options).items()
    ]
    league = League()
    with redirect_stdout(sys.stderr if options.json else sys.stdout):
        print(f"Each agent learns for {limits.budget:,} games in each environment (--seed {options.seed}).")
        results = play(heats, options.cores)
        for result in results:
            league.add_heat(result.entries, result.games)
        problems = [problem for result in results for problem in result.problems]
        if results:
            print_standings(league.standings())
        terminal.print_problems(problems)
    if options.json:
        summary = {
            "seed": options.seed,
            "games": limits.budget,
            "environments": [result.environment for result in results],
            "standings": [_as_json(row) for row in league.standings()],
            "problems": [problem.as_json() for problem in problems],
        }
        print(json.dumps(summary))
    return 0 if len(results) == len(heats) else INTERRUPTED


if __name__ == "__main__":
    run_tool(main)
