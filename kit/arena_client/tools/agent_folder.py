"""Which files in an agent's folder are the student's own, and which of those are never data."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from arena_client.screen import filenames
from arena_client.screen.entry import KIT_PACKAGE

SCRATCH = "scratch"
NEVER_AT_TOP = frozenset({SCRATCH, "tests", "makefile", "readme.md", "license", "kit_version"})
KIT_TOOLS = frozenset({"check.py", "compare.py", "package.py", "submit.py", "environments"})

NOT_DATA = (
    ((".zip", ".tar", ".tar.gz", ".tgz", ".rar", ".7z"), "an archive"),
    ((".html",), "a report"),
    ((".ipynb",), "a notebook"),
    ((".log", "nohup.out"), "a log"),
    ((".pyc", ".bak", ".orig", ".swp", "~"), "a leftover"),
    ((".py",), "not imported"),
)


def own_files(folder: Path) -> dict[str, Path]:
    """By the path that each would have in an upload."""
    never = NEVER_AT_TOP | KIT_TOOLS if (folder / KIT_PACKAGE).is_dir() else NEVER_AT_TOP
    tops = [child for child in _children(folder) if child.name.lower() not in never]
    files = (file for top in tops for file in _walk(top, {folder.resolve()}))
    return {filenames.upload_path(file.relative_to(folder)): file for file in files}


def why_not_data(path: str) -> str | None:
    return next((reason for endings, reason in NOT_DATA if path.lower().endswith(endings)), None)


def _children(folder: Path) -> list[Path]:
    is_venv = (folder / filenames.VENV_MARKER).is_file()
    return [
        child
        for child in sorted(folder.iterdir())
        if not (child.name.startswith(".") or child.name == KIT_PACKAGE)
        and not filenames.is_junk(child.name, is_venv)
    ]


def _walk(path: Path, above: set[Path]) -> Iterator[Path]:
    """Links are followed, as an import follows them, but not in a circle."""
    if path.is_file():
        yield path
    elif path.is_dir() and path.resolve() not in above and not _is_foreign(path):
        for child in _children(path):
            yield from _walk(child, above | {path.resolve()})


def _is_foreign(folder: Path) -> bool:
    """An environment, or another copy of the kit or of a submission."""
    return any((folder / mark).exists() for mark in (filenames.VENV_MARKER, "conda-meta", KIT_PACKAGE))
