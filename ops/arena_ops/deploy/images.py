"""Builds the two Docker images: the one that agents run in, and the one that the services run in."""

import re
import shutil
import ssl
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from arena_client.limits import GRADER_PYTHON
from arena_common.errors import ArenaError
from arena_common.files import installed_folder
from arena_ops.home import checked_settings
from arena_sandboxd.backends import python_root
from arena_sandboxd.backends.image import LOCAL_BASE, PYTHON_VERSION, build_image
from arena_sandboxd.sandbox import SandboxError

_SOURCE_FOLDERS = (
    "agents",
    "cli",
    "deploy",
    "docs",
    "engine",
    "grading",
    "kit",
    "ops",
    "proto",
    "services",
    "toolkit",
)
_SOURCE_FILES = (
    "LICENSE",
    "MANIFEST.in",
    "README.md",
    "build_stubs.py",
    "constraints.txt",
    "pyproject.toml",
    "setup.py",
)
_BUILT = ("__pycache__", "*.so", "*_pb2*")
# System libraries that wheels may rely on, and libseccomp for pyseccomp.
_LIBRARIES = ("libdl.so.2", "libpthread.so.0", "librt.so.1", "libutil.so.1", "libseccomp.so.2")
# Optional: without these the image still works under Compose, but with no ladder network.
_FOR_THE_LADDER = ("usr/bin/nft", "usr/bin/ip", "usr/bin/setpriv")
_FOR_KUBERNETES = ("usr/bin/bwrap", "bin/sh")
_LDCONFIG = "sbin/ldconfig"


def build_grader_image(tag: str | None, base: str | None, report: Callable[[str], None]) -> None:
    build_image(tag or checked_settings().grader_image, base, report)


def build_services_image(tag: str, base: str | None, report: Callable[[str], None]) -> None:
    """`base` is an image with Python 3.11, "local" for this machine's Python, or None for the default."""
    checkout = installed_folder("arena_deploy").parent
    try:
        if sys.platform != "linux" or sys.version_info[:2] != GRADER_PYTHON:
            raise SandboxError(f"its C engine is compiled here, so use Python {PYTHON_VERSION} on Linux")
        if not (checkout / "constraints.txt").is_file():
            raise SandboxError("it is made from the source, so use the .venv/bin/arena of a checkout")
        with tempfile.TemporaryDirectory(prefix="arena-image-") as name:
            scratch = Path(name)
            report("Building the arena's wheel and fetching the others ...")
            _gather_wheels(checkout, scratch / "source", scratch / "context" / "wheels")
            if base == LOCAL_BASE:
                report("Making a base image of this machine's Python ...")
                _stage_base(scratch / "root")
                base = f"{tag}-base"
                import_image(scratch / "root", base)
            report("Installing them in the image ...")
            _run(
                *("docker", "build", "--network=none", "--force-rm", "--quiet", f"--tag={tag}"),
                f"--file={checkout / 'deploy' / 'services.Dockerfile'}",
                *([f"--build-arg=BASE={base}"] if base else []),
                str(scratch / "context"),
            )
    except (SandboxError, OSError) as error:
        raise ArenaError(f"The image {tag} can't be built: {str(error).rstrip('.')}.") from error
    report(f"Built {tag}.")


def import_image(root: Path, tag: str, *instructions: str) -> None:
    archive = f"{root}.tar"
    _run("tar", "--create", f"--file={archive}", "--owner=0", "--group=0", f"--directory={root}", ".")
    _run("docker", "import", *(f"--change={each}" for each in instructions), archive, tag)


def _gather_wheels(checkout: Path, source: Path, wheels: Path) -> None:
    """Builds from a copy, since setuptools would leave a stale build folder in the checkout and reuse it."""
    for name in _SOURCE_FOLDERS:
        shutil.copytree(checkout / name, source / name, ignore=shutil.ignore_patterns(*_BUILT))
    for name in _SOURCE_FILES:
        shutil.copyfile(checkout / name, source / name)
    _run(
        *(sys.executable, "-m", "pip", "wheel", "--quiet", "--disable-pip-version-check"),
        *(f"--constraint={source / 'constraints.txt'}", f"--wheel-dir={wheels}", str(source), "pip"),
    )
    shutil.copyfile(checkout / "deploy" / "install_services.py", wheels / "install_services.py")


def _stage_base(root: Path) -> None:
    python_root.stage_python(root)
    libraries = next(root.rglob("libc.so.6")).parent.relative_to(root)
    for name in _LIBRARIES:
        _place("/" / libraries / name, root / libraries / name)
    for place in map(Path, (*_FOR_THE_LADDER, *_FOR_KUBERNETES)):
        if program := shutil.which(place.name, path="/usr/sbin:/usr/bin:/sbin:/bin:/usr/local/bin"):
            _place(Path(program), root / place)
            for library in map(Path, re.findall(r"=> (/\S+)", _run("ldd", program))):
                _place(library, root / libraries / library.name)
    if authorities := ssl.get_default_verify_paths().cafile:  # for GitHub's certificate
        _place(Path(authorities), root / ssl.get_default_verify_paths().openssl_cafile.lstrip("/"))
    # ctypes finds libseccomp by asking ldconfig. Ubuntu's is a script around the real one.
    real = Path(f"/{_LDCONFIG}.real")
    _place(real if real.exists() else Path("/", _LDCONFIG), root / _LDCONFIG)
    (root / "etc").mkdir(exist_ok=True)
    for folder in (root, *(path for path in root.rglob("*") if path.is_dir() and path != root / "tmp")):
        folder.chmod(0o755)  # whatever the umask


def _place(source: Path, target: Path) -> None:
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target)


def _run(*command: str) -> str:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode:
        said = " ".join(done.stderr.split())[-400:]
        raise SandboxError(f"{'pip' if command[0] == sys.executable else command[0]} said: {said}")
    return done.stdout
