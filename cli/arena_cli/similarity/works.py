"""What is compared: each upload, reference agent or other source, with all of its files as one work."""

import io
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from arena_cli.similarity.fingerprints import Document, Numbers, fingerprint, union
from arena_client import archive
from arena_client.findings import Refusal
from arena_client.limits import MIB, Limits
from arena_common.errors import UsageError
from arena_common.files import installed_folder
from arena_proto.v1.review_pb2 import Upload
from arena_registry.student_text import is_source, source_text, unchanged_kind, visible

MOST_SOURCE_BYTES = MIB  # of one work: tokenising is slow, and what is larger is tables


@dataclass(frozen=True)
class Work:
    """A source may have been copied from, but is not itself suspected. `skipped` files were too large."""

    name: str
    submission_id: int | None
    is_source: bool
    documents: list[Document]
    skipped: list[str]

    @cached_property
    def hashes(self) -> Numbers:
        return union(each.own_hashes for each in self.documents)

    @cached_property
    def size(self) -> int:
        return sum(int(each.own.sum()) for each in self.documents)


def from_files(
    name: str, files: Mapping[str, bytes], *, submission_id: int | None = None, as_source: bool = False
) -> Work:
    documents, skipped, room = [], [], MOST_SOURCE_BYTES
    for path in sorted(filter(is_source, files), key=lambda path: (len(files[path]), path)):
        if unchanged_kind(path, files[path]):
            continue
        room -= len(files[path])
        if room < 0:
            skipped.append(visible(path))
        else:
            documents.append(fingerprint(path, source_text(path, files[path])))
    return Work(visible(name), submission_id, as_source, documents, skipped)


def from_upload(upload: Upload, bundle: bytes) -> Work:
    with zipfile.ZipFile(io.BytesIO(bundle)) as stored:
        files = {path: stored.read(path) for path in filter(is_source, stored.namelist())}
    return from_files(upload.handle, files, submission_id=upload.id, as_source=upload.from_staff)


def reference_agents() -> list[Work]:
    """The examples and, in a checkout, the champion and the baselines, which no wheel has."""
    examples = installed_folder("arena_examples")
    agents = {path.name: {path.name: path.read_bytes()} for path in sorted(examples.glob("*.py"))}
    if examples.parent.name == "agents":  # installed, its neighbours are other people's packages
        for folder in sorted(entry.parent for entry in examples.parent.glob("*/agent.py")):
            agents[folder.name] = {path.name: path.read_bytes() for path in folder.glob("*.py")}
    return [from_files(f"reference: {name}", files, as_source=True) for name, files in agents.items()]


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
        return from_files(f"source: {path}", files, as_source=True)
    except OSError as error:
        raise UsageError(f"--source {path} can't be read: {error.strerror}. Check the path.") from error
    except Refusal as refusal:
        raise UsageError(f"--source {path} can't be used. {refusal}") from refusal
