"""Self-play as experiment. Moving for both colours, the agent can play out any game that it has imagined."""

from __future__ import annotations

import numpy as np
from batch import Batch
from belief import Belief
from lanes import Integers, unpack

CANDIDATES = 1024  # random games imagined for each experiment
MOST_EXPERIMENTS = 30
MOST_FRUITLESS = 5  # searches for a game with something to teach


class Experimenter:
    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._experiments = self._fruitless = 0
        self._script: list[int] | None = None  # the moves to come in this game, last first

    @property
    def is_curious(self) -> bool:
        return self._experiments < MOST_EXPERIMENTS and self._fruitless < MOST_FRUITLESS

    @property
    def wants_to_plan(self) -> bool:
        return self._script is None and self.is_curious

    def plan(self, position: Batch, belief: Belief) -> None:
        """Picks the game whose final share comes nearest to halving what the threshold could be."""
        games = position.select(np.zeros(CANDIDATES, np.intp))
        moves = games.play_out(self._rng)
        lessons = belief.lesson(*games.counts())
        best = int(np.argmax(lessons))
        word, lane = divmod(best, 64)
        chosen = unpack(np.array([move[:, word : word + 1] for move in moves]), 64)[:, :, lane]
        self._script = [int(action) for action in chosen.nonzero()[1][::-1]]
        self._experiments += 1
        self._fruitless += not lessons[best]

    def next_move(self, actions: Integers) -> int:
        if self._script:
            action = self._script.pop()
            if action in actions:
                return action
            self._script.clear()  # the rules are not as supposed
        return int(actions[int(self._rng.random() * len(actions))])

    def end_game(self) -> None:
        self._script = None
