"""The starter kit as this arena serves it: the files of kit/, stamped with its limits and ladder."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import arena_client
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.screen.bundle import pack
from arena_client.stamp import RELEASE, STAMP_FILE, Stamp
from arena_common.files import installed_folder

TOP_FOLDER = "client"
# Named one by one, so that whatever else lies in a checkout's kit/ is never handed out.
LOOSE_FILES = (
    ".gitignore",
    "Makefile",
    "README.md",
    "check.py",
    "compare.py",
    "environments/chain/0001/metadata.json",
    "environments/chain/0001/rule.py",
    "environments/shore/0001/metadata.json",
    "my_agent.py",
    "package.py",
    "submit.py",
    "tests/test_my_agent.py",
)
LIBRARY_FILES = ("**/*.py", "py.typed", "boards/*.json", "report/static/*")


@dataclass(frozen=True)
class Kit:
    version: str
    zip: bytes


def build_kit(url: str, limits: Limits, ladder: Sequence[Environment]) -> Kit:
    files = {name: (installed_folder("arena_kit") / name).read_bytes() for name in LOOSE_FILES}
    library = Path(arena_client.__file__).parent
    for path in (path for pattern in LIBRARY_FILES for path in library.glob(pattern)):
        files[f"arena_client/{path.relative_to(library).as_posix()}"] = path.read_bytes()

    # The address is left out of the hash: a kit is not out of date because the site has moved.
    stamp = Stamp(limits=limits, ladder=tuple(ladder))
    digest = hashlib.sha256(stamp.encode())
    for name in sorted(files):
        digest.update(name.encode() + hashlib.sha256(files[name]).digest())
    stamp = replace(stamp, version=f"{RELEASE}+{digest.hexdigest()[:8]}", url=url)
    files[f"arena_client/{STAMP_FILE}"] = stamp.encode()
    files["KIT_VERSION"] = f"{stamp.version}\n".encode()
    return Kit(stamp.version, pack({f"{TOP_FOLDER}/{name}": data for name, data in files.items()}))
