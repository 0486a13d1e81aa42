"""Proximal policy optimisation: the advantages, the clipped objective, and the steps that follow it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from actor_critic import ActorCritic, Floats, Mask
from episodes import Episode
from numpy.typing import NDArray

EPOCHS = 4
MINIBATCH_MOVES = 64
GAE_LAMBDA = 0.95
CLIP = 0.2
VALUE_WEIGHT = 0.5
ENTROPY_WEIGHT = 0.01
MAX_GRADIENT_NORM = 0.5
LEARNING_RATE = 3e-4
ADAM_BETAS = 0.9, 0.999
ADAM_EPSILON = 1e-5

ILLEGAL_LOGIT = -1e9  # finite, so that the entropy's 0 * log 0 comes out as 0


class Batch(NamedTuple):
    """A row for each move."""

    boards: Floats
    legal: Mask
    actions: NDArray[np.intp]
    old_log_probs: Floats
    advantages: Floats
    returns: Floats

    def take(self, rows: NDArray[np.intp]) -> Batch:
        return Batch._make(column[rows] for column in self)


class Learner:
    def __init__(self, network: ActorCritic, rng: np.random.Generator) -> None:
        self.network = network
        self.rng = rng
        self.optimizer = Adam(network.parameters)

    def update(self, episodes: Sequence[Episode]) -> None:
        """`episodes` must have been played by the network as it is now."""
        batch = make_batch(self.network, episodes)
        moves = len(batch.actions)
        for _ in range(EPOCHS):
            # Even parts, so that a few moves left over never get a whole step to themselves.
            for rows in np.array_split(self.rng.permutation(moves), math.ceil(moves / MINIBATCH_MOVES)):
                self.optimizer.step(clip_norm(loss_gradients(self.network, batch.take(rows))))


def make_batch(network: ActorCritic, episodes: Sequence[Episode]) -> Batch:
    moves = [move for episode in episodes for move in episode.moves]
    boards = np.array([move.board for move in moves])
    legal = np.array([move.legal for move in moves])
    actions = np.array([move.action for move in moves])
    # The network has not changed since it played these, so one pass recovers what it thought then.
    forward = network.forward(boards)
    log_probs = log_policy(forward.logits, legal)[np.arange(len(moves)), actions]
    ends = np.cumsum([len(episode.moves) for episode in episodes])
    values = np.split(forward.values, ends[:-1])
    advantages = np.concatenate([gae(own, episode.reward) for own, episode in zip(values, episodes)])
    normalized = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    return Batch(boards, legal, actions, log_probs, normalized, returns=advantages + forward.values)


def gae(values: Floats, reward: float) -> Floats:
    """Generalised advantage estimates for one episode, undiscounted, whose only reward comes at its end."""
    advantages = np.diff(values, append=np.float32(reward))
    for step in reversed(range(len(values) - 1)):
        advantages[step] += GAE_LAMBDA * advantages[step + 1]
    return advantages


def log_policy(logits: Floats, legal: Mask) -> Floats:
    """Each row's log-softmax over its legal moves."""
    masked = np.where(legal, logits, ILLEGAL_LOGIT)
    masked -= masked.max(axis=1, keepdims=True)
    masked -= np.log(np.exp(masked).sum(axis=1, keepdims=True))
    return masked


def loss_gradients(network: ActorCritic, batch: Batch) -> list[Floats]:
    """The gradient, for each of the network's parameters, of the batch's mean of

    - min(ratio * advantage, clip(ratio, 1 - CLIP, 1 + CLIP) * advantage)
    + VALUE_WEIGHT * (value - return) ** 2
    - ENTROPY_WEIGHT * entropy
    """
    moves = len(batch.actions)
    played = np.arange(moves), batch.actions
    forward = network.forward(batch.boards)
    log_probs = log_policy(forward.logits, batch.legal)
    probs = np.exp(log_probs)

    ratios = np.exp(log_probs[played] - batch.old_log_probs)
    clipped = np.where(batch.advantages > 0, ratios > 1 + CLIP, ratios < 1 - CLIP)
    d_log_prob = np.where(clipped, 0, -ratios * batch.advantages)
    d_logits = -probs * d_log_prob[:, None]
    d_logits[played] += d_log_prob

    entropies = -(probs * log_probs).sum(axis=1, keepdims=True)
    d_logits += ENTROPY_WEIGHT * probs * (log_probs + entropies)

    d_values = 2 * VALUE_WEIGHT * (forward.values - batch.returns)
    return network.backward(forward, d_logits / moves, d_values / moves)


def clip_norm(gradients: list[Floats]) -> list[Floats]:
    norm = math.sqrt(sum(float(np.vdot(gradient, gradient)) for gradient in gradients))
    if norm <= MAX_GRADIENT_NORM:
        return gradients
    return [gradient * (MAX_GRADIENT_NORM / norm) for gradient in gradients]


class Adam:
    """Changes `parameters` in place."""

    def __init__(self, parameters: list[Floats]) -> None:
        self.parameters = parameters
        self.means = [np.zeros_like(parameter) for parameter in parameters]
        self.squares = [np.zeros_like(parameter) for parameter in parameters]
        self.steps = 0

    def step(self, gradients: list[Floats]) -> None:
        self.steps += 1
        mean_decay, square_decay = ADAM_BETAS
        rate = LEARNING_RATE / (1 - mean_decay**self.steps)
        square_correction = 1 / (1 - square_decay**self.steps)
        for parameter, gradient, mean, square in zip(self.parameters, gradients, self.means, self.squares):
            mean += (1 - mean_decay) * (gradient - mean)
            square += (1 - square_decay) * (gradient**2 - square)
            parameter -= rate * mean / (np.sqrt(square * square_correction) + ADAM_EPSILON)
