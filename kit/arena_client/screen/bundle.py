"""The form in which accepted code is stored and sent to a sandbox: a plain zip that we wrote ourselves."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class AgentCode:
    """`entry` is the entry module's path in `bundle`."""

    bundle: bytes
    entry: str


def pack(files: Mapping[str, bytes]) -> bytes:
    """The same files always give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(files):
            info = zipfile.ZipInfo(name)
            info.create_system, info.external_attr = 3, 0o100644 << 16  # a plain Unix file
            archive.writestr(info, files[name], zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def unpack(bundle: bytes, folder: Path) -> None:
    """Only for what `pack` made. An upload goes through the archive reader."""
    with zipfile.ZipFile(io.BytesIO(bundle)) as archive:
        archive.extractall(folder)
