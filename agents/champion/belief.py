"""What the outcomes so far say about winning."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from lanes import Integers, Values

DRAW_WORTH = 0.3  # less than a league's half point, since a trial counts wins alone
NO_CEILING = 1.25  # above any share, by enough to leave plain Othello a fair part of the prior


@dataclass(frozen=True)
class Belief:
    """A game is decided if the leader's share of the discs is below a threshold: K, or else 1 - K.

    The threshold lies above `decided`, the largest share that had a winner, and no higher than `drawn`.
    """

    direction: int = 0  # 1 if the leader wins, -1 if it loses, 0 until a game has had a winner
    decided: float = 0.5
    drawn: float = NO_CEILING
    longest: int = 0  # the most placements that any game has had
    turn_limit: int | None = None

    def after_outcome(self, winner: int, black: int, white: int) -> Belief:
        if black == white:
            return self
        share = max(black, white) / (black + white)
        if not winner:
            return replace(self, drawn=min(self.drawn, share))
        return replace(self, direction=winner if black > white else -winner, decided=max(self.decided, share))

    def after_ending(self, placements: int, room: int) -> Belief:
        """A game that left cells empty is taken to have met a limit, until one goes further."""
        if placements < self.longest:
            return self
        return replace(self, longest=placements, turn_limit=placements if placements < room else None)

    def after_reaching(self, placements: int) -> Belief:
        return self if placements <= self.longest else replace(self, longest=placements, turn_limit=None)

    def worth(self, own: Integers | Values, theirs: Integers | Values) -> Values:
        """Of these final counts, from 0 for a sure loss to 1 for a sure win."""
        chance = np.clip((self.drawn - _share(own, theirs)) / max(self.drawn - self.decided, 1e-9), 0, 1)
        result = np.sign(own - theirs) * (self.direction or 1)
        worth: Values = DRAW_WORTH + chance * result * np.where(result > 0, 1 - DRAW_WORTH, DRAW_WORTH)
        return worth

    def lesson(self, own: Integers, theirs: Integers) -> Values:
        """How much of the threshold's range these final counts are sure to rule out."""
        share = _share(own, theirs)
        ruled_out: Values = np.maximum(np.minimum(share - self.decided, self.drawn - share), 0)
        return ruled_out


def _share(own: Integers | Values, theirs: Integers | Values) -> Values:
    share: Values = np.maximum(own, theirs) / np.maximum(own + theirs, 1)
    return share
