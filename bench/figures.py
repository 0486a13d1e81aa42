"""A measurement beside its peer, and the ways of taking one."""

import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Figure:
    """A target bounds the ratio, or where there is no peer the figure itself."""

    what: str
    unit: str
    ours: float
    peer: float | None = None
    ratio: float | None = None
    at_most: float | None = None
    at_least: float | None = None

    @classmethod
    def cost(
        cls, what: str, unit: str, ours: Sequence[float], peer: Sequence[float], at_most: float | None = None
    ) -> Self:
        """How many times as much ours takes. The two lists are from turns that were taken in pairs."""
        medians = statistics.median(ours), statistics.median(peer)
        return cls(what, unit, *medians, _median_ratio(ours, peer), at_most=at_most)

    @classmethod
    def speed(
        cls, what: str, unit: str, ours: Sequence[float], peer: Sequence[float], at_least: float | None = None
    ) -> Self:
        """How many times as fast ours is."""
        medians = statistics.median(ours), statistics.median(peer)
        return cls(what, unit, *medians, _median_ratio(peer, ours), at_least=at_least)

    @property
    def met(self) -> bool:
        value = self.ours if self.ratio is None else self.ratio
        return (self.at_most is None or value <= self.at_most) and value >= (self.at_least or 0)


def _median_ratio(above: Sequence[float], below: Sequence[float]) -> float:
    """By pairs, so that a machine whose speed drifts slows both sides of each ratio."""
    return statistics.median(one / other for one, other in zip(above, below, strict=True))


def in_turns(
    turns: int, *works: Callable[[], float], per: float = 1, clock: Callable[[], float] = time.perf_counter
) -> list[list[float]]:
    """For each work, its time a step in each turn, in `per` seconds. A work returns its number of steps."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(turns + 1):
        for work, taken in zip(works, times, strict=True):
            started = clock()
            steps = work()
            taken.append((clock() - started) / steps / per)
    return [taken[1:] for taken in times]  # the first turn warms up
