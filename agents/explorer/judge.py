"""What games are worth to the side that is searching, from 0 for a sure loss to 1 for a sure win."""

from __future__ import annotations

import numpy as np
from batch import Batch
from lanes import Plane, Values, count, unpack
from posterior import HALF, STEPS, Posterior, share_steps

# Having more moves than the opponent is what lets a side steer, whatever it steers for.
OPENING_MOBILITY = 0.5
LATE_MOBILITY = 0.3
MOBILITY_FADES_FROM = 10  # placements to go
SHORT_GAME = 30  # placements, too few for mobility to pay

SAMPLE_GAMES = 2048  # random games, which show what each corner does to a region's share
GATE_CORNERS = 0.25  # what a disc that opens a corner to the other side costs
OPENING_SPREAD = 25  # the standard deviation of the final share, in steps, seen from the opening
PLAYOUT_SPREAD = 1.0  # the same for each placement to go. A near miss at random can be steered home.


class Judge:
    """`start` is a position from the start of a game. `mobility` scales the weights of mobility."""

    def __init__(self, posterior: Posterior, start: Batch, mobility: float, rng: np.random.Generator) -> None:
        self._goals, self._rng, self._is_short = posterior.goals, rng, start.left < SHORT_GAME
        self._start, self._mobility = start, mobility
        self._blurred: dict[float, list[Values]] = {0: [worth for _, worth in self._goals]}
        self._corner_steps: list[Values] = []

    def finished(self, games: Batch, spread: float = 0) -> Values:
        own, theirs = (unpack(side, games.size) for side in games.discs())
        tables = zip(self._goals, self._tables(spread))
        worth: Values = np.sum(
            [table[share_steps(own, theirs, cells)] for (cells, _), table in tables], axis=0
        )
        return worth

    def by_playouts(self, games: Batch, work: int) -> Values:
        """The mean worth of as many random games as `work` placements allow."""
        copies = max(1, work // (games.left * (games.size + 7)))
        playouts = games.repeated(copies)
        playouts.play_out(self._rng)
        worth = self.finished(playouts, PLAYOUT_SPREAD * games.left).reshape(copies, -1).mean(axis=0)
        mobility = 0 if self._is_short else LATE_MOBILITY * min(1, games.left / MOBILITY_FADES_FROM)
        return _with_mobility(games, worth[: games.size], self._mobility * mobility)

    def by_position(self, games: Batch) -> Values:
        """Corners predict each region's final share, which is worth more the nearer it lies to its band."""
        own, theirs = games.discs()
        board = games.board
        still_empty = ~(own | theirs)[board.gated_corners]

        def lead(first: Plane, second: Plane) -> Values:
            difference: Values = unpack(first, games.size).astype(np.float64) - unpack(second, games.size)
            return difference

        corners = lead(own[board.corners], theirs[board.corners])
        gates = lead(own[board.gates] & still_empty, theirs[board.gates] & still_empty)
        worth = np.zeros(games.size)
        for effects, table in zip(self._effects_of_corners(), self._tables(OPENING_SPREAD)):
            steps = effects[board.corners] @ corners - GATE_CORNERS * effects[board.gated_corners] @ gates
            worth += np.interp(HALF + steps, STEPS, table)
        return _with_mobility(games, worth, self._mobility * OPENING_MOBILITY)

    def _tables(self, spread: float) -> list[Values]:
        if spread not in self._blurred:
            nearness = np.exp(-0.5 * ((STEPS[:, None] - STEPS) / spread) ** 2)
            self._blurred[spread] = [nearness @ worth / nearness.sum(axis=1) for _, worth in self._goals]
        return self._blurred[spread]

    def _effects_of_corners(self) -> list[Values]:
        """For each region, the steps that owning a cell adds to the final share. Only corners have any."""
        if not self._corner_steps:
            games, corners = self._start.select(np.zeros(SAMPLE_GAMES, np.intp)), self._start.board.corners
            games.play_out(self._rng)
            own, theirs = (unpack(side, games.size) for side in games.discs())
            owners = own[corners].astype(np.float64) - theirs[corners]
            products = owners @ owners.T + np.eye(len(owners))
            for cells, _ in self._goals:
                effects = np.zeros(len(corners))
                effects[corners] = np.linalg.solve(
                    products, owners @ (share_steps(own, theirs, cells) - HALF)
                )
                self._corner_steps.append(effects)
        return self._corner_steps


def _with_mobility(games: Batch, worth: Values, weight: float) -> Values:
    if not weight:
        return worth
    own, theirs = games.discs()
    own_moves, their_moves = (
        count(games.legal(*sides), games.size) for sides in ((own, theirs), (theirs, own))
    )
    mixed: Values = (1 - weight) * worth + weight * (own_moves + 1) / (own_moves + their_moves + 2)
    return mixed
