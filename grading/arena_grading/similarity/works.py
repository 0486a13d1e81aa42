"""What the report compares: each upload, reference agent or other source, with all its files as one work."""

import dataclasses
from collections.abc import Iterable
from pathlib import Path

from arena_client.limits import Limits
from arena_client.screen import archive
from arena_client.screen.findings import Refusal
from arena_common.errors import UsageError
from arena_grading.similarity import references
from arena_grading.similarity.matching import Work
from arena_grading.similarity.skeletons import read_bundle, read_files
from arena_grading.uploads.student_text import is_source, visible
from arena_proto.v1.review_pb2 import Upload


def to_compare(uploads: Iterable[Upload], entered: set[int]) -> list[Upload]:
    """The final's entries, if there are any, take the place of the students' active uploads."""
    return [
        each for each in uploads if each.id in entered or (each.active and (each.from_staff or not entered))
    ]


def from_upload(upload: Upload, bundle: bytes, *, is_source: bool) -> Work:
    return Work.of(visible(upload.handle), read_bundle(bundle), upload.id, is_source=is_source)


def reference_agents(*, with_lines: bool = True) -> list[Work]:
    """`with_lines` also tokenises their sources, which is needed to show matching lines."""
    works = references.with_installed_sources() if with_lines else references.reference_agents()
    return [dataclasses.replace(work, name=f"reference: {work.name}") for work in works]


def from_path(path: Path) -> Work:
    try:
        if path.is_dir():
            files = archive.read_folder(path.name, path, Limits())
        elif path.suffix.lower() == ".zip":
            files = archive.read_zip(path.name, path.read_bytes(), Limits())
        else:
            files = {path.name: path.read_bytes()}
        if not any(map(is_source, files)):
            raise UsageError(f"--source {path} has no Python source; give a .py file, a zip or a folder.")
        return Work.of(visible(f"source: {path}"), read_files(files), is_source=True)
    except OSError as error:
        raise UsageError(f"--source {path} can't be read: {error.strerror}. Check the path.") from error
    except Refusal as refusal:
        raise UsageError(f"--source {path} can't be used. {refusal}") from refusal
