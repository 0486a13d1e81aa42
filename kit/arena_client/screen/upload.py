"""From what a student sends to a verdict and a bundle. The kit's check and the server both start here."""

from __future__ import annotations

import dataclasses
import re
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path

from arena_client.limits import MIB, Limits
from arena_client.screen import archive, syntax
from arena_client.screen.aliases import Use
from arena_client.screen.bundle import AgentCode, pack
from arena_client.screen.datafiles import data_finding, refuse_pointer
from arena_client.screen.entry import (
    ENTRY_FILES,
    EXPORT_NOTEBOOK,
    clashing_modules,
    find_entry,
    missing_kit_imports,
)
from arena_client.screen.findings import (
    REJECTED,
    Finding,
    Refusal,
    shortlist,
    too_complex,
    unreadable,
    with_excerpt,
)
from arena_client.screen.outline import Outline, outline
from arena_client.screen.source_rules import code_findings, watched_uses

LONE_ENTRY = ENTRY_FILES[0]
ZIP_STARTS = (b"PK\3\4", b"PK\5\6", b"PK\7\x08")

MAKE_A_ZIP = "Upload a .zip instead; `python package.py` makes one."
OTHER_FORMATS = (
    (rb"Rar!\x1a\x07", "a rar archive", MAKE_A_ZIP),
    (rb"7z\xbc\xaf\x27\x1c", "a 7z archive", MAKE_A_ZIP),
    (rb".{257}ustar(\0|  \0)", "a tar archive", MAKE_A_ZIP),
    (rb"\x1f\x8b|BZh[1-9]1AY|\xfd7zXZ\0|\x28\xb5\x2f\xfd", "a compressed tar archive or file", MAKE_A_ZIP),
    (rb'(\xef\xbb\xbf)?\s*\{\s*"(cells|nbformat|metadata)"\s*:', "a notebook", EXPORT_NOTEBOOK),
    (rb"\{\\rtf", "a rich text document", "Save it as plain text, from a code editor."),
)


@dataclasses.dataclass(frozen=True)
class Screened:
    """`code` is None exactly when a finding is a rejection."""

    code: AgentCode | None
    findings: tuple[Finding, ...]


def screen_upload(
    filename: str, data: bytes, limits: Limits, on_file: Callable[[str], None] = lambda file: None
) -> Screened:
    """Bad input gives a rejection, never an exception. `on_file` hears of each file before it is read."""
    upload = upload_name(filename)
    try:
        # Python's warnings about a student's source must not be printed, or raised as errors.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            on_file(upload)
            if _is_zip(upload, data, limits):
                return _screen_files(upload, archive.read_zip(upload, data, limits), limits, on_file)
            screened = _screen_files(upload, {LONE_ENTRY: data}, limits, lambda file: None)
    except Refusal as refusal:
        return Screened(None, (refusal.finding,))
    as_named = (dataclasses.replace(finding, file=upload) for finding in screened.findings)
    return Screened(screened.code, tuple(as_named))


def screen_path(path: Path, limits: Limits) -> Screened:
    """Screen a file, a zip, or a folder as if it had been zipped."""
    try:
        return screen_upload(*read_path(path, limits), limits)
    except Refusal as refusal:
        return Screened(None, (refusal.finding,))


def read_path(path: Path, limits: Limits) -> tuple[str, bytes]:
    """The name and the bytes that uploading it would send. Raises Refusal."""
    upload = upload_name(path.absolute().name)
    try:
        if path.is_dir():
            return upload, pack(archive.read_folder(upload, path, limits))
        with path.open("rb") as file:
            return upload, file.read(limits.upload_mib * MIB + 1)
    except OSError as error:
        raise unreadable(error, path) from error


def upload_name(filename: str) -> str:
    """Some browsers send the whole path."""
    return re.split(r"[/\\]", filename)[-1].strip() or "upload"


def _is_zip(upload: str, data: bytes, limits: Limits) -> bool:
    """True for a zip and False for a source file. Anything else is refused."""
    if len(data) > limits.upload_mib * MIB:
        raise Refusal(
            upload,
            f"The upload is larger than {limits.upload_mib} MiB.",
            "Leave out what the agent doesn't need, such as a virtual environment or training data.",
        )
    if not data:
        raise Refusal(upload, "This file is empty.", "Save your work, and upload it again.")
    if data.startswith(ZIP_STARTS):
        return True
    for start, kind, remedy in OTHER_FORMATS:
        if re.match(start, data, re.DOTALL):
            raise Refusal(upload, f"This is {kind}, not Python source or a zip.", remedy)
    name = upload.lower()
    if name.endswith(".ipynb"):
        raise Refusal(upload, "This is a notebook, not Python source or a zip.", EXPORT_NOTEBOOK)
    if not name.endswith((".py", ".zip")):
        raise Refusal(
            upload,
            "This is neither a .py file nor a zip.",
            "If it is Python source, rename it agent.py. Otherwise upload a zip of your files.",
        )
    return name.endswith(".zip")


def _screen_files(
    upload: str, files: Mapping[str, bytes], limits: Limits, on_file: Callable[[str], None]
) -> Screened:
    _refuse_whole_kit(upload, files)
    findings: list[Finding] = []
    outlines: dict[str, Outline] = {}
    watched: dict[str, list[Use]] = {}
    for path in sorted(files):
        on_file(path)
        try:
            refuse_pointer(path, files[path])
            if path.lower().endswith(".py"):
                outlines[path], watched[path] = _read_source(path, files[path], limits)
            elif finding := data_finding(path, files[path]):
                findings.append(finding)
        except Refusal as refusal:
            findings.append(refusal.finding)
    on_file(upload)
    entry = None
    if not _any_rejected(findings):  # an unreadable file may be the very one that has the agent
        try:
            entry = find_entry(upload, files, outlines)
            findings += missing_kit_imports(entry, outlines)
            findings += clashing_modules(entry, outlines)
        except Refusal as refusal:
            findings.append(refusal.finding)
    for path in watched:
        findings += code_findings(path, watched[path], outlines)
    code = AgentCode(pack(files), entry) if entry and not _any_rejected(findings) else None
    return Screened(code, tuple(with_excerpt(finding, files) for finding in shortlist(findings, upload)))


def _any_rejected(findings: list[Finding]) -> bool:
    return any(finding.severity == REJECTED for finding in findings)


def _refuse_whole_kit(upload: str, files: Mapping[str, bytes]) -> None:
    """Otherwise the screen would reject the kit's own tools, confusingly. The zip may hold a token too."""
    if any(f"/{path}".endswith("/arena_client/check.py") for path in files):
        raise Refusal(
            upload,
            "This holds the kit's own tools as well as your agent.",
            "Run `python package.py`, and upload the submission.zip that it writes.",
        )


def _read_source(path: str, source: bytes, limits: Limits) -> tuple[Outline, list[Use]]:
    if len(source) > limits.source_mib * MIB:
        raise Refusal(
            path,
            f"This source file is larger than {limits.source_mib} MiB.",
            "Move its tables into a .npy or .json file, and zip the two together.",
        )
    try:
        tree = syntax.parse(path, source)
        return outline(tree), watched_uses(tree)
    except MemoryError:
        raise too_complex(path) from None
