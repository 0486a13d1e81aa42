"""Chooses a move: grows the whole tree level by level, judges its leaves, and backs their worth up."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from batch import Batch
from belief import Belief
from lanes import Flags, Integers, Values, unpack
from leaves import by_playouts, by_position

HORIZON = 26  # with more placements to go, random games say less than the position does
OPENING_NODES = 600
OPENING_DEPTH = 4

# Work is counted in placements of a random game, not timed, so that a seed gives the same play at any speed.
WORK = 80_000
NODE_WORK = 8
LEAST_PLAYOUTS = 16

CAUTION = 0.4  # the chance that the opponent finds its best move; otherwise it plays any


class Level(NamedTuple):
    games: Batch
    legal: Flags
    branches: Integers  # how many moves each game has

    @classmethod
    def of(cls, games: Batch) -> Level:
        legal = games.pass_and_list_moves()
        return cls(games, legal, legal.sum(axis=0, dtype=np.uint8).astype(np.intp))

    def below(self) -> Level:
        """Every move of every game, with each game's children side by side."""
        moves = np.flatnonzero(self.legal.T.astype(bool, order="C"))
        return Level.of(self.games.after(*np.divmod(moves, len(self.legal))))


def best_move(root: Batch, actions: Integers, belief: Belief, rng: np.random.Generator) -> int:
    is_opening = root.left > HORIZON
    levels = [Level.of(root.after(np.zeros_like(actions), actions))]
    while _can_grow(levels, is_opening):
        levels.append(levels[-1].below())
    games, _, branches = levels.pop()
    worth = belief.worth(*games.counts())
    if branches.any():
        guess = by_position(games, belief) if is_opening else by_playouts(games, belief, rng, WORK)
        worth = np.where(branches > 0, guess, worth)
    for level in reversed(levels):
        worth = _back_up(level, worth, belief)
    return int(actions[np.argmax(worth)])


def _can_grow(levels: list[Level], is_opening: bool) -> bool:
    games, _, branches = levels[-1]
    nodes = int(branches.sum())
    if is_opening:
        return 0 < nodes <= OPENING_NODES and len(levels) < OPENING_DEPTH
    return 0 < nodes * (NODE_WORK + LEAST_PLAYOUTS * (games.left - 1)) <= WORK


def _back_up(level: Level, below: Values, belief: Belief) -> Values:
    games, _, branches = level
    going = branches > 0
    worth = np.zeros(games.size) if going.all() else belief.worth(*games.counts())
    firsts = (np.cumsum(branches) - branches)[going]
    mean = np.add.reduceat(below, firsts) / branches[going]
    ours = np.maximum.reduceat(below, firsts)
    theirs = CAUTION * np.minimum.reduceat(below, firsts) + (1 - CAUTION) * mean
    worth[going] = np.where(unpack(games.own_turn, games.size)[going], ours, theirs)
    return worth
