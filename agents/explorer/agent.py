"""The explorer: keeps a posterior over objectives, plays the games that teach it most, and searches."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from batch import Batch
from experiments import most_telling_game
from geometry import Geometry
from judge import Judge
from lanes import Flags, Integers, unpack
from posterior import Posterior
from search import FROZEN, LEARNING, best_move

MAX_EXPERIMENTS = 64
MAX_FRUITLESS = 8  # searches for a game with something to teach
MIN_BITS = 1e-4


class Turn(NamedTuple):
    """A call to `act`, with what was inferred from the one before."""

    discs: Flags
    placements: int
    is_self_play: bool
    color: int  # known only in self-play
    is_second: bool = False  # in a row, under `fewer_consecutive`


class Agent:
    def prepare(self, env_info: Any) -> None:
        self.board = Geometry(env_info.rows, env_info.cols, env_info.obstacles)
        self.posterior = Posterior.prior(self.board)
        self.fewer_consecutive = False
        self.length = self.board.room  # the most placements that a game can have
        self._longest = self._experiments = self._fruitless = 0
        self._rng = np.random.default_rng(np.random.randint(2**31))  # the arena seeds numpy.random
        self._script: list[int] | None = None  # the moves to come in this game
        self._last: tuple[Turn, int] | None = None
        self._effort = LEARNING
        self._forget_plans()
        self._prior = self.posterior

    def tell(self, objective: dict[str, Any]) -> None:
        """Only `arena benchmark --tell` calls this, to measure what the search could do."""
        self.posterior = Posterior.certain(
            self.board, objective["share_of"], objective["k_from"], objective["k"]
        )
        self.length = min(self.board.room, objective["turn_limit"] or self.board.room)

    def act(self, obs: Any, action_mask: Any) -> int:
        turn = self._read(obs)
        actions = action_mask.nonzero()[0]
        if turn.placements >= self.length:  # the games so far had died early
            self.length = self.board.room
            self._forget_plans()
        self._longest = max(self._longest, turn.placements + 1)
        action = self._experiment(turn, actions) if turn.is_self_play else self._compete(turn, actions)
        self._last = turn, action
        return action

    def observe_outcome(self, outcome: Any) -> None:
        before = self.posterior, self.length
        placements = outcome.black_discs + outcome.white_discs - self.board.start_discs
        if placements >= self._longest:
            self._longest = self.length = placements
        # After an opponent's last move, the last position is not known.
        if self._last and self._last[0].is_self_play and self._last[0].placements + 1 == placements:
            turn, action = self._last
            last = self._position(turn).after(np.zeros(1, np.intp), np.array([action]))
            own, theirs = (unpack(side, 1)[:, 0] for side in last.discs())
            self.posterior = self.posterior.after(own, theirs, outcome.winner * turn.color)
        if before != (self.posterior, self.length):
            self._forget_plans()
        self._script = self._last = None

    def freeze(self) -> None:
        self._effort = FROZEN
        self._forget_plans()

    def _forget_plans(self) -> None:
        self._judge: Judge | None = None
        self._first_move: int | None = None

    def _read(self, obs: Any) -> Turn:
        discs = obs[:2].reshape(2, -1).astype(np.uint8)
        placements = int(np.count_nonzero(discs)) - self.board.start_discs
        if self._last is None or placements != self._last[0].placements + 1:
            return Turn(discs, placements, is_self_play=False, color=1)
        last, action = self._last
        if discs[1, action]:  # only in self-play is the disc just placed shown as the other side's
            return Turn(discs, placements, is_self_play=True, color=-last.color)
        turn = Turn(discs, placements, last.is_self_play, last.color)
        is_behind = np.count_nonzero(discs[0]) < np.count_nonzero(discs[1])
        if is_behind and turn.is_self_play and not self.fewer_consecutive and self._is_curious:
            position = self._position(turn)
            self.fewer_consecutive = bool(position.legal(position.other, position.mover).any())
        return turn._replace(is_second=self.fewer_consecutive and is_behind and not last.is_second)

    @property
    def _is_curious(self) -> bool:
        return self._experiments < MAX_EXPERIMENTS and self._fruitless < MAX_FRUITLESS

    def _experiment(self, turn: Turn, actions: Integers) -> int:
        if self._script is None and self._is_curious:
            position = self._checked_position(turn, actions)
            self._script, bits = most_telling_game(position, self.posterior, self._rng)
            self._experiments += 1
            self._fruitless += bits < MIN_BITS
        if self._script:
            if (action := self._script.pop(0)) in actions:
                return action
            self._script.clear()  # the rules are not as supposed
        return int(actions[int(self._rng.random() * len(actions))])

    def _compete(self, turn: Turn, actions: Integers) -> int:
        # With nothing learnt, every first move is as good as another.
        if len(actions) == 1 or (not turn.placements and self.posterior is self._prior):
            return int(actions[0])
        # Nothing tells self-play from a real game at its first move, so that is searched once and remembered.
        if not turn.placements and self._first_move is not None:
            return self._first_move
        position = self._checked_position(turn, actions)
        self._judge = self._judge or Judge(self.posterior, position, self._effort.mobility, self._rng)
        action = best_move(position, actions, self._judge, self._effort)
        if not turn.placements:
            self._first_move = action
        return action

    def _position(self, turn: Turn) -> Batch:
        left = self.length - turn.placements
        return Batch.of_one(self.board, turn.discs, left, self.fewer_consecutive, turn.is_second)

    def _checked_position(self, turn: Turn, actions: Integers) -> Batch:
        """A legal move that the board doesn't explain shows that captures go through obstacles."""
        board, position = self.board, self._position(turn)
        if unpack(position.legal(position.mover, position.other), 1)[actions].all():
            return position
        self.board = Geometry(board.rows, board.cols, board.obstacles, through_obstacles=True)
        self._forget_plans()
        return self._position(turn)
