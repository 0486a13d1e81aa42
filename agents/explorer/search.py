"""Chooses a move: grows a tree level by level, judges its leaves, and backs their worth up."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from batch import Batch
from judge import Judge
from lanes import Flags, Integers, Values, unpack

HORIZON = 26  # with more placements to go, random games say less than the position does
OPENING_NODES = 600
OPENING_DEPTH = 4

# Work is counted in placements of a random game, not timed, so that a seed gives the same play at any speed.
WORK = 80_000
NODE_WORK = 8
LEAST_PLAYOUTS = 16
LAST_PLACEMENTS, LAST_WORK = 10, 1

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


def best_move(root: Batch, actions: Integers, judge: Judge) -> int:
    is_opening = root.left > HORIZON
    work = int(WORK * (LAST_WORK if root.left <= LAST_PLACEMENTS else 1))
    levels = [Level.of(root.after(np.zeros_like(actions), actions))]
    while _can_grow(levels, is_opening, work):
        levels.append(levels[-1].below())
    games, _, branches = levels.pop()
    worth = judge.finished(games)
    if branches.any():
        guess = judge.by_position(games) if is_opening else judge.by_playouts(games, work)
        worth = np.where(branches > 0, guess, worth)
    for level in reversed(levels):
        worth = _back_up(level, worth, judge)
    return int(actions[np.argmax(worth)])


def _can_grow(levels: list[Level], is_opening: bool, work: int) -> bool:
    games, _, branches = levels[-1]
    nodes = int(branches.sum())
    if is_opening:
        return 0 < nodes <= OPENING_NODES and len(levels) < OPENING_DEPTH
    return 0 < nodes * (NODE_WORK + LEAST_PLAYOUTS * (games.left - 1)) <= work


def _back_up(level: Level, below: Values, judge: Judge) -> Values:
    games, _, branches = level
    going = branches > 0
    worth = np.zeros(games.size) if going.all() else judge.finished(games)
    firsts = (np.cumsum(branches) - branches)[going]
    mean = np.add.reduceat(below, firsts) / branches[going]
    ours = np.maximum.reduceat(below, firsts)
    theirs = CAUTION * np.minimum.reduceat(below, firsts) + (1 - CAUTION) * mean
    worth[going] = np.where(unpack(games.own_turn, games.size)[going], ours, theirs)
    return worth
