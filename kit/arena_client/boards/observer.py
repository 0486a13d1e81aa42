"""The ideal observer: what finished games prove about a hidden objective."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from arena_client.boards.objectives import Objective, counts_in
from arena_client.engine import Position


class Observer:
    """It knows that a region was drawn evenly and then one of its `choices`, so its posterior is exact.

    `weights` has the objectives that are still possible, each in proportion to its chance.
    """

    def __init__(self, choices: Mapping[str, Sequence[Objective]]) -> None:
        self.weights = {each: 1 / len(in_region) for in_region in choices.values() for each in in_region}

    def winners(self, ending: Position) -> dict[Objective, int]:
        """By each objective that is still possible."""
        counts = {name: counts_in(name, ending) for name in {each.share_of for each in self.weights}}
        return {each: each.winner(counts[each.share_of]) for each in self.weights}

    def see(self, ending: Position, winner: int) -> None:
        winners = self.winners(ending)
        self.weights = {each: weight for each, weight in self.weights.items() if winners[each] == winner}

    def chance(self, objective: Objective) -> float:
        return self.weights.get(objective, 0) / sum(self.weights.values())
