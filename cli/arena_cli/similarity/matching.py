"""Which works share code, and how much."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from arena_cli.similarity.fingerprints import Numbers
from arena_cli.similarity.works import Work

# Less is what the same small edit to the template, or a common idiom, gives by chance. In filtered
# characters this is about four lines. The count of distinct hashes keeps out tables of "0, 0, 0".
LEAST_SHARED = 100
LEAST_HASHES = 50


@dataclass(frozen=True)
class Pair:
    """`first` is a student's. `shares` are the parts of each work's own code that the other has too."""

    first: Work
    second: Work
    shares: tuple[float, float]
    shared: int

    @property
    def hashes(self) -> Numbers:
        return _common(self.first, self.second)


def similar_pairs(works: Sequence[Work], least_share: float) -> list[Pair]:
    """The larger share ranks a pair, so that padding a copy does not hide it."""
    pairs = []
    for first, second in itertools.combinations(
        sorted(works, key=lambda work: (work.is_source, work.name)), 2
    ):
        if first.is_source or len(hashes := _common(first, second)) < LEAST_HASHES:
            continue
        in_first, in_second = _matched(first, hashes), _matched(second, hashes)
        if (shared := min(in_first, in_second)) >= LEAST_SHARED:
            shares = in_first / first.size, in_second / second.size
            if max(shares) >= least_share:
                pairs.append(Pair(first, second, shares, shared))
    return sorted(pairs, key=lambda pair: (-round(max(pair.shares), 2), -pair.shared))


def _common(first: Work, second: Work) -> Numbers:
    return np.intersect1d(first.hashes, second.hashes, assume_unique=True)


def _matched(work: Work, hashes: Numbers) -> int:
    return sum(int(document.matched(hashes).sum()) for document in work.documents)
