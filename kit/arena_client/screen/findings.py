"""What the screen has to say about an upload, in a form that is safe to print, store and send."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

REJECTED, WARNING, NOTE = "rejected", "warning", "note"

MAX_PER_SEVERITY = 50
LONGEST_TEXT = 600
LINES_AROUND, LONGEST_QUOTED_LINE = 2, 160


@dataclass(frozen=True)
class Finding:
    """`line` is 0 where the finding is about the whole file. `excerpt` starts at `excerpt_line`."""

    severity: str
    file: str
    line: int
    message: str
    remedy: str
    excerpt: str = field(default="", compare=False)
    excerpt_line: int = field(default=0, compare=False)

    def __post_init__(self) -> None:
        # Each of these may quote the upload.
        for name in ("file", "message", "remedy"):
            object.__setattr__(self, name, printable(getattr(self, name)))

    def __str__(self) -> str:
        place = f"{self.file}, line {self.line}" if self.line else self.file
        return f"{place}: {self.message} {self.remedy}"


class Refusal(Exception):
    """Reading cannot go on."""

    def __init__(self, file: str, message: str, remedy: str, line: int = 0) -> None:
        self.finding = Finding(REJECTED, file, line, message, remedy)
        super().__init__(str(self.finding))


def too_complex(file: str) -> Refusal:
    return Refusal(
        file,
        "This takes too much memory or time to read: it is too large or too deeply nested.",
        "Break up very long expressions, and move big tables into a .npy or .json file.",
    )


def unreadable(error: OSError, path: Path) -> Refusal:
    message = f"This cannot be read: {error.strerror}."
    return Refusal(str(error.filename or path), message, "Check the path and its permissions.")


def printable(text: str, longest: int = LONGEST_TEXT) -> str:
    """One line of at most `longest` characters, with escapes for those that cannot be shown."""
    text = text[: longest + 1]
    if not text.isprintable():
        text = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
    return text if len(text) <= longest else text[: longest - 3] + "..."


def with_excerpt(finding: Finding, files: Mapping[str, bytes]) -> Finding:
    if not finding.line or finding.file not in files:
        return finding
    first = max(1, finding.line - LINES_AROUND)
    # Bytes break at the same line ends as Python's parser; text would also break at a form feed.
    lines = files[finding.file].splitlines()[first - 1 : finding.line + LINES_AROUND]
    texts = (line.decode("utf-8-sig", "replace").expandtabs(4) for line in lines)
    excerpt = "\n".join(printable(text, LONGEST_QUOTED_LINE) for text in texts)
    return replace(finding, excerpt=excerpt, excerpt_line=first)


def shortlist(findings: Iterable[Finding], upload: str) -> tuple[Finding, ...]:
    """The gravest first. Each severity has a cap of its own, so that none can crowd out another."""
    ordered = sorted(set(findings), key=lambda finding: (finding.file, finding.line, finding.message))
    listed = []
    for severity in (REJECTED, WARNING, NOTE):
        group = [finding for finding in ordered if finding.severity == severity]
        # One of each kind comes before any repeat.
        examples = {finding.message: finding for finding in reversed(group)}
        by_novelty = sorted(group, key=lambda finding: examples[finding.message] is not finding)
        kept = set(by_novelty[:MAX_PER_SEVERITY])
        listed += [finding for finding in group if finding in kept]
        if len(group) > len(kept):
            message = f"There are more findings of this severity than the {len(kept)} listed."
            listed.append(Finding(severity, upload, 0, message, "Deal with those, then check again."))
    return tuple(listed)
