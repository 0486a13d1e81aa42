"""Source text as copydetect's fingerprints, without those of the code that everyone was handed.

Its CopyDetector is not used: it compares files and not uploads, and where a piece of boilerplate occurs
twice it subtracts only one.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import cast

import numpy as np
from numpy.typing import NDArray

from arena_common.errors import ArenaError
from arena_registry.student_text import handed_out, plain_text

try:
    from copydetect.utils import filter_code, get_copied_slices, hashed_kgrams
except ImportError as error:
    raise ArenaError(
        "The similarity report needs copydetect; run `pip install '.[similarity]'` in the arena's checkout, "
        "with the Python that runs the arena."
    ) from error

# A match is at least this long, in filtered characters. A name counts as one, and so does a string's text.
SHORTEST_MATCH = 30

Numbers = NDArray[np.int64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Document:
    """The arrays have an item for each filtered character; a hash is of the run that starts there."""

    path: str
    text: str
    hashes: Numbers
    lines: Numbers
    own: Mask

    @property
    def own_hashes(self) -> Numbers:
        return np.setdiff1d(self.hashes, _handed_out_hashes())

    def matched(self, hashes: Numbers) -> Mask:
        return _covered(np.isin(self.hashes, hashes), len(self.own)) & self.own


def fingerprint(path: str, text: str) -> Document:
    # The lexer would drop leading blank lines, and take a carriage return for a line's end.
    lexed = text.replace("\r", " ").lstrip("\n")
    filtered, offsets = filter_code(lexed, path, "python")
    hashes = hashed_kgrams(filtered, SHORTEST_MATCH).astype(np.int64)
    offsets[:, 1] = np.maximum.accumulate(offsets[:, 1])  # copydetect's is too small at a class's name
    positions = np.arange(len(filtered))
    removed = offsets[np.searchsorted(offsets[:, 0], positions).clip(max=len(offsets) - 1), 1]
    line_ends = [index for index, character in enumerate(text) if character == "\n"]
    lines = np.searchsorted(line_ends, positions + removed + len(text) - len(lexed)) + 1
    return Document(
        path, text, hashes, lines, ~_covered(np.isin(hashes, _handed_out_hashes()), len(filtered))
    )


def union(hashes: Iterable[Numbers]) -> Numbers:
    return cast(Numbers, np.unique(np.concatenate([np.empty(0, np.int64), *hashes])))


def _covered(starts: Mask, length: int) -> Mask:
    covered = np.zeros(length, dtype=bool)
    for start, end in get_copied_slices(np.flatnonzero(starts), SHORTEST_MATCH).T:
        covered[start:end] = True
    return covered


@cache
def _handed_out_hashes() -> Numbers:
    filtered = (filter_code(plain_text(data), "kit.py", "python")[0] for data in handed_out().values())
    return union(hashed_kgrams(each, SHORTEST_MATCH) for each in filtered)
