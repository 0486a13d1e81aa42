"""The PPO baseline: one network plays both colours and learns from who won, starting afresh in each trial."""

from __future__ import annotations

import random
from typing import Any

import numpy as np
from actor_critic import ActorCritic
from episodes import Episode, GameRecorder
from ppo import Learner

GAMES_PER_UPDATE = 20


class Agent:
    def prepare(self, env_info: Any) -> None:
        rows, cols = env_info["rows"], env_info["cols"]
        self.rng = np.random.default_rng(random.getrandbits(64))  # the host seeds `random`
        self.network = ActorCritic(inputs=2 * rows * cols, actions=rows * cols, rng=self.rng)
        self.learner = Learner(self.network, self.rng)
        self.recorder = GameRecorder(rows, cols, env_info["obstacles"])
        self.games: list[list[Episode]] = []  # played since the last update
        self.frozen = False

    def act(self, obs: Any, action_mask: Any) -> int:
        board = obs[:2].flatten()  # the third plane, the obstacles, never changes in a trial
        legal = action_mask.astype(bool)
        moves = legal.nonzero()[0]
        logits = self.network.forward(board).logits[moves]
        if self.frozen:
            return int(moves[logits.argmax()])
        # The largest logit after Gumbel noise is a sample from their softmax.
        action = int(moves[(logits + self.rng.gumbel(size=len(moves))).argmax()])
        self.recorder.add(board, legal, action)
        return action

    def observe_outcome(self, outcome: Any) -> None:
        if self.frozen:
            return
        episodes = self.recorder.finish(outcome["winner"], outcome["black_discs"] + outcome["white_discs"])
        if episodes:
            self.games.append(episodes)
        if len(self.games) == GAMES_PER_UPDATE:
            self.learner.update([episode for game in self.games for episode in game])
            self.games = []

    def freeze(self) -> None:
        self.frozen = True
