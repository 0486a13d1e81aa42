"""The screen's rules for files that are not source. Content counts as well as the name."""

from __future__ import annotations

import ast
import codecs
import io
import itertools
import pickletools
import posixpath
import re
import zipfile

from arena_client.screen.archive import DIRECTORY_RECORD, SAFE_METHODS, ZIP_ERRORS
from arena_client.screen.findings import NOTE, WARNING, Finding, Refusal

NATIVE, BYTECODE, PICKLE, OPAQUE, READABLE = "native", "bytecode", "pickle", "opaque", "readable"

SUFFIXES = {
    NATIVE: r"\.(so(\.\d+)*|dll|dylib|pyd|exe|wasm)$",
    BYTECODE: r"\.py[co]$",
    PICKLE: r"\.(pkl|pickle|joblib|dill)(\.(gz|bz2|xz|z))?$",
}

REVIEW = "otherwise staff must read the upload before it enters a round."
RULES = {
    NATIVE: (WARNING, "This is native code, which a reviewer cannot read.", f"Use Python instead; {REVIEW}"),
    BYTECODE: (WARNING, "This is bytecode, which a reviewer cannot read.", f"Send the .py instead; {REVIEW}"),
    PICKLE: (
        WARNING,
        "This is or holds a pickle, which can run code when it is loaded.",
        f"Save the data as JSON, or as .npy or .npz without object arrays; {REVIEW}",
    ),
    OPAQUE: (
        NOTE,
        "A reviewer cannot open this file, so staff may ask what it is.",
        "Prefer JSON, CSV, text, .npy or .npz, or leave it out if the agent doesn't need it.",
    ),
}

NATIVE_START = re.compile(
    rb"\x7fELF|\0asm|!<arch>\n|\xfe\xed\xfa[\xce\xcf]|[\xce\xcf]\xfa\xed\xfe|\xca\xfe\xba\xbe|MZ.{62,1024}PE\0\0",
    re.DOTALL,
)
BYTECODE_START = re.compile(rb".[\x0c-\x0f]\r\n[\0-\3]\0\0\0", re.DOTALL)  # a magic number, then flags
CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")

NPY_START = b"\x93NUMPY"
PLAIN_DTYPE = re.compile(r"[<>|=]?[biufcSUVmM]\d*(\[\w+\])?")
LONGEST_HEADER = 10_000  # numpy's own limit
MAX_MEMBERS = 1000
MAX_OPCODES = 200

# What a tool for large files leaves in a folder until it has fetched the file, and the command that does.
POINTERS = (
    (rb"version https://(git-lfs|hawser)\.github\.com/spec/v1\r?\noid ", "a Git LFS pointer", "git lfs pull"),
    (rb"(/|(\.\./)*\.git/)annex/objects/\S+\s*\Z", "a git-annex pointer", "git annex get"),
)


def refuse_pointer(path: str, data: bytes) -> None:
    for start, kind, command in POINTERS:
        if re.match(start, data):
            raise Refusal(
                path,
                f"This is {kind}: a few lines of text that stand in for the real file.",
                f"Run `{command}` in your clone, and make the upload from there. "
                "If the agent doesn't need the file, leave it out.",
            )


def data_finding(path: str, data: bytes) -> Finding | None:
    kind = _kind_by_name(path) or (_kind_of_zip(data) if data.startswith(b"PK\3\4") else _kind(data))
    if kind == READABLE:
        return None
    severity, message, remedy = RULES[kind]
    return Finding(severity, path, 0, message, remedy)


def _kind_by_name(path: str) -> str | None:
    name = posixpath.basename(path).lower()
    return next((kind for kind, suffix in SUFFIXES.items() if re.search(suffix, name)), None)


def _kind(data: bytes) -> str:
    if NATIVE_START.match(data):
        return NATIVE
    if BYTECODE_START.match(data):
        return BYTECODE
    if data.startswith(NPY_START):
        return _kind_of_array(data)
    if _is_pickle(data):
        return PICKLE
    return READABLE if _is_text(data) else OPAQUE


def _kind_of_zip(data: bytes) -> str:
    """An .npz is a zip of arrays; a wheel or a PyTorch checkpoint is a zip of other things."""
    if data.count(DIRECTORY_RECORD) > MAX_MEMBERS:
        return OPAQUE
    kinds = set()
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for info in archive.infolist():
                head = b""
                if info.compress_type in SAFE_METHODS:
                    with archive.open(info) as member:
                        head = member.read(LONGEST_HEADER + 12)
                kinds.add(_kind_by_name(info.filename) or _kind(head))
                if not head.startswith(NPY_START):
                    kinds.add(OPAQUE)
    except ZIP_ERRORS:
        kinds.add(OPAQUE)
    return next((kind for kind in RULES if kind in kinds), READABLE)


def _kind_of_array(data: bytes) -> str:
    start = 10 if data[6:7] == b"\1" else 12
    length = min(int.from_bytes(data[8:start], "little"), LONGEST_HEADER)
    try:
        descriptions = [ast.literal_eval(data[start : start + length].decode("latin-1"))["descr"]]
        dtypes = []
        while descriptions:
            description = descriptions.pop()
            if isinstance(description, list):  # the fields of a structured array
                descriptions += [field[1] for field in description]
            else:
                dtypes.append(description)
        if all(PLAIN_DTYPE.fullmatch(dtype) for dtype in dtypes):
            return READABLE
    except (SyntaxError, ValueError, TypeError, LookupError, MemoryError, RecursionError):
        return OPAQUE
    return PICKLE  # how numpy stores every other dtype


def _is_pickle(data: bytes) -> bool:
    # Some writers put raw arrays between the opcodes, so a clear start is enough.
    has_header = re.match(rb"\x80[\2-\5]", data) is not None
    opcodes = itertools.islice(pickletools.genops(data), 3 if has_header else MAX_OPCODES)
    try:
        names = {opcode.name for opcode, _, _ in opcodes}
    except ValueError:
        return False
    # The old protocols have no header, and a few letters of plain text can pass for opcodes.
    return has_header or (data.endswith(b".") and bool(names & {"PUT", "BINPUT", "REDUCE", "INST"}))


def _is_text(data: bytes) -> bool:
    """In any encoding. Only a byte-order mark tells UTF-16 from an array of 16-bit numbers."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", "replace").encode()
    return CONTROL_BYTE.search(data) is None
