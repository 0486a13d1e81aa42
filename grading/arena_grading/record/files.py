"""Finds and reads a bundle's three files, whether it is as downloaded, unzipped or zipped again."""

import gzip
import hashlib
import io
import itertools
import json
import lzma
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from pydantic import TypeAdapter, ValidationError

from arena_client.environment import Environment
from arena_client.limits import MIB
from arena_common.errors import ArenaError, UsageError
from arena_common.files import decode_text
from arena_grading.record import formats, sealed

UNPACKED_RECORD_FILE = formats.RECORD_FILE.removesuffix(".gz")
MAX_LINE_BYTES, MAX_FILE_BYTES = MIB, 256 * MIB
AGAIN = "Download the bundle again from the arena's /final page."

_LINE: TypeAdapter[formats.Line] = TypeAdapter(formats.Line)
# What zipfile, gzip and json raise for bad bytes. RuntimeError covers encryption and too deep nesting.
_BAD_BYTES = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError)


class Damaged(ArenaError):
    def __init__(self, name: str, cause: object) -> None:
        if isinstance(cause, ValidationError):
            first = cause.errors()[0]
            cause = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
        super().__init__(f"{name} is damaged or was changed ({str(cause)[:200]!a}). {AGAIN}")


class Bundle:
    def __init__(self, path: Path, archive: zipfile.ZipFile | None) -> None:
        self._path, self._archive = path, archive
        if archive:
            names = [member.filename for member in archive.infolist()]
        else:
            names = [str(file.relative_to(path)) for pattern in ("*", "*/*") for file in path.glob(pattern)]
        self._sealed = self._find(names, formats.SEALED_FILE)
        self._record = self._find(names, formats.RECORD_FILE, UNPACKED_RECORD_FILE)
        self._standings = self._find(names, formats.STANDINGS_FILE)
        self._record_digest = hashlib.sha256()

    def sealed_tier(self) -> sealed.SealedTier:
        data = self._read(self._sealed)
        try:
            content = json.loads(data)
            _refuse_another_format(formats.SEALED_FILE, content["format"], [sealed.FORMAT])
            environments = tuple(Environment(**fields) for fields in content["environments"])
            key = bytes.fromhex(content["mover_key"])
        except (*_BAD_BYTES, LookupError, TypeError) as error:
            raise Damaged(formats.SEALED_FILE, error) from error
        return sealed.SealedTier(hashlib.sha256(data).hexdigest(), key, environments)

    def results(self) -> formats.Results:
        try:
            return formats.Results.model_validate_json(decode_text(self._read(self._standings)))
        except ValueError as error:
            raise Damaged(formats.STANDINGS_FILE, error) from error

    def lines(self) -> Iterator[formats.Line]:
        with self._open(self._record) as file:
            stream = io.BufferedReader(gzip.GzipFile(fileobj=file)) if self._record.endswith(".gz") else file
            for number in itertools.count(1):
                if not (text := stream.readline(MAX_LINE_BYTES)):
                    return
                self._record_digest.update(text)
                if number == 1 and isinstance(header := json.loads(text), dict) and "format" in header:
                    _refuse_another_format("The record", header["format"], formats.READABLE_FORMATS)
                try:
                    yield _LINE.validate_json(text)
                except ValidationError as error:
                    raise Damaged(f"Line {number} of the record", error) from error

    @property
    def games_hash(self) -> str:
        """Known once `lines` has been read to its end."""
        return self._record_digest.hexdigest()

    def _find(self, names: list[str], *choices: str) -> str:
        for wanted in choices:
            found = [name for name in names if PurePosixPath(name.replace("\\", "/")).name == wanted]
            if len(found) > 1:
                raise UsageError(f"{self._path} holds more than one {wanted}; give just one bundle.")
            if found:
                return found[0]
        raise UsageError(f"{self._path} is not a whole bundle: it has no {choices[0]}. {AGAIN}")

    def _read(self, name: str) -> bytes:
        with self._open(name) as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise Damaged(ascii(name), "it is far too large")
        return data

    @contextmanager
    def _open(self, name: str) -> Iterator[IO[bytes]]:
        try:
            with self._archive.open(name) if self._archive else (self._path / name).open("rb") as file:
                yield file
        except PermissionError:
            raise
        except _BAD_BYTES as error:
            raise Damaged(ascii(name), error) from error


@contextmanager
def open_bundle(path: Path) -> Iterator[Bundle]:
    try:
        with ExitStack() as stack:
            yield Bundle(path, None if path.is_dir() else _unzip(path, stack.enter_context(path.open("rb"))))
    except OSError as error:
        if error.filename is None:
            raise
        raise UsageError(f"{error.filename}: {error.strerror}. Give the bundle's zip or folder.") from error


def _unzip(path: Path, file: IO[bytes]) -> zipfile.ZipFile:
    if not file.seekable():
        raise UsageError(f"{path} is a pipe; save the bundle as a file, and give that.")
    is_meant_as_zip = file.read(2) == b"PK"
    try:
        return zipfile.ZipFile(file)
    except _BAD_BYTES as error:
        if is_meant_as_zip:
            raise ArenaError(f"{path} is cut off or damaged. {AGAIN}") from error
        raise UsageError(
            f"{path} is not a zip; give the bundle.zip from the arena's /final page, or its unzipped folder."
        ) from error


def _refuse_another_format(name: str, found: object, known: Sequence[int]) -> None:
    if found not in known:
        raise ArenaError(
            f"{name} is in format {found!a}, and this program reads format {' or '.join(map(str, known))}; "
            "install the version of othello-arena that the arena runs."
        )
