"""What an .npy or .npz file holds, from its headers alone. No array is loaded, so nothing is unpickled."""

import importlib
import io
import math
import tokenize
import zipfile

from arena_client.screen.archive import DIRECTORY_RECORD, SAFE_METHODS, ZIP_ERRORS
from arena_client.screen.datafiles import LONGEST_HEADER, MAX_MEMBERS, NPY_START
from arena_client.screen.findings import printable

HEAD_BYTES = LONGEST_HEADER + 12
MAX_LISTED = 20
LONGEST_SUMMARY = 200

_BAD_HEADER = (
    ValueError,
    TypeError,
    LookupError,
    SyntaxError,
    tokenize.TokenError,
    MemoryError,
    RuntimeError,
)


def summarise(data: bytes) -> list[str]:
    """A line for each array, and none for a file of another format."""
    if data.startswith(NPY_START):
        return [_summary(data[:HEAD_BYTES], len(data))]
    if not data.startswith(b"PK\3\4") or data.count(DIRECTORY_RECORD) > MAX_MEMBERS:
        return []
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            lines = [_member_summary(archive, member) for member in members[:MAX_LISTED]]
    except (*ZIP_ERRORS, OSError):
        return ["This zip is damaged."]
    more = len(members) - len(lines)
    return [*lines, f"And {more} more."] if more else lines


def _member_summary(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> str:
    head = b""
    if member.compress_type in SAFE_METHODS:
        with archive.open(member) as file:
            head = file.read(HEAD_BYTES)
    name, size = printable(member.filename, LONGEST_SUMMARY), member.file_size
    return f"{name}: {_summary(head, size) if head.startswith(NPY_START) else f'{size:,} bytes, no array.'}"


def _summary(head: bytes, size: int) -> str:
    npy = importlib.import_module("numpy.lib.format")  # slow, and the registry needs numpy nowhere else

    file = io.BytesIO(head)
    try:
        read_header = npy.read_array_header_1_0 if npy.read_magic(file)[0] == 1 else npy.read_array_header_2_0
        shape, _, dtype = read_header(file)
        summary = printable(f"An array of {dtype}, shape {shape}.", LONGEST_SUMMARY)
    except _BAD_HEADER:
        return "An array whose header can't be read."
    if dtype.hasobject:
        return f"{summary} Its objects are a pickle."
    spare = size - file.tell() - math.prod(shape) * dtype.itemsize
    if 0 < spare <= size:
        return f"{summary} {spare:,} bytes follow it that are no part of it."
    return f"{summary} It is cut off." if spare else summary
