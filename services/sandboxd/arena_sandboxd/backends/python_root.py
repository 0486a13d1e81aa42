"""Stages a root file system with nothing but this machine's Python, its libraries and numpy."""

import fnmatch
import importlib.util
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import suppress
from pathlib import Path

from arena_sandboxd.sandbox import NUMPY_FOLDER, VIEW, SandboxError

PREFIX = "usr/local"  # Python finds its library relative to its executable, whatever its build prefix
PYTHON = f"/{PREFIX}/bin/python3"

_STDLIB = Path(sysconfig.get_path("stdlib"))
_NEVER_USED = ("*.opt-[12].pyc", "*.a", "*.pyi")
_NOT_FOR_AGENTS = (
    *("site-packages", "dist-packages", "sitecustomize.*", "ensurepip", "config-3*"),
    *("test", "tests", "idlelib", "tkinter", "_tkinter*", "turtledemo"),
)
# Before 2.34 glibc loads these only when it looks a name up, so ldd doesn't list them.
_NAME_LOOKUP = ("libnss_dns.so.2", "libnss_files.so.2", "libresolv.so.2")
# Modules that the keeper, the agent host and typical agents import.
_WARM_UP = """
import os, sys
os.umask(0o022)
sys.path.append(sys.argv[1])
import __future__, ctypes, importlib.util, random, resource, select, signal, struct, traceback, typing
import bisect, copy, dataclasses, fractions, heapq, json, statistics, numpy.random
"""


def numpy_folder() -> Path:
    spec = importlib.util.find_spec("numpy")
    if spec is None or spec.origin is None:
        raise SandboxError("numpy is not installed; run `make setup`")
    return Path(spec.origin).parent.parent


def stage_python(root: Path) -> None:
    """The interpreter and the standard library, with the system libraries that they and numpy load."""
    interpreter = Path(sys.executable).resolve()
    extensions = [*_STDLIB.glob("lib-dynload/*.so"), *(numpy_folder() / "numpy").rglob("*.so")]
    _place(interpreter, root / PYTHON.lstrip("/"))
    _mirror(_STDLIB, root / _staged_stdlib(), _NEVER_USED + _NOT_FOR_AGENTS)
    _stage_libraries(interpreter, [path for path in extensions if "_tkinter" not in path.name], root)
    for mount_point in ("/dev", "/proc", "/tmp", str(VIEW)):
        _make_folder(root / mount_point.lstrip("/"))
    (root / "tmp").chmod(0o1777)  # Docker gives a tmpfs the mode of the folder that it covers


def stage_numpy(root: Path) -> None:
    packages = root / NUMPY_FOLDER.lstrip("/")
    for name in ("numpy", "numpy.libs"):
        if (numpy_folder() / name).is_dir():
            _mirror(numpy_folder() / name, packages / name, _NEVER_USED)
    write_bytecode(packages, home=root / PREFIX)


def write_bytecode(packages: Path, home: Path | None = None) -> None:
    """Sandboxes can't save bytecode, so what is missing or stale would be compiled at every start.

    Python replaces a .pyc by renaming, which leaves the original of a hard link alone.
    """
    environment = {"OPENBLAS_NUM_THREADS": "1"} | ({"PYTHONHOME": str(home)} if home else {})
    command = [sys.executable, "-S", "-P", "-c", _WARM_UP, str(packages)]
    subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=False)


def _staged_stdlib() -> str:
    return f"{PREFIX}/{sys.platlibdir}/{_STDLIB.name}"


def _list_libraries(interpreter: Path, extensions: list[Path]) -> str:
    """What ldd would print, from one run of the loader. ldd itself takes a second over this many files."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        # LD_PRELOAD can't name a path with a space or a colon, so it names links to the folders.
        parents = {path.parent for path in extensions}
        links = {parent: Path(folder, str(number)) for number, parent in enumerate(parents)}
        for parent, link in links.items():
            link.symlink_to(parent)
        preloaded = ":".join(str(links[path.parent] / path.name) for path in extensions)
        variables = os.environ | {"LD_TRACE_LOADED_OBJECTS": "1", "LD_PRELOAD": preloaded}
        # Harmless if the loader ignores LD_TRACE_LOADED_OBJECTS and runs the command.
        command = [str(interpreter), "-S", "-c", ""]
        listing = subprocess.run(command, env=variables, capture_output=True, text=True, check=False).stdout
        for parent, link in links.items():
            listing = listing.replace(f"=> {link}/", f"=> {parent}/")
        return "\n".join(line for line in listing.splitlines() if folder not in line)


def _stage_libraries(interpreter: Path, extensions: list[Path], root: Path) -> None:
    listing = _list_libraries(interpreter, extensions)
    by_name = dict(re.findall(r"^\s+([^/\s]+) => (/.+) \(0x", listing, re.MULTILINE))
    by_path = set(re.findall(r"^\s+(/.+?)(?: => .+)? \(0x", listing, re.MULTILINE))  # the loader, mostly
    if "libc.so.6" not in by_name:
        raise SandboxError(f"{sys.executable} is not linked with glibc; use a Python that is")
    # With no ld.so.cache, the loader looks only in a few folders, and libc's is one of them.
    searched = root / Path(by_name["libc.so.6"]).parent.relative_to("/")
    for name, path in by_name.items():
        if not Path(path).resolve().is_relative_to((numpy_folder() / "numpy.libs").resolve()):
            _place(Path(path), searched / name)
    for name in _NAME_LOOKUP:
        if (library := Path(by_name["libc.so.6"]).with_name(name)).exists():
            _place(library, searched / name)
    base = Path(sys.base_prefix).resolve()
    for path in (Path(os.path.normpath(path)) for path in by_path):
        beside_python = path.name.startswith("libpython") and path.is_relative_to(base)
        _place(path, root / PREFIX / path.relative_to(base) if beside_python else root / str(path)[1:])


def _mirror(source: Path, target: Path, left_out: tuple[str, ...]) -> None:
    is_left_out = re.compile("|".join(map(fnmatch.translate, left_out))).match
    _make_folder(target)
    for entry in os.scandir(source):
        if is_left_out(entry.name):
            continue
        if entry.is_dir():
            _mirror(source / entry.name, target / entry.name, left_out)
        elif entry.is_file():
            _link_or_copy(
                os.path.realpath(entry) if entry.is_symlink() else entry.path, f"{target}/{entry.name}"
            )


def _place(source: Path, target: Path) -> None:
    if not target.exists():
        _make_folder(target.parent)
        _link_or_copy(str(source.resolve()), str(target))


def _link_or_copy(source: str, target: str) -> None:
    """Preserves the modification time, which cached bytecode is checked against."""
    status = os.stat(source)
    open_to_all = 0o555 if status.st_mode & 0o100 else 0o444
    if status.st_mode & open_to_all == open_to_all:
        with suppress(OSError):  # another file system, or another user's file
            os.link(source, target)
            return
    shutil.copyfile(source, target)
    os.chmod(target, open_to_all)
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))


def _make_folder(folder: Path) -> None:
    """Open to all, whatever the umask."""
    if not folder.exists():
        _make_folder(folder.parent)
        folder.mkdir()
        folder.chmod(0o755)
