"""A population that evolves by playing itself, one game at a time. Both networks are trained with it."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

FIRST_SPREAD = 0.5  # the standard deviation of the first generation's genes


class Population:
    """`size` is even. In each round everyone meets one random rival twice, once with each colour.

    After `rounds` rounds the best `survivors` stay, first in `genomes`, and their children replace the rest.
    """

    def __init__(
        self, rng: np.random.Generator, genes: int, size: int, survivors: int, rounds: int, mutation: float
    ) -> None:
        self._rng = rng
        self._survivors = survivors
        self._rounds = rounds
        self._mutation = mutation
        self.genomes: NDArray[np.float64] = rng.normal(0, FIRST_SPREAD, (size, genes))
        self.generation = 0
        self._start_generation()

    def _start_generation(self) -> None:
        size = len(self.genomes)
        self.scores = [0] * size  # wins less losses
        self._games: list[tuple[int, int, int]] = []
        for _ in range(self._rounds):
            for one, another in self._rng.permutation(size).reshape(-1, 2).tolist():
                seed = int(self._rng.integers(2**32))
                self._games += [(one, another, seed), (another, one, seed)]

    @property
    def next_game(self) -> tuple[int, int, int]:
        """Who has black, who has white, and a seed for the opening, which both games of a pair share."""
        return self._games[-1]

    def record(self, winner: int) -> None:
        """The result of `next_game`: 1 if black won, -1 if white did, 0 for a draw."""
        black, white, _ = self._games.pop()
        self.scores[black] += winner
        self.scores[white] -= winner
        if not self._games:
            self._breed()
            self.generation += 1
            self._start_generation()

    def _breed(self) -> None:
        # The sort is stable, so a child has to beat a survivor to take its place.
        ranking = sorted(range(len(self.genomes)), key=self.scores.__getitem__, reverse=True)
        parents = self.genomes[ranking[: self._survivors]]
        couples = self._rng.integers(len(parents), size=(len(ranking) - len(parents), 2))
        children = parents[couples].mean(axis=1)
        children += self._rng.normal(0, self._mutation, children.shape)
        self.genomes = np.concatenate([parents, children])
