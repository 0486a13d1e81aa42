"""The lines that one work shares with another, as text that is safe to show."""

from typing import Any

import numpy as np

from arena_grading.similarity.fingerprints import common_hashes, fingerprint
from arena_grading.similarity.matching import Work
from arena_grading.uploads.student_text import visible

MAX_LINES, MAX_LINE_LENGTH = 1000, 400  # of one side of a pair
LINES_AROUND = 2


def excerpts(work: Work, other: Work) -> dict[str, Any] | None:
    """The fields of a SideBySide.Side, or None if the work's source is unavailable."""
    if work.source is None:
        return None
    placed = fingerprint(work.source.skeleton)
    matched = placed.matched(common_hashes(placed.hashes, other.fingerprint.hashes)[0])
    files, room, start = [], MAX_LINES, 0
    for document in work.source.documents:
        end = start + len(document.skeleton)
        matching = set(np.unique(np.asarray(document.lines)[matched[start:end]]).tolist())
        start = end
        lines = document.text.removesuffix("\n").split("\n")
        near = {number + step for number in matching for step in range(-LINES_AROUND, LINES_AROUND + 1)}
        numbers = sorted(number for number in near if 1 <= number <= len(lines))
        if shown := [
            {"number": number, "text": _short(lines[number - 1]), "matches": number in matching}
            for number in numbers[:room]
        ]:
            files.append({"name": _short(document.path), "lines": shown})
        room -= len(numbers)
        if room < 0:
            break
    return {"files": files, "cut": room < 0}


def _short(line: str) -> str:
    shown = visible(line[: MAX_LINE_LENGTH + 1])
    return shown[:MAX_LINE_LENGTH] + (" ..." if shown[MAX_LINE_LENGTH:] else "")
