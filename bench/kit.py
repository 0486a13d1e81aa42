"""The kit's figures: what the template learns, how long the check takes, and the speed of the engine."""

import random
import runpy
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from arena_cli.output import print_table, progress
from arena_client import play_local, preset
from arena_client.boards.presets import CONDITIONS, LAYOUTS
from arena_client.engine import winner
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.offline.in_process import DirectLink
from arena_client.play import referee
from arena_client.play.random_mover import RandomMover, key_for_seed, random_game
from arena_client.results import LocalResult
from bench.peers.floor import load_agent

KIT = Path(__file__).parents[1] / "kit"
LEARNING_GAMES, TEST_GAMES = 200, 100
NUDGE = 1e-5  # less than the gap between any two shares of a board


def learn_and_play(environment: Environment) -> tuple[bool, float, float]:
    """Whether the bracket is the tightest that holds K, its width, and the win rate that follows."""
    agent: Any = runpy.run_path(str(KIT / "my_agent.py"))["Agent"]()
    random.seed(0)
    seat = referee.RefereedAgent(DirectLink(agent, None), environment, Limits())
    seat.prepare()
    games = [seat.self_play() for _ in range(LEARNING_GAMES)]
    low, high = map(float, agent.k_bracket)

    def explains(k: float) -> bool:
        return all(winner(game.black_discs, game.white_discs, k) == game.winner for game in games)

    ends = [(end, inward) for end, inward in ((low, NUDGE), (high, -NUDGE)) if abs(end) < 2]
    tightest = all(explains(end + inward) and not explains(end - inward) for end, inward in ends)

    tests = []
    for number in range(TEST_GAMES):
        draw = random_game(key_for_seed(0), 0, 0, number)
        players: list[referee.Player] = [seat, RandomMover(draw.seed)]
        black, white = players[:: draw.agent_color]
        tests.append(referee.play(environment, black, white))
    return tightest and low <= environment.k <= high, high - low, LocalResult.of(tests).win_rate


def template_table() -> None:
    rows = []
    with progress("Conditions") as show:
        for kind, condition in enumerate(CONDITIONS):
            show(kind, len(CONDITIONS))
            presets = [preset(kind * len(LAYOUTS) + layout) for layout in range(len(LAYOUTS))]
            tight, widths, wins = zip(*map(learn_and_play, presets), strict=True)
            chance = statistics.mean(play_local(load_agent(), each, TEST_GAMES).win_rate for each in presets)
            width = f"{max(widths):.3f}" if 0 < condition.k < 1 else "open"
            rows.append(
                [
                    condition.name,
                    f"{sum(tight)} of {len(tight)}",
                    width,
                    f"{statistics.mean(wins):.0%}",
                    f"{chance:.0%}",
                ]
            )
    print_table(["Condition", ">Tightest bracket", ">Widest", ">Wins", ">A random agent wins"], rows)


def check_seconds() -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "check.py"], cwd=KIT, check=True, capture_output=True)
    return time.perf_counter() - started


def engine_microseconds(environment: Environment) -> float:
    """For `moves` and then `play`, which is one node of a search."""
    moves, started = 0, time.perf_counter()
    for game in range(300):
        position = environment.rules.start()
        while choices := position.moves():
            position = position.play(choices[(game + moves) % len(choices)])
            moves += 1
    return (time.perf_counter() - started) / moves * 1e6


if __name__ == "__main__":
    template_table()
    print(f"\npython check.py: {statistics.median(check_seconds() for _ in range(5)):.2f} s")
    for board in (preset(0), preset(4)):
        print(f"Engine on {board.rows}x{board.cols}: {engine_microseconds(board):.1f} us a move")
