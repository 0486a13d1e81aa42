"""Guesses what unfinished games are worth, from 0 for a sure loss to 1 for a sure win."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from batch import Batch
from belief import Belief
from lanes import Plane, Values, count

# Having more moves than the opponent is what lets a side steer, whatever share it steers for.
OPENING_MOBILITY = 0.5
LATE_MOBILITY = 0.3
MOBILITY_FADES_FROM = 10  # placements to go
SHORT_GAME = 30  # placements, too few for mobility to pay

CORNER_DISCS = 3.84  # how far a corner moves the final count
GATE_CORNERS = 0.25  # what a disc that opens a corner to the other side costs
SHARE_SPREAD = 0.1  # the standard deviation of the final share, seen from the opening
SHARES: Values = np.linspace(0, 1, 201, dtype=np.float64)


def by_playouts(games: Batch, belief: Belief, rng: np.random.Generator, work: int) -> Values:
    """The mean worth of as many random games as `work` placements allow."""
    copies = max(1, work // (games.left * (games.size + 7)))
    playouts = games.repeated(copies)
    playouts.play_out(rng)
    worth: Values = belief.worth(*playouts.counts()).reshape(copies, -1).mean(axis=0)[: games.size]
    if belief.turn_limit and belief.turn_limit < SHORT_GAME:
        return worth
    return _with_mobility(games, worth, LATE_MOBILITY * min(1, games.left / MOBILITY_FADES_FROM))


def by_position(games: Batch, belief: Belief) -> Values:
    """Corners predict a final share, which is worth more the nearer it lies to the winning band."""
    own, theirs = games.discs()
    board = games.board
    still_empty = ~(own | theirs)[board.gated_corners]

    def corners(discs: Plane) -> Values:
        gates = count(discs[board.gates] & still_empty, games.size)
        return count(discs[board.corners], games.size) - GATE_CORNERS * gates

    share = 0.5 + CORNER_DISCS * (corners(own) - corners(theirs)) / board.free_cells
    return _with_mobility(games, np.interp(share, SHARES, _worth_of_shares(belief)), OPENING_MOBILITY)


def _with_mobility(games: Batch, worth: Values, weight: float) -> Values:
    own, theirs = games.discs()
    own_moves, their_moves = (
        count(games.legal(*sides), games.size) for sides in ((own, theirs), (theirs, own))
    )
    mixed: Values = (1 - weight) * worth + weight * (own_moves + 1) / (own_moves + their_moves + 2)
    return mixed


@lru_cache(maxsize=1)
def _worth_of_shares(belief: Belief) -> Values:
    nearness = np.exp(-0.5 * ((SHARES[:, None] - SHARES) / SHARE_SPREAD) ** 2)
    worth: Values = nearness @ belief.worth(SHARES, 1 - SHARES) / nearness.sum(axis=1)
    return worth
