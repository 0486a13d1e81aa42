"""The pairings that a heat has left."""

from collections import Counter, defaultdict
from collections.abc import Iterable

Pair = tuple[str, str]


class UnplayedPairings:
    def __init__(self, pairs: Iterable[Pair]) -> None:
        # Nested by first handle, since a tuple per pair would take megabytes in a large class.
        self._left: dict[str, dict[str, None]] = defaultdict(dict)
        self._counts: Counter[str] = Counter()
        for first, second in pairs:
            self._left[first][second] = None
            self._counts.update((first, second))

    def has_games(self, handle: str) -> bool:
        return self._counts[handle] > 0

    def has_games_with(self, handle: str, others: Iterable[str]) -> bool:
        """Whether `handle` has an unplayed pairing with any of `others`."""
        return any(self.between(handle, other) for other in others)

    def between(self, one: str, other: str) -> Pair | None:
        return next(filter(self._has, ((one, other), (other, one))), None)

    def remove(self, pair: Pair) -> None:
        del self._left[pair[0]][pair[1]]
        self._counts.subtract(pair)

    def withdraw(self, handle: str) -> None:
        for other in self._counts:
            if pair := self.between(handle, other):
                self.remove(pair)

    def _has(self, pair: Pair) -> bool:
        return pair[1] in self._left.get(pair[0], ())
