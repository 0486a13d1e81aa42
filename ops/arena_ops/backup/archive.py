"""The backup file: a zip whose manifest has the checksum of every other member."""

import asyncio
import hashlib
import json
import re
import time
import zipfile
import zlib
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import IO, Any

from pydantic import AwareDatetime, BaseModel

from arena_client.stamp import RELEASE
from arena_common.database import known_migrations
from arena_common.errors import ArenaError
from arena_ops.arena import MIGRATIONS

# Every later release must go on reading each format that was ever written.
KIND, FORMAT = "othello-arena-backup", 1
MANIFEST, DUMP, ACCESS, SETTINGS, SECRET = (
    "manifest.json",
    "database.dump",
    "access.sql",
    "arena.toml",
    "final.json",
)
# A plain-text copy of the dump. It is present only if pg_dump was newer than the server, since the server's
# own pg_restore can't read DUMP then.
PLAIN_DUMP = "database.sql"
PIECE_BYTES = 1024 * 1024

_FIRST_NAME_AT = 30  # offset of the first member's name in any zip
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, OSError, RuntimeError, ValueError)


class Manifest(BaseModel):
    kind: str = KIND
    format: int = FORMAT
    release: str = RELEASE
    created_at: AwareDatetime
    postgres: int
    pg_dump: int
    migrations: list[str]
    commitment: str | None
    sha256: dict[str, str]


class Writer:
    def __init__(self, members: zipfile.ZipFile) -> None:
        self._members = members
        self.sha256: dict[str, str] = {}

    @contextmanager
    def member(self, name: str, *, compress: bool = False) -> Iterator[Callable[[bytes], None]]:
        entry = zipfile.ZipInfo(name, time.localtime()[:6])
        entry.external_attr = 0o100600 << 16  # private also when unzipped by hand
        entry.compress_type = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
        digest = hashlib.sha256()
        with self._members.open(entry, "w", force_zip64=True) as stream:

            def write(piece: bytes) -> None:
                digest.update(piece)
                stream.write(piece)

            yield write
        self.sha256[name] = digest.hexdigest()

    def add(self, name: str, content: bytes) -> None:
        with self.member(name) as write:
            write(content)


class Backup:
    def __init__(self, members: zipfile.ZipFile, manifest: Manifest) -> None:
        self._members = members
        self.manifest = manifest

    def read(self, name: str) -> bytes:
        return self._members.read(name)

    async def pieces(self, name: str) -> AsyncIterator[bytes]:
        with self._members.open(name) as stream:
            while piece := stream.read(PIECE_BYTES):
                yield piece
                await asyncio.sleep(0)  # lets Ctrl-C in


@asynccontextmanager
async def checked_backup(path: Path) -> AsyncIterator[Backup]:
    """Opens a backup after verifying its checksums, and that it is not from a newer release."""
    if not path.is_file():
        raise ArenaError(f"There is no file at {path}; give the one that `arena backup` made.")
    with path.open("rb") as file:
        try:
            members = zipfile.ZipFile(file)
            with members.open(MANIFEST) as stream:
                backup = Backup(members, _parse_manifest(json.loads(stream.read(PIECE_BYTES)), path))
            await _check_members(backup)
        except _DAMAGE as error:
            raise _unusable(file, path) from error
        yield backup


def _parse_manifest(fields: Any, path: Path) -> Manifest:
    if not isinstance(fields, dict) or fields.get("kind") != KIND:
        raise ValueError("another program's manifest")
    # Check the version first, since a newer format may have other fields.
    release = _numbers(str(fields["release"]))
    newer = fields["format"] not in range(1, FORMAT + 1) or release > _numbers(RELEASE)
    if not newer:
        manifest = Manifest.model_validate(fields)
        if set(manifest.migrations) <= known_migrations(MIGRATIONS):
            return manifest
    raise ArenaError(
        f"{path} is from a newer arena (release {'.'.join(map(str, release))}) than this one ({RELEASE}); "
        "upgrade this one, and restore again."
    )


def _numbers(release: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", release)[:3]]


async def _check_members(backup: Backup) -> None:
    expected, commitment = backup.manifest.sha256, backup.manifest.commitment
    if expected.get(SECRET) != commitment:
        raise ValueError("not the final that was committed to")
    for name in {DUMP, ACCESS, SETTINGS, *expected}:
        digest = hashlib.sha256()
        async for piece in backup.pieces(name):
            digest.update(piece)
        if digest.hexdigest() != expected[name]:
            raise ValueError(f"{name} has changed")


def _unusable(file: IO[bytes], path: Path) -> ArenaError:
    file.seek(0)
    if file.read(_FIRST_NAME_AT + len(DUMP)).endswith(DUMP.encode()):
        return ArenaError(f"{path} is cut off or damaged; copy it again, or restore another backup.")
    return ArenaError(f"{path} is no arena backup, or a damaged one; give a file that `arena backup` made.")
