"""The agent as a benchmark knows it: by its content, and with its seed and a researcher's own packages."""

import hashlib
import io
import json
import sysconfig
import zipfile
from pathlib import Path, PurePosixPath

from arena_client.play import agent_host
from arena_client.screen.bundle import AgentCode, pack
from arena_client.screen.filenames import VENV_MARKER
from arena_common.errors import UsageError
from arena_grading.benchmark.plan import Job, Plan

LOADER = "_arena_loader"
CONDA_MARKER = "conda-meta"
OBJECTIVE_FIELDS = ("share_of", "k_from", "k", "turn_limit")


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
    """The folder to import from. `folder` may be a virtual or conda environment."""
    if folder is None:
        return None
    if sandbox != "process":
        raise UsageError(
            "An isolated sandbox can't see --packages; add --sandbox process, which has no isolation."
        )
    version = sysconfig.get_python_version()
    wanted = (
        f"a venv or conda environment of Python {version}, or a folder that `pip install --target` filled"
    )
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder; give --packages {wanted}.")
    if (folder / VENV_MARKER).is_file() or (folder / CONDA_MARKER).is_dir():
        inside = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
        if not inside.is_dir():
            raise UsageError(f"{folder} has no packages for Python {version}; give --packages {wanted}.")
        folder = inside
    if not any(folder.glob("*.py")) and not any(folder.glob("*/*.py")) and not any(folder.glob("*.*-info")):
        raise UsageError(f"{folder} has no Python packages in it; give --packages {wanted}.")
    return str(folder.resolve())


def python_for(packages: str | None) -> Path | None:
    """A conda environment's native libraries load only in its own Python."""
    prefixes = Path(packages).parents[2:3] if packages else ()
    return next((each / "bin/python" for each in prefixes if (each / CONDA_MARKER).is_dir()), None)


def code_for(job: Job, plan: Plan, code: AgentCode) -> AgentCode:
    """With the loader, unless the host would do the same by itself."""
    seed = job.seed % 2**32  # numpy takes no other
    if seed == agent_host.SEED and not (plan.packages or job.told):
        return code
    entry, environment = PurePosixPath(code.entry), plan.environments[job.heat]
    objective = {name: getattr(environment, name) for name in OBJECTIVE_FIELDS} if job.told else None
    settings = {"entry": entry.name, "seed": seed, "packages": plan.packages, "objective": objective}
    name = entry.with_name(LOADER)
    added = {
        f"{name}.py": Path(__file__).with_name("loader.py").read_bytes(),
        f"{name}.json": json.dumps(settings).encode(),
    }
    return AgentCode(pack(_files(code) | added), f"{name}.py")


def _files(code: AgentCode) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(code.bundle)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
