"""Reads a zip or a folder into memory, trusting nothing in it and writing nothing."""

from __future__ import annotations

import io
import stat
import struct
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from arena_client.limits import MIB, Limits
from arena_client.screen import filenames
from arena_client.screen.findings import Refusal

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, OverflowError, RuntimeError, ValueError)

# zipfile inflates the other methods without bound, however little is asked for.
SAFE_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
METHOD_NAMES = {9: "Deflate64", 12: "bzip2", 14: "LZMA", 93: "Zstandard", 95: "XZ", 98: "PPMd"}

ENCRYPTED_FLAGS, UTF8_FLAG = 0x41, 0x800
UNICODE_PATH_FIELD = 0x7075
LOCAL_HEADER = struct.Struct("<26xHH")  # ends with the lengths of the name and of the extra fields
DIRECTORY_RECORD = b"PK\x01\x02"
MAX_JUNK_FILES = 100_000

REMAKE = "Make the zip again, for example with `python package.py`."


def read_zip(upload: str, data: bytes, limits: Limits) -> dict[str, bytes]:
    """The files by path, without junk. Raises Refusal."""
    if data.count(DIRECTORY_RECORD) > limits.upload_files + MAX_JUNK_FILES:  # even listing them is costly
        raise _too_many_files(upload, limits)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = _kept_members(archive)
            _check_sizes(upload, [(path, info.file_size) for path, info in members], limits)
            filenames.check_writable(path for path, _ in members)
            for path, info in members:
                _check_member(path, info)
            _check_overlaps(members, data)
            return {path: _inflate(archive, path, info) for path, info in members}
    except ZIP_ERRORS:
        raise Refusal(upload, "This zip is damaged or cut off.", REMAKE) from None


def read_folder(upload: str, folder: Path, limits: Limits) -> dict[str, bytes]:
    """What `read_zip` would give for a zip of `folder`. Raises Refusal or OSError."""
    found: list[tuple[str, Path]] = []
    for file in _walk(folder, filenames.MAX_FOLDERS):
        found.append((filenames.upload_path(file.relative_to(folder)), file))
        if len(found) > limits.upload_files:
            raise _too_many_files(upload, limits)
    _check_sizes(upload, [(path, file.lstat().st_size) for path, file in found], limits)
    filenames.check_writable(path for path, _ in found)
    for path, file in found:
        _check_mode(path, file.lstat().st_mode)
    return {path: file.read_bytes() for path, file in found}


def _walk(folder: Path, levels: int) -> Iterator[Path]:
    is_venv = (folder / filenames.VENV_MARKER).is_file()
    for child in sorted(folder.iterdir()):
        if filenames.is_junk(child.name, is_venv):
            continue
        if levels >= 0 and stat.S_ISDIR(child.lstat().st_mode):
            yield from _walk(child, levels - 1)
        else:
            yield child


def _kept_members(archive: zipfile.ZipFile) -> list[tuple[str, zipfile.ZipInfo]]:
    named = [(_name(info), info) for info in archive.infolist()]
    # Entries for folders are never written, so their names don't matter.
    members = [(filenames.normal_path(name), info) for name, info in named if not _is_folder(name, info)]
    kept = filenames.without_junk([path for path, _ in members])
    return [(path, info) for path, info in members if path in kept]


def _is_folder(name: str, info: zipfile.ZipInfo) -> bool:
    return name.endswith(("/", "\\")) or stat.S_ISDIR(info.external_attr >> 16)


def _name(info: zipfile.ZipInfo) -> str:
    """`info.filename` won't do: it differs between systems and between versions of Python."""
    if info.flag_bits & UTF8_FLAG:
        return info.orig_filename
    raw = info.orig_filename.encode("cp437")
    at = 0
    while at + 4 <= len(info.extra):
        field, size = struct.unpack_from("<HH", info.extra, at)
        body = info.extra[at + 4 : at + 4 + size]
        if field == UNICODE_PATH_FIELD and body[:5] == struct.pack("<BI", 1, zlib.crc32(raw)) and body[5:]:
            return body[5:].decode("utf-8")
        at += 4 + size
    return filenames.decode_name(raw)


def _too_many_files(upload: str, limits: Limits) -> Refusal:
    return Refusal(
        upload,
        f"The upload has more than {limits.upload_files:,} files.",
        "Leave out what the agent doesn't need, or join small data files into one.",
    )


def _check_sizes(upload: str, sizes: Sequence[tuple[str, int]], limits: Limits) -> None:
    if len(sizes) > limits.upload_files:
        raise _too_many_files(upload, limits)
    if sum(size for _, size in sizes) > limits.unpacked_mib * MIB:
        largest, _ = max(sizes, key=lambda entry: entry[1])
        raise Refusal(
            largest or upload,
            f"The upload unpacks to more than {limits.unpacked_mib} MiB, and this is its largest file.",
            "Shrink it or leave it out.",
        )


def _check_mode(path: str, mode: int) -> None:
    if stat.S_IFMT(mode) not in (0, stat.S_IFREG):
        kind = "a link" if stat.S_ISLNK(mode) else "a device, pipe or socket"
        raise Refusal(path, f"This is {kind}, not a plain file.", "Put a real copy in its place.")


def _check_member(path: str, info: zipfile.ZipInfo) -> None:
    _check_mode(path, info.external_attr >> 16)
    if info.flag_bits & ENCRYPTED_FLAGS:
        raise Refusal(path, "This file is encrypted.", "Make the zip again without a password.")
    if info.compress_type not in SAFE_METHODS:
        method = METHOD_NAMES.get(info.compress_type, f"method {info.compress_type}")
        raise Refusal(
            path,
            f"This file is compressed with {method}, which the arena does not read.",
            "Make the zip again with ordinary Deflate, as `python package.py` does.",
        )


def _check_overlaps(members: Sequence[tuple[str, zipfile.ZipInfo]], data: bytes) -> None:
    end = 0
    for path, info in sorted(members, key=lambda member: member[1].header_offset):
        if info.header_offset < 0:
            raise zipfile.BadZipFile("the start is missing")
        if info.header_offset < end:
            raise Refusal(path, "This file's data overlaps another's in the zip.", REMAKE)
        header_size = LOCAL_HEADER.size + sum(LOCAL_HEADER.unpack_from(data, info.header_offset))
        end = info.header_offset + header_size + info.compress_size


def _inflate(archive: zipfile.ZipFile, path: str, info: zipfile.ZipInfo) -> bytes:
    try:
        with archive.open(info) as member:
            content = member.read(info.file_size + 1)  # a bare read() inflates past the declared size
        if len(content) == info.file_size:
            return content
    except ZIP_ERRORS:
        pass
    raise Refusal(path, "This file is damaged: it doesn't match the size or checksum in the zip.", REMAKE)
