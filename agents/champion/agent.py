"""The champion: finds the rules by experiment in self-play, then searches for the winning band."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from batch import Batch
from belief import Belief
from experiments import Experimenter
from geometry import Geometry
from lanes import Flags, Integers, unpack
from tree import best_move


class Turn(NamedTuple):
    """A call to `act`, with what was inferred from the one before."""

    discs: Flags
    placements: int
    is_self_play: bool
    is_second: bool  # in a row, under `fewer_consecutive`


class Agent:
    def prepare(self, env_info: Any) -> None:
        self.board = Geometry(env_info.rows, env_info.cols, env_info.obstacles)
        self.belief = Belief()
        self.fewer_consecutive = False
        self._rng = np.random.default_rng(np.random.randint(2**31))  # the arena seeds numpy.random
        self._experimenter = Experimenter(self._rng)
        self._first_moves: dict[Belief, int] = {}
        self._last: tuple[Turn, int] | None = None

    def act(self, obs: Any, action_mask: Any) -> int:
        turn = self._read(obs)
        actions = action_mask.nonzero()[0]
        self.belief = self.belief.after_reaching(turn.placements + 1)
        action = self._experiment(turn, actions) if turn.is_self_play else self._compete(turn, actions)
        self._last = turn, action
        return action

    def observe_outcome(self, outcome: Any) -> None:
        black, white = outcome.black_discs, outcome.white_discs
        belief = self.belief.after_outcome(outcome.winner, black, white)
        self.belief = belief.after_ending(black + white - self.board.start_discs, self.board.room)
        self._experimenter.end_game()
        self._last = None

    def _read(self, obs: Any) -> Turn:
        discs = obs[:2].reshape(2, -1).astype(np.uint8)
        placements = int(np.count_nonzero(discs)) - self.board.start_discs
        if self._last is None or placements != self._last[0].placements + 1:
            return Turn(discs, placements, is_self_play=False, is_second=False)
        last, action = self._last
        if discs[1, action]:  # only in self-play is the disc just placed shown as the other side's
            return Turn(discs, placements, is_self_play=True, is_second=False)
        turn = Turn(discs, placements, last.is_self_play, is_second=False)
        is_behind = np.count_nonzero(discs[0]) < np.count_nonzero(discs[1])
        if is_behind and turn.is_self_play and not self.fewer_consecutive and self._experimenter.is_curious:
            position = self._position(turn)
            self.fewer_consecutive = bool(position.legal(position.other, position.mover).any())
        return turn._replace(is_second=self.fewer_consecutive and is_behind and not last.is_second)

    def _experiment(self, turn: Turn, actions: Integers) -> int:
        if self._experimenter.wants_to_plan:
            self._experimenter.plan(self._checked_position(turn, actions), self.belief)
        return self._experimenter.next_move(actions)

    def _compete(self, turn: Turn, actions: Integers) -> int:
        if len(actions) == 1:
            return int(actions[0])
        if turn.placements:
            return best_move(self._checked_position(turn, actions), actions, self.belief, self._rng)
        # Nothing tells self-play from a real game yet, so this move is searched once and remembered.
        if self.belief not in self._first_moves:
            self._first_moves[self.belief] = best_move(self._position(turn), actions, self.belief, self._rng)
        return self._first_moves[self.belief]

    def _position(self, turn: Turn) -> Batch:
        left = (self.belief.turn_limit or self.board.room) - turn.placements
        return Batch.of_one(self.board, turn.discs, left, self.fewer_consecutive, turn.is_second)

    def _checked_position(self, turn: Turn, actions: Integers) -> Batch:
        """A legal move that the board doesn't explain shows that captures go through obstacles."""
        board, position = self.board, self._position(turn)
        if unpack(position.legal(position.mover, position.other), 1)[actions].all():
            return position
        self.board = Geometry(board.rows, board.cols, board.obstacles, through_obstacles=True)
        return self._position(turn)
