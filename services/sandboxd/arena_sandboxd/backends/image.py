"""Builds the grader image."""

import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import certifi
import docker
from docker.errors import APIError

from arena_client.limits import GRADER_NUMPY, GRADER_PYTHON
from arena_common.errors import ArenaError
from arena_common.files import installed_folder
from arena_sandboxd.backends import python_root
from arena_sandboxd.backends.container import ENGINE_ERRORS, connect
from arena_sandboxd.sandbox import SandboxError

LOCAL_BASE = "local"
PYTHON_VERSION = "{}.{}".format(*GRADER_PYTHON)


def dockerfile() -> Path:
    return installed_folder("arena_deploy") / "grader.Dockerfile"


def build_image(tag: str, base: str | None = None, report: Callable[[str], None] = lambda line: None) -> None:
    """`base` is an image with Python 3.11, "local" for this machine's Python, or None for the default."""
    try:
        with closing(connect()) as api, tempfile.TemporaryDirectory(prefix="arena-image-") as scratch:
            context = Path(scratch, "context")
            context.mkdir()
            shutil.copyfile(dockerfile(), context / "Dockerfile")
            shutil.copyfile(certifi.where(), context / "authorities.pem")
            (context / "authorities.pem").chmod(0o644)
            report(f"Fetching numpy {GRADER_NUMPY}")
            _fetch_wheel(api.info()["Architecture"], context / "wheels")
            if base == LOCAL_BASE:
                report("Making a base image of this machine's Python")
                base = _import_local_python(api, Path(scratch))
            _build(api, context, tag, base, report)
    except (SandboxError, *ENGINE_ERRORS) as error:
        cause = f"Docker said: {error.explanation}" if isinstance(error, APIError) else str(error)
        raise ArenaError(f"The image {tag} can't be built: {' '.join(cause.split()).rstrip('.')}.") from error


def _fetch_wheel(architecture: str, folder: Path) -> None:
    command = [
        *(sys.executable, "-m", "pip", "download", f"numpy=={GRADER_NUMPY}", "--dest", str(folder)),
        *("--no-deps", "--only-binary=:all:", "--python-version", PYTHON_VERSION, "--implementation", "cp"),
        *("--platform", f"manylinux2014_{architecture}", "--disable-pip-version-check", "--quiet"),
    ]
    pip = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if pip.returncode:
        said = pip.stderr.strip().rpartition("\n")[2]
        raise SandboxError(f"pip could not fetch numpy ({said}); check that it can reach a package index")


def _import_local_python(api: docker.APIClient, scratch: Path) -> str:
    if sys.platform != "linux" or sys.version_info[:2] != GRADER_PYTHON:
        raise SandboxError(f"a local base needs Python {PYTHON_VERSION} on Linux; name a base image instead")

    def owned_by_root(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid = member.gid = 0
        member.uname = member.gname = ""
        member.mtime = int(member.mtime)  # bytecode is checked against this, so it must not be rounded up
        return member

    python_root.stage_python(scratch / "root")
    with tarfile.open(scratch / "root.tar", "w") as archive:
        archive.add(scratch / "root", ".", filter=owned_by_root)
    progress = api.import_image_from_file(str(scratch / "root.tar"))
    last = json.loads(progress.strip().splitlines()[-1])
    if failure := _failure(last):
        raise SandboxError(f"Docker could not import the base ({failure})")
    return str(last["status"])  # the new image's id


def _build(
    api: docker.APIClient, context: Path, tag: str, base: str | None, report: Callable[[str], None]
) -> None:
    arguments = {"BASE": base} if base else {}
    for event in api.build(
        str(context), tag=tag, buildargs=arguments, network_mode="none", forcerm=True, rm=True, decode=True
    ):
        if failure := _failure(event):
            raise SandboxError(
                f"{failure[-200:]}; the base must be an image with Python {PYTHON_VERSION} that "
                "Docker has or can pull, and `--base local` needs none"
            )
        if line := event.get("stream", "").strip():
            report(line)


def _failure(event: dict[str, Any]) -> str | None:
    """Docker's API deprecates `error` from 1.48 on, and other engines may send only that."""
    if "errorDetail" not in event and "error" not in event:
        return None
    return str(event.get("errorDetail", {}).get("message") or event.get("error") or "Docker gave no reason")
