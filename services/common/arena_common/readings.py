"""Puts the pieces of `Review.ReadFiles` together again, for the terminal and for the staff page."""

from collections import defaultdict
from collections.abc import AsyncIterable, Iterator, Mapping
from typing import Any

from arena_common.messages import to_dict

Fields = dict[str, Any]


async def gather(pieces: AsyncIterable[Any]) -> Fields:
    """The `findings` about the whole upload, and the `files`, each with its `text`."""
    findings, files = [], []
    async for piece in pieces:
        if piece.HasField("finding"):
            findings.append(to_dict(piece.finding))
        elif piece.HasField("file"):
            files.append({**to_dict(piece.file), "text": []})
        else:
            files[-1]["text"].append(piece.text)
    return {"findings": findings, "files": [{**file, "text": "".join(file["text"])} for file in files]}


def numbered_lines(file: Mapping[str, Any]) -> Iterator[tuple[int, str, list[Fields]]]:
    """Each line's number, text and findings."""
    findings = defaultdict(list)
    for finding in file["findings"]:
        findings[finding["line"]].append(finding)
    for number, line in enumerate(_lines(file), 1):
        yield number, line, findings.get(number, [])


def findings_at_no_line(file: Mapping[str, Any]) -> list[Fields]:
    """Those about the whole file, or about a line that was cut."""
    shown = len(_lines(file))
    return [finding for finding in file["findings"] if not 1 <= finding["line"] <= shown]


def _lines(file: Mapping[str, Any]) -> list[str]:
    return file["text"].removesuffix("\n").split("\n") if file["text"] else []
