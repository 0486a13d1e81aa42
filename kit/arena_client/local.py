"""Play your agent on this machine: python -m arena_client.local --help"""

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
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from arena_client.boards.presets import LAYOUTS, PRESETS
from arena_client.compare.entrants import find_agent, load_agent
from arena_client.console import ToolError, run_tool, run_without_loop
from arena_client.debug import trouble
from arena_client.environment import Environment
from arena_client.offline import environment_flags
from arena_client.offline.busy import show_if_busy
from arena_client.offline.clock import Load
from arena_client.offline.matches import OfflineGames, envd_referee, opponent_code, python_referee
from arena_client.offline.upload_seats import show_peak_memory, with_numpy_hint
from arena_client.play.faults import Fault
from arena_client.play.opponents import OPPONENTS
from arena_client.play.trial import mean
from arena_client.report import page, tables
from arena_client.results import LocalResult, Match, ScoredTrial
from arena_client.screen.bundle import AgentCode
from arena_client.stamp import STAMP

MATCH_GAMES = 200
MAX_GAMES = 1_000_000
BLIND_ENVIRONMENTS = 4
ONE_OF_EACH_CONDITION = range(0, len(PRESETS), len(LAYOUTS))


class _Once(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, options: Any, value: Any, flag: Any = None) -> None:
        if options.agent is not self.default:
            command = f"python -m arena_client.league {options.agent} {value}"
            parser.error(f"it takes one --agent; to play several, run `{command}`")
        options.agent = value


