"""The pairings that a heat has left."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterable

Pair = tuple[str, str]


class UnplayedPairings:
    def __init__(self, pairs: Iterable[Pair]) -> None:
        self._left = dict.fromkeys(pairs)
        self._counts = Counter(itertools.chain.from_iterable(self._left))

    def has_games(self, handle: str) -> bool:
        return self._counts[handle] > 0

    def has_games_with(self, handle: str, others: Iterable[str]) -> bool:
        """Whether it has yet to meet any of them."""
        return any((handle, other) in self._left or (other, handle) in self._left for other in others)

    def among(self, handles: Collection[str]) -> list[Pair]:
        return [pair for pair in self._left if pair[0] in handles and pair[1] in handles]

    def remove(self, pair: Pair) -> None:
        del self._left[pair]
        self._counts.subtract(pair)

    def withdraw(self, handle: str) -> None:
        for pair in [pair for pair in self._left if handle in pair]:
            self.remove(pair)
