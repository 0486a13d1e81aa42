"""Hashes a skeleton's fixed-length runs, leaving out those in the code that every student is given."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from arena_grading.similarity.skeletons import read_text
from arena_grading.uploads.student_text import handed_out, plain_text

RUN_LENGTH = 30  # the shortest match, in characters of a skeleton
HASH_BITS = 48

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

Hashes = NDArray[np.uint64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Fingerprint:
    """`hashes` are sorted and distinct. Reference agents ship as hashes only."""

    hashes: Hashes


@dataclass(frozen=True)
class PlacedFingerprint(Fingerprint):
    """A fingerprint that also records where in the skeleton each hash occurs."""

    # For each run, the index of its hash, or one past the last for a run that was handed out.
    runs: NDArray[np.int32]
    # For each character, whether it is outside every handed-out run.
    own: Mask

    @cached_property
    def size(self) -> int:
        return int(self.own.sum())

    def matched(self, common: NDArray[np.intp]) -> Mask:
        """A mask of the work's own characters that lie in a run whose hash is indexed by `common`."""
        is_common = np.zeros(len(self.hashes) + 1, dtype=bool)
        is_common[common] = True
        return _covered(is_common[self.runs], len(self.own)) & self.own


def fingerprint(skeleton: str) -> PlacedFingerprint:
    hashes, runs = np.unique(hash_runs(skeleton), return_inverse=True)
    is_own = _not_handed_out(hashes)
    indices = np.where(is_own, np.cumsum(is_own) - 1, is_own.sum()).astype(np.int32)
    return PlacedFingerprint(hashes[is_own], indices[runs], ~_covered(~is_own[runs], len(skeleton)))


def from_hashes(hashes: Hashes) -> Fingerprint:
    return Fingerprint(hashes[_not_handed_out(hashes)])


def common_hashes(first: Hashes, second: Hashes) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The common hashes' indices in each array. Iterates over the shorter, so a huge upload stays cheap."""
    if len(first) > len(second):
        in_second, in_first = common_hashes(second, first)
        return in_first, in_second
    places = np.searchsorted(second, first)
    in_first = np.flatnonzero(second.take(places, mode="clip") == first)
    return in_first, places[in_first]


def hash_runs(skeleton: str) -> Hashes:
    """Plain arithmetic, since Python's own hash differs from one process to the next."""
    characters = np.frombuffer(skeleton.encode("ascii"), np.uint8)
    hashes = np.zeros(max(len(characters) - RUN_LENGTH + 1, 0), np.uint64)
    for offset in range(RUN_LENGTH):
        hashes ^= characters[offset : offset + len(hashes)]
        hashes *= _MULTIPLIER
        hashes ^= hashes >> np.uint64(32)
    return hashes >> np.uint64(64 - HASH_BITS)


def _covered(starts: Mask, length: int) -> Mask:
    """The characters that are in a run with one of these starts."""
    covered = np.zeros(length, dtype=bool)
    for offset in range(RUN_LENGTH):
        covered[offset : offset + len(starts)] |= starts
    return covered


def _not_handed_out(hashes: Hashes) -> Mask:
    mask = np.ones(len(hashes), dtype=bool)
    mask[common_hashes(hashes, _handed_out_hashes())[0]] = False
    return mask


@cache
def _handed_out_hashes() -> Hashes:
    skeletons = (read_text(kind, plain_text(data)).skeleton for kind, data in handed_out().items())
    return np.asarray(np.unique(np.concatenate([hash_runs(skeleton) for skeleton in skeletons])))
