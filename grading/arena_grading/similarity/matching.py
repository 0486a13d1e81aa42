"""Which works share code, and how much."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from arena_grading.similarity.fingerprints import Fingerprint, PlacedFingerprint, common_hashes, fingerprint
from arena_grading.similarity.skeletons import Source

DEFAULT_SHARE = 0.3
# A shorter match, under about four lines, can come from a common idiom or the same small edit to the
# template. The minimum of distinct hashes excludes tables such as "0, 0, 0".
MIN_SHARED = 100
MIN_HASHES = 50
# Padding lowers both sides' shares, but not the count of common hashes. So that count is also judged as a
# share of this number, which is about the hashes in 200 lines.
UNPADDED_HASHES = 2000


@dataclass(frozen=True)
class Work:
    """A work with `is_source` may have been copied from, but is not itself a suspect."""

    name: str
    fingerprint: Fingerprint
    submission_id: int | None = None
    is_source: bool = False
    source: Source | None = None

    @classmethod
    def of(
        cls, name: str, source: Source, submission_id: int | None = None, *, is_source: bool = False
    ) -> "Work":
        return cls(name, fingerprint(source.skeleton), submission_id, is_source, source)


@dataclass(frozen=True)
class Pair:
    """`first` is a student's. `shares` are the parts of each work's own code that the other has too."""

    first: Work
    second: Work
    shares: tuple[float, float]
    shared: int


def similar_pairs(works: Sequence[Work], min_share: float = DEFAULT_SHARE) -> list[Pair]:
    """The larger share ranks a pair, so that padding a copy does not hide it."""
    in_order = sorted(works, key=lambda work: (work.is_source, work.name))
    pairs = [
        pair
        for first, second in itertools.combinations(in_order, 2)
        if not first.is_source and (pair := _compare(first, second, min_share))
    ]
    return sorted(pairs, key=lambda pair: (-round(max(pair.shares), 2), -pair.shared))


def _compare(first: Work, second: Work, min_share: float) -> Pair | None:
    common = common_hashes(first.fingerprint.hashes, second.fingerprint.hashes)
    count = len(common[0])
    if count < MIN_HASHES:
        return None
    lengths, shares = [], []
    for side, indices in zip((first.fingerprint, second.fingerprint), common, strict=True):
        if isinstance(side, PlacedFingerprint):
            lengths.append(int(side.matched(indices).sum()))
            shares.append(lengths[-1] / max(side.size, 1))
        else:
            shares.append(count / len(side.hashes))
    if min(lengths) < MIN_SHARED or max(*shares, count / UNPADDED_HASHES) < min_share:
        return None
    return Pair(first, second, (shares[0], shares[1]), min(lengths))
