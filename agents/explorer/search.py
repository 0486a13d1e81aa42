"""Chooses a move: grows a tree level by level, judges its leaves, and backs their worth up."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from batch import Batch
from judge import Judge
from lanes import Flags, Integers, Values, unpack

HORIZON = 26  # with more placements to go, random games say less than the position does
NODE_WORK = 8
LEAST_PLAYOUTS = 16
LAST_PLACEMENTS = 10


class Effort(NamedTuple):
    """Work is counted in placements of a random game, so that a seed gives the same play at any speed."""

    work: int
    last_work: int  # for each of the LAST_PLACEMENTS, where searching to the end may settle the game
    opening_nodes: int
    opening_depth: int
    caution: float  # the chance that the opponent finds its best move; otherwise it plays any
    mobility: float  # it matters less against a weak opponent


LEARNING = Effort(
    work=80_000, last_work=160_000, opening_nodes=600, opening_depth=4, caution=0.2, mobility=0.6
)
FROZEN = Effort(work=240_000, last_work=600_000, opening_nodes=1500, opening_depth=5, caution=0.7, mobility=1)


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


def best_move(root: Batch, actions: Integers, judge: Judge, effort: Effort) -> int:
    is_opening = root.left > HORIZON
    work = effort.last_work if root.left <= LAST_PLACEMENTS else effort.work
    levels = [Level.of(root.after(np.zeros_like(actions), actions))]
    while _can_grow(levels, effort) if is_opening else _can_play_out(levels[-1], work):
        levels.append(levels[-1].below())
    games, _, branches = levels.pop()
    worth = judge.finished(games)
    if branches.any():
        guess = judge.by_position(games) if is_opening else judge.by_playouts(games, work)
        worth = np.where(branches > 0, guess, worth)
    for level in reversed(levels):
        worth = _back_up(level, worth, judge, effort.caution)
    return int(actions[np.argmax(worth)])


def _can_grow(levels: list[Level], effort: Effort) -> bool:
    return 0 < int(levels[-1].branches.sum()) <= effort.opening_nodes and len(levels) < effort.opening_depth


def _can_play_out(level: Level, work: int) -> bool:
    """Whether there is enough work to judge each game of the level below."""
    return 0 < int(level.branches.sum()) * (NODE_WORK + LEAST_PLAYOUTS * (level.games.left - 1)) <= work


def _back_up(level: Level, below: Values, judge: Judge, caution: float) -> Values:
    games, _, branches = level
    going = branches > 0
    worth = np.zeros(games.size) if going.all() else judge.finished(games)
    firsts = (np.cumsum(branches) - branches)[going]
    mean = np.add.reduceat(below, firsts) / branches[going]
    ours = np.maximum.reduceat(below, firsts)
    theirs = caution * np.minimum.reduceat(below, firsts) + (1 - caution) * mean
    worth[going] = np.where(unpack(games.own_turn, games.size)[going], ours, theirs)
    return worth