def parse(arguments: Sequence[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m arena_client.local",
        description="Play matches with feedback after every game, or with --score the arena's own trials.",
        epilog="Unless you say where, matches are on the standard board under each condition. "
        "--blind scores unless there is an --opponent, and then reveals each K.",
    )
    add = parser.add_argument
    add(
        "--agent",
        default="my_agent",
        action=_Once,
        help="a module's name, a .py file, a zip or a folder (default: my_agent)",
    )
    environment_flags.add(parser, BLIND_ENVIRONMENTS)
    add("--list", action="store_true", help="show the presets with their K, or with --ladder the ladder")
    add(
        "--opponent",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="random (the default), greedy, oracle, or another agent",
    )
    add(
        "--score",
        action="store_true",
        help="self-play, checkpoints, clocks and SAE, by default on the ladder",
    )
    add(
        "--games",
        type=int,
        metavar="N",
        help=f"default: {MATCH_GAMES} in a match, {STAMP.limits.budget} with --score",
    )
    add(
        "--seed",
        type=int,
        metavar="N",
        help="for the opponents and --blind (default: 0, or with --blind a new one)",
    )
    add("--profile", action="store_true", help="show where the agent's time and memory go, on one board")
    add("--report", type=Path, metavar="FILE.html", help="also write a page with curves and replays")
    add("--json", action="store_true", help="print every result and move as JSON, and the table on stderr")
    add("--envd", nargs="?", const="", metavar="ADDRESS", help="let the server's own referee run the games")
    options = parser.parse_args(arguments)

    if options.profile and (options.opponent or options.report or options.envd is not None):
        parser.error("--profile plays games of its own; leave out --opponent, --report and --envd")
    if options.profile and len(options.preset or options.ladder or []) > 1:
        parser.error("--profile takes one board at a time")
    if options.score and options.opponent:
        parser.error("--score always plays the random mover; leave out --opponent or --score")
    options.score = options.score or (options.blind is not None and not options.opponent)
    environment_flags.check(parser, options)
    if options.games is not None and not 1 <= options.games <= MAX_GAMES:
        parser.error(f"--games runs from 1 to {MAX_GAMES}, not {options.games}")
    if options.report and (options.report.suffix.lower() != ".html" or not options.report.parent.is_dir()):
        parser.error(f"{options.report} must be a .html file in a folder that exists")
    if options.seed is None:
        options.seed = secrets.randbelow(10**6) if options.blind else 0
    return options


def choose_environments(options: argparse.Namespace) -> dict[int, Environment]:
    if chosen := environment_flags.chosen(options, options.opponent or [], with_rules=options.envd is None):
        return chosen
    if options.score and STAMP.ladder:
        return environment_flags.ladder()
    return environment_flags.presets(range(len(PRESETS)) if options.list else ONE_OF_EACH_CONDITION)


async def play(
    options: argparse.Namespace, environments: dict[int, Environment]
) -> tuple[list[Match], list[ScoredTrial]]:
    limits = STAMP.limits.changed(
        {"budget": options.games or (STAMP.limits.budget if options.score else MATCH_GAMES)}
    )
    agent = load_agent(options.agent, limits)
    names = options.opponent or ["random"]
    others = {
        name: load_agent(name, limits, "An opponent is random, greedy, oracle or an agent's file.")
        for name in names
        if name not in ("random", *OPPONENTS)
    }
    blind = bool(options.blind)
    matches, trials = [], []
    machine = Load()
    referee = python_referee(machine) if options.envd is None else envd_referee(options.envd or None)
    async with referee as open_seat:
        offline = OfflineGames(open_seat, agent, limits, options.seed)
        if options.score:
            tables.print_trial_heading(limits.budget)
            for heat, environment in environments.items():
                with tables.ProgressLine(environment.id, limits.budget) as progress:
                    trials.append(await offline.trial(environment, heat, progress))
                _stop_if_unloadable(agent, trials[-1].trial.fault)
                tables.print_trial(trials[-1], limits, blind=blind)
                trouble.show(trials[-1].trouble, options.agent)
            tables.print_score(trials)
            if options.envd is None:
                show_peak_memory(machine, limits)
                show_if_busy(machine)
        else:
            tables.print_match_heading()
            for environment, name in [(each, name) for each in environments.values() for name in names]:
                opponent = (
                    opponent_code(name, environment, options.seed) if name in OPPONENTS else others.get(name)
                )
                with tables.ProgressLine(f"{environment.id} against {name}", limits.budget) as progress:
                    matches.append(
                        await offline.match(environment, Path(name).stem or name, opponent, progress)
                    )
                _stop_if_unloadable(agent, matches[-1].fault)
                tables.print_match(matches[-1], blind=blind)
                trouble.show(matches[-1].trouble, options.agent)
    return matches, trials


def _stop_if_unloadable(agent: AgentCode, fault: Fault | None) -> None:
    if fault and fault.kind == "load_error":
        raise ToolError(
            f"The agent, which runs as {agent.entry}, can't be loaded. {with_numpy_hint(fault.detail)}"
        )


def as_json(matches: Sequence[Match], trials: Sequence[ScoredTrial]) -> dict[str, Any]:
    plain = dataclasses.asdict
    return {
        "sae": mean([each.trial.sae for each in trials]) if trials else None,
        "trials": [
            {
                "environment": plain(each.environment),
                "sae": each.trial.sae,
                "efficiency": each.efficiency,
                "fault": each.trial.fault and each.trial.fault.kind,
                "curve": [plain(checkpoint) for checkpoint in each.trial.curve],
                "games": [plain(game) for games in each.trial.evaluations for game in games],
            }
            for each in trials
        ],
        "matches": [
            {
                "environment": plain(match.environment),
                "opponent": match.opponent,
                "fault": match.fault and match.fault.kind,
                **plain(LocalResult.of(match.games)),
                "games": [plain(game) for game in match.games],
            }
            for match in matches
        ],
    }


def profile(options: argparse.Namespace, environments: Sequence[Environment]) -> dict[str, Any]:
    from arena_client.debug import profile  # slow to import

    agent = options.agent, find_agent(options.agent), load_agent(options.agent, STAMP.limits)
    return profile.profile(
        *agent, environments[0], STAMP.limits, options.games or profile.GAMES, options.seed
    )


def run(options: argparse.Namespace) -> dict[str, Any]:
    environments = choose_environments(options)
    if options.list:
        tables.print_environments(list(environments.values()))
        return {"environments": [dataclasses.asdict(environment) for environment in environments.values()]}
    if options.blind:
        print(f"New environments; --seed {options.seed} draws the same again.")
    if options.profile:
        return profile(options, list(environments.values()))
    if options.envd is None:
        matches, trials = run_without_loop(play(options, environments))
    else:
        import asyncio  # slow to import, and only envd needs it

        matches, trials = asyncio.run(play(options, environments))
    if options.blind:
        print("\nWhat was hidden:")
        tables.print_environments(list(environments.values()))
    if options.report:
        try:
            options.report.write_text(
                page.render(Path(options.agent).name, matches, trials), encoding="utf-8"
            )
        except OSError as error:
            raise ToolError(
                f"{options.report} can't be written: {error.strerror}. Choose another place."
            ) from None
        print(f"Wrote {options.report}")
    return as_json(matches, trials) if options.json else {}


def main() -> int:
    options = parse()
    with redirect_stdout(sys.stderr if options.json else sys.stdout):
        results = run(options)
    if options.json:
        print(json.dumps(results))
    return 0


if __name__ == "__main__":
    run_tool(main)
