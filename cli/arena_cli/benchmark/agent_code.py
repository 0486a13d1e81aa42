"""The agent as a benchmark knows it: by its content, and with a researcher's own packages."""

import hashlib
import io
import sysconfig
import zipfile
from pathlib import Path, PurePosixPath

from arena_client.screen.bundle import AgentCode, pack
from arena_client.screen.filenames import VENV_MARKER
from arena_common.errors import UsageError

LOADER_NAME = "_arena_packages.py"
# The host shows an agent no installed package, and no server may change that, so this travels as agent code.
LOADER = """\
import site
site.addsitedir({packages!a})
import {module} as entry
def __getattr__(name):
    return getattr(entry, name)
"""


def content_hash(code: AgentCode) -> str:
    """Of the names and contents alone, so a folder and its zip are the same agent."""
    digest = hashlib.sha256()
    for name, content in sorted(_files(code).items()):
        digest.update(f"{hashlib.sha256(content).hexdigest()}  {name}\n".encode())
    return digest.hexdigest()


def check_apart(agent: Path, out: Path) -> None:
    if agent.is_dir() and out.resolve().is_relative_to(agent.resolve()):
        raise UsageError(
            f"{out} is inside the agent's folder, so the results would become part of the agent; "
            f"give --out a folder outside {agent.resolve()}."
        )


def choose_packages(folder: Path | None, sandbox: str | None) -> str | None:
    """The folder to import from. `folder` may be a virtual environment."""
    if folder is None:
        return None
    if sandbox != "process":
        raise UsageError(
            "An isolated sandbox can't see --packages; add --sandbox process, which has no isolation."
        )
    if (folder / VENV_MARKER).is_file():
        folder = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    if not folder.is_dir():
        raise UsageError(
            f"{folder} is not a folder; give --packages a virtual environment of Python "
            f"{sysconfig.get_python_version()}, or a folder that `pip install --target` filled."
        )
    return str(folder.resolve())


def with_packages(code: AgentCode, packages: str | None) -> AgentCode:
    if packages is None:
        return code
    entry = PurePosixPath(code.entry)
    name, loader = str(entry.with_name(LOADER_NAME)), LOADER.format(packages=packages, module=entry.stem)
    return AgentCode(pack({**_files(code), name: loader.encode()}), name)


def _files(code: AgentCode) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(code.bundle)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
