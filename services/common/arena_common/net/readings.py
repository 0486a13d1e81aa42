"""Puts the pieces of `Review.ReadFiles` together again, for the terminal and for the staff page."""

from collections import defaultdict
from collections.abc import AsyncIterable, Iterator
from dataclasses import dataclass

from arena_proto.v1.game_pb2 import Finding
from arena_proto.v1.review_pb2 import ReadingPiece, ReviewedFile


@dataclass(frozen=True)
class FileText:
    about: ReviewedFile
    text: str

    def numbered_lines(self) -> Iterator[tuple[int, str, list[Finding]]]:
        """Each line's number, text and findings."""
        findings = defaultdict(list)
        for finding in self.about.findings:
            findings[finding.line].append(finding)
        for number, line in enumerate(self._lines(), 1):
            yield number, line, findings.get(number, [])

    def findings_at_no_line(self) -> list[Finding]:
        """Those about the whole file, or about a line that was cut."""
        shown = len(self._lines())
        return [finding for finding in self.about.findings if not 1 <= finding.line <= shown]

    def _lines(self) -> list[str]:
        return self.text.removesuffix("\n").split("\n") if self.text else []


@dataclass(frozen=True)
class Reading:
    findings: list[Finding]  # about the whole upload
    files: list[FileText]


async def gather(pieces: AsyncIterable[ReadingPiece]) -> Reading:
    findings = []
    files: list[tuple[ReviewedFile, list[str]]] = []
    async for piece in pieces:
        if piece.HasField("finding"):
            findings.append(piece.finding)
        elif piece.HasField("file"):
            files.append((piece.file, []))
        else:
            files[-1][1].append(piece.text)
    return Reading(findings, [FileText(about, "".join(parts)) for about, parts in files])
