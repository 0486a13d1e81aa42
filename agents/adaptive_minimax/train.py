"""Evolves the PosNets that the agent ships with. The agent never imports this file."""

from __future__ import annotations

import argparse
import json
import random
import sys
from pathlib import Path

import numpy as np
from board import Board, Values
from evolution import Population
from posnet import POSNET_GENES, POSNETS_FILE, Floats, describe_cells, in_points, positional_values

from arena_client.boards.draw import draw_tier

POPULATION = 32
SURVIVORS = 8
MUTATION = 0.1
RANDOM_PLACEMENTS = 4


def play(board: Board, black: Values, white: Values, seed: int) -> int:
    """The winner by plain majority when each side takes the move that gains most by its own values."""
    rng = random.Random(seed)
    mover = sum(board.disc[cell] for cell in board.black_start)
    other = sum(board.disc[cell] for cell in board.white_start)
    color, placements = 1, 0
    while (captures := board.captures(mover, other)) or board.captures(other, mover):
        if captures:
            values = black if color == 1 else white
            gains = board.gains(mover, captures, values)
            moves = sorted(gains)
            move = rng.choice(moves) if placements < RANDOM_PLACEMENTS else max(moves, key=gains.__getitem__)
            mover, other, _ = board.play(mover, other, captures, move, values)
            placements += 1
        mover, other, color = other, mover, -color
    lead = color * sum(bool(disc & mover) - bool(disc & other) for disc in board.disc)
    return (lead > 0) - (lead < 0)


def evolve(seed: int, layouts: int, generations: int, rounds: int) -> Floats:
    """The last generation's survivors, best first. No drawn layout is a preset's."""
    drawn = draw_tier(str(seed).encode(), "posnet", size=layouts)
    boards = [Board(environment.rows, environment.cols, environment.obstacles) for environment in drawn]
    inputs = [describe_cells(board) for board in boards]
    population = Population(
        np.random.default_rng(seed), POSNET_GENES, POPULATION, SURVIVORS, rounds, MUTATION
    )
    for generation in range(generations):
        while population.generation == generation:
            *players, opening = population.next_game
            layout = opening % layouts
            black, white = (
                boards[layout].values(in_points(positional_values(genes, inputs[layout])))
                for genes in population.genomes[players]
            )
            population.record(play(boards[layout], black, white, opening))
        print(f"generation {generation + 1} of {generations}", file=sys.stderr)
    return population.genomes[:SURVIVORS]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=0, help="decides the layouts and the evolution")
    parser.add_argument("--layouts", type=int, default=64, help="how many boards to draw")
    parser.add_argument("--generations", type=int, default=100, help="how long to evolve")
    parser.add_argument("--rounds", type=int, default=48, help="pairs of games for each net in a generation")
    parser.add_argument("--out", type=Path, default=POSNETS_FILE, help="the file to write")
    settings = vars(parser.parse_args())
    out = settings.pop("out")
    for name, value in settings.items():
        least = 0 if name == "seed" else 1
        if value < least:
            parser.error(f"--{name} must be {least} or more, not {value}")
    if out.is_dir() or not out.parent.is_dir():
        parser.error(f"--out must name a file in a folder that exists, not {out}")
    posnets = evolve(**settings).round(6).tolist()
    out.write_text(json.dumps({"trained_with": settings, "posnets": posnets}) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
