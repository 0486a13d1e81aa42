"""Many games on one board, played in step."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from geometry import Geometry
from lanes import Flags, Integers, Plane, count, pack, pick_one, tile, union, unpack


@dataclass
class Batch:
    """`own_turn` has the lanes where the side that is searching moves, and `left` counts placements.

    `second_turn` has the lanes that are moving again under `fewer_consecutive`, where that rule holds.
    """

    board: Geometry
    size: int
    left: int
    fewer_consecutive: bool
    planes: Plane  # the mover's discs, the other side's, own_turn and second_turn, stacked

    def __post_init__(self) -> None:
        rows = self.board.cells + 1
        self.mover, self.other = self.planes[:rows], self.planes[rows:-2]
        self.own_turn, self.second_turn = self.planes[-2], self.planes[-1]

    @classmethod
    def of_one(
        cls, board: Geometry, discs: Flags, left: int, fewer_consecutive: bool, second_turn: bool = False
    ) -> Batch:
        """`discs` has two rows: the mover's and the other side's."""
        flags = np.concatenate([discs[0], [0], discs[1], [0, 1, second_turn]]).astype(np.uint8)
        return cls(board, 1, left, fewer_consecutive, pack(flags[:, None]))

    def discs(self) -> tuple[Plane, Plane]:
        """The searcher's and its opponent's."""
        swapped = (self.mover ^ self.other) & ~self.own_turn
        return self.mover ^ swapped, self.other ^ swapped

    def counts(self) -> tuple[Integers, Integers]:
        own, theirs = self.discs()
        return count(own, self.size), count(theirs, self.size)

    def legal(self, mover: Plane, other: Plane) -> Plane:
        return self.board.legal(self.board.runs(mover, other), mover | other)

    def pass_and_list_moves(self) -> Flags:
        """Passes where the mover must, and gives the legal moves. A game that has none is over."""
        if not self.left:
            return np.zeros((len(self.mover), self.size), np.uint8)
        legal = self.legal(self.mover, self.other)
        stuck = ~union(legal)
        if unpack(stuck, self.size).any():
            self._hand_over(stuck)
            legal = self.legal(self.mover, self.other)
        return unpack(legal, self.size)

    def select(self, games: Integers) -> Batch:
        return replace(self, size=len(games), planes=pack(unpack(self.planes, self.size).take(games, axis=1)))

    def after(self, games: Integers, actions: Integers) -> Batch:
        """A new batch, with each of `actions` played in the corresponding one of `games`."""
        batch = self.select(games)
        batch.left -= 1
        move = np.zeros((len(self.mover), batch.size), np.uint8)
        move[actions, np.arange(batch.size)] = 1
        batch._play(self.board.runs(batch.mover, batch.other), pack(move))
        return batch

    def repeated(self, copies: int) -> Batch:
        """Each copy is padded with up to seven meaningless games."""
        lanes = self.size + -self.size % 8
        return replace(self, size=lanes * copies, planes=tile(self.planes, lanes, copies))

    def play_out(self, rng: np.random.Generator) -> list[Plane]:
        """Finishes every game with random moves, and returns them. A pass is a move with no cell."""
        # Passes put the games out of step, so row n has the lanes with more than n placements to go.
        to_go = np.zeros((self.left + 1, len(self.own_turn)), np.uint64)
        to_go[:-1] = pack(np.ones(self.size, np.uint8))
        passed = np.zeros_like(self.own_turn)
        moves = []
        while to_go[0].any():
            runs = self.board.runs(self.mover, self.other)
            move = pick_one(self.board.legal(runs, self.mover | self.other) & to_go[0], rng)
            self._play(runs, move)
            moves.append(move)
            passes = ~union(move)
            to_go[:-1] = to_go[1:] | to_go[:-1] & passes
            to_go &= ~(passes & passed)
            passed = passes
        return moves

    def _play(self, runs: Plane, move: Plane) -> None:
        gains = self.board.gains(runs, move)
        self.mover |= gains
        self.other &= ~gains
        again = np.zeros_like(self.own_turn)
        if self.fewer_consecutive:
            behind = count(self.mover, self.size) < count(self.other, self.size)
            again = pack(behind.view(np.uint8)) & union(move) & ~self.second_turn
        self._hand_over(~again)
        self.second_turn |= again

    def _hand_over(self, lanes: Plane) -> None:
        swapped = (self.mover ^ self.other) & lanes
        self.mover ^= swapped
        self.other ^= swapped
        self.own_turn ^= lanes
        self.second_turn &= ~lanes
