"""Self-play as experiment. Moving for both colours, the agent can play out any game that it has imagined."""

from __future__ import annotations

import numpy as np
from batch import Batch
from lanes import unpack
from posterior import Posterior

CANDIDATES = 1024  # random games imagined for each experiment
MAX_OBJECTIVES = 384  # the likeliest, which the candidates are judged by


def most_telling_game(
    position: Batch, posterior: Posterior, rng: np.random.Generator
) -> tuple[list[int], float]:
    """The moves of the game whose result is hardest to foresee, and the bits that it would teach."""
    games = position.select(np.zeros(CANDIDATES, np.intp))
    moves = games.play_out(rng)
    likeliest = posterior.keeping(slice(MAX_OBJECTIVES))
    results = likeliest.results(*(unpack(side, CANDIDATES) for side in games.discs()))
    chances = np.array([likeliest.weight @ (results == result) for result in (-1, 0, 1)])
    bits = -(chances * np.log2(np.maximum(chances, 1e-12))).sum(axis=0)
    best = int(np.argmax(bits))
    word, lane = divmod(best, 64)
    chosen = unpack(np.array([move[:, word : word + 1] for move in moves]), 64)[:, :, lane]
    return [int(action) for action in chosen.nonzero()[1]], float(bits[best])
