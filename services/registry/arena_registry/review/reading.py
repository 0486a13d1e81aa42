"""A stored upload, laid out for a person to read. The terminal and the staff page both show this."""

import hashlib
import io
import re
import sys
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from arena_client.limits import MIB
from arena_client.screen.datafiles import data_finding
from arena_client.screen.findings import printable
from arena_client.screen.syntax import decode_source
from arena_client.screen.upload import LONE_ENTRY
from arena_common.net.rpc import not_found
from arena_grading.uploads.student_text import is_source, plain_text, unchanged_kind, visible
from arena_proto.v1 import review_pb2 as pb
from arena_proto.v1.game_pb2 import Finding
from arena_registry.review.array_summaries import summarise

PIECE_CHARACTERS = 100_000  # an escaped character takes up to 10 bytes
SNIFFED_BYTES = MIB  # a regular expression over much more would hold the GIL too long

FOLDED = {
    "template": "This is the kit's template, unchanged.",
    "kit": "This is a file of the kit, bundled unchanged.",
}
RECODED = "Its coding line changes what its bytes say. It is shown as Python reads it; an editor may differ."


@dataclass
class _Allowance:
    lines: int = sys.maxsize
    characters: int = sys.maxsize

    @classmethod
    def of(cls, request: pb.ReadFilesRequest, name: Any) -> "_Allowance":
        limit = getattr(request, name)
        return cls(limit.lines, limit.characters) if request.HasField(name) else cls()

    def fit(self, text: str) -> str:
        """The start of the text, in whole lines unless the first is too long."""
        if len(text) > self.characters:
            text = text[: text.rfind("\n", 0, self.characters) + 1 or self.characters]
        if text.count("\n") >= self.lines:
            ends = islice(re.finditer("\n", text), self.lines)
            text = text[: max((end.end() for end in ends), default=0)]
        return text

    def spend(self, text: str) -> None:
        self.lines -= text.count("\n")
        self.characters -= len(text)


def read_files(
    bundle: bytes, entry: str, findings: Sequence[Mapping[str, Any]], request: pb.ReadFilesRequest
) -> Iterator[pb.ReadingPiece]:
    """Keeps only one unpacked file in memory at a time."""
    with zipfile.ZipFile(io.BytesIO(bundle)) as archive:
        paths = sorted(archive.namelist(), key=lambda path: (path != entry, not is_source(path), path))
        placed = _by_path(findings, paths)
        if request.HasField("path"):
            paths = [_existing(archive, request.path)]
        else:
            yield from (pb.ReadingPiece(finding=finding) for finding in placed[None])
        total = _Allowance.of(request, "total")
        for path in paths:
            data = archive.read(path)
            kind, notes, text = _contents(path, data)
            if kind in FOLDED and not request.HasField("path"):
                text = ""
            shown = total.fit(_Allowance.of(request, "source" if is_source(path) else "data").fit(text))
            total.spend(shown)
            file = pb.ReviewedFile(
                path=path,
                name=visible(path),
                kind=kind,
                entry=path == entry,
                size=len(data),
                sha256=hashlib.sha256(data).hexdigest(),
                findings=placed[path],
                notes=notes,
                cut=len(shown) < len(text),
            )
            yield pb.ReadingPiece(file=file)
            for start in range(0, len(shown), PIECE_CHARACTERS):
                yield pb.ReadingPiece(text=visible(shown[start : start + PIECE_CHARACTERS]))


def one_file(bundle: bytes, path: str) -> bytes:
    with zipfile.ZipFile(io.BytesIO(bundle)) as archive:
        return archive.read(_existing(archive, path))


def _existing(archive: zipfile.ZipFile, path: str) -> str:
    paths = archive.namelist()
    if path not in paths:
        some = ", ".join(printable(each, 60) for each in paths[:5]) + (", ..." if paths[5:] else "")
        raise not_found(f"This upload has no file '{printable(path, 60)}'; it has {some}.")
    return path


def _by_path(findings: Sequence[Mapping[str, Any]], paths: list[str]) -> dict[str | None, list[Finding]]:
    """Groups findings by path. Findings about the whole upload are under None."""
    named = {printable(path): path for path in paths}
    # A single-file upload is stored as LONE_ENTRY, but its findings use its original name.
    otherwise = LONE_ENTRY if paths == [LONE_ENTRY] else None
    placed = defaultdict(list)
    for finding in findings:
        # Drop the excerpt: it shows raw bytes, which an encoding declaration can make misleading.
        fields = {**finding, "excerpt": "", "excerpt_line": 0}
        placed[named.get(finding["file"], otherwise)].append(Finding(**fields))
    return placed


def _contents(path: str, data: bytes) -> tuple[str, list[str], str]:
    """The file's kind, the notes on it, and its text."""
    if is_source(path):
        text = decode_source(path, data)
        if kind := unchanged_kind(path, data):
            return kind, [FOLDED[kind]], text
        return "source", [] if text == plain_text(data) else [RECODED], text
    # Only some findings are stored, so screen the file again.
    finding = data_finding(path, data if data.startswith(b"PK\3\4") else data[:SNIFFED_BYTES])
    arrays = summarise(data)
    if finding:
        return "opaque", arrays, ""
    return ("arrays", arrays, "") if arrays else ("text", [], plain_text(data))
