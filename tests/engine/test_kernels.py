"""The faster kernels, with the portable one as their judge."""

import platform
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import arena_engine
from arena_client.engine import TURN_RULES
from arena_client.environment import Environment
from arena_engine._native import by_kernel, playouts
from arena_engine.environments import native_rules
from arena_engine.opponents import opponent
from tests.support.machine.needs import missing
from tests.support.reference import LAYOUTS, board

SIZES = [(rows, cols) for rows in range(4, 17) for cols in range(4, 17) if rows * cols <= 128]
CPU = Path("/proc/cpuinfo")
HAS_AVX2 = CPU.exists() and {"avx2", "bmi2"} <= set(CPU.read_text().split())
EVERY_PART = """
import array, sys
sys.path.append(sys.argv[1])
from arena_engine import _native as engine
sizes = (8, 8), (12, 10), (16, 16)
boards = [engine.Rules(*size, b"", 600_000, 0, False, False) for size in sizes]
print(next(iter(engine.by_kernel(boards[0]))))
for rules, cells in zip(boards, (64, 120, 256)):
    start, planes = rules.start(), array.array("f", [0] * 3 * cells)
    engine.write_planes(start, 1, planes)
    print(engine.playouts(start, 1, 20), engine.mcts(start, 1, 20, 1.4), engine.minimax(start, 1, 2), planes)
"""


def starts(environment):
    return {name: rules.start() for name, rules in by_kernel(native_rules(environment)).items()}


@pytest.mark.parametrize(
    ("rows", "cols", "obstacles", "through", "kernels"),
    [
        (8, 8, {0}, False, ["64", "128", "portable"]),
        (8, 8, set(), True, ["64", "128", "portable"]),
        (8, 8, {0}, True, ["portable"]),
        (5, 13, set(), False, ["128", "portable"]),
        (16, 8, set(), False, ["128", "portable"]),
        (13, 10, set(), False, ["portable"]),
    ],
)
def test_the_narrowest_kernel_that_suits_comes_first(rows, cols, obstacles, through, kernels):
    faster = [f"{name}-avx2" for name in kernels[:-1]] if HAS_AVX2 else []
    environment = Environment("any", board(rows, cols, obstacles), 1.01, None, through)
    assert list(starts(environment)) == faster + kernels


@pytest.mark.parametrize(
    ("processor", "kernel"),
    [("qemu64", "64"), ("Haswell,-bmi2", "64"), ("Haswell,-avx2", "64"), ("Haswell", "64-avx2")],
)
def test_the_same_build_plays_the_same_games_on_an_older_processor(processor, kernel):
    """qemu ends a program that uses an instruction which the emulated processor lacks."""
    if platform.machine() != "x86_64":
        pytest.skip("Only x86-64 has kernels that some processors can't run.")
    if not shutil.which("qemu-x86_64"):
        missing("Emulating a processor needs Debian's qemu-user.")
    command = [sys.executable, "-S", "-c", EVERY_PART, Path(arena_engine.__file__).parents[1]]
    here, there = (
        subprocess.check_output([*prefix, *command], text=True)
        for prefix in ([], ["qemu-x86_64", "-cpu", processor])
    )
    chosen, *results = there.splitlines()
    assert (chosen, results) == (kernel, here.splitlines()[1:])


@pytest.mark.parametrize("layout", LAYOUTS, ids=lambda layout: layout["name"])
def test_perft_on_every_kernel(layout):
    for name, start in starts(Environment("perft", layout["board"], 1.01)).items():
        assert start.perft(7) == layout["perft"][6], name


@pytest.mark.parametrize("turn_rule", TURN_RULES)
def test_playouts_are_the_same_on_every_kernel_and_size(turn_rule):
    chance = random.Random(turn_rule)
    for rows, cols in SIZES:
        for density, turn_limit in ((0, None), (0.15, chance.choice([None, 12]))):
            obstacles = {cell for cell in range(rows * cols) if chance.random() < density}
            environment = Environment("any", board(rows, cols, obstacles), 0.6, turn_limit, False, turn_rule)
            seed = chance.getrandbits(64)
            results = {playouts(start, seed, 10) for start in starts(environment).values()}
            assert len(results) == 1, environment


@pytest.mark.parametrize("name", ["paper-mcts-20", "mcts-20", "minimax-2"])
@pytest.mark.parametrize("layout", [LAYOUTS[1], LAYOUTS[4]], ids=lambda layout: layout["name"])
def test_a_seed_gives_the_same_game_on_every_kernel(name, layout):
    games = set()
    for position in starts(Environment("any", layout["board"], 0.6)).values():
        player, actions = opponent(name, 1), []
        while not position.is_over:
            actions.append(player(position))
            position = position.play(actions[-1])
        games.add(tuple(actions))
    assert len(games) == 1


def test_a_playout_takes_each_move_with_equal_chance():
    # One placement is left, so each outcome's chance is a share of the moves.
    rules = native_rules(Environment("short", board(8, 8), 1.01, turn_limit=10))
    chance, winners = random.Random(0), []
    while len(set(winners)) < 3:
        position = rules.start()
        for _ in range(9):
            position = position.play(chance.choice(position.moves()))
        winners = [rules.winner(*position.play(action).counts()) for action in position.moves()]
    *outcomes, placements = playouts(position, 0, 100_000)
    assert placements == 100_000
    shares = [winners.count(winner) / len(winners) for winner in (1, 0, -1)]
    assert [count / 100_000 for count in outcomes] == pytest.approx(shares, abs=0.006)  # 4 standard errors
