"""Runs the agent host with files behaving as they do on the grader, so that the check fails where it would.

    python -S grader_files.py ROOT HOST ARGUMENT...

ROOT is the unpacked upload. This only catches honest mistakes: it is no sandbox.
"""

from __future__ import annotations

import errno
import faulthandler
import os
import runpy
import sys
from typing import Any

# The variables in which the launcher names this trial's own folder, and the student's home.
SCRATCH, REAL_HOME = "ARENA_SCRATCH", "ARENA_REAL_HOME"
CRASH_REPORT = "crash"  # a file in the first of those

ABSENT, READ_ONLY, WRITABLE = range(3)  # what a folder is on the grader
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT
# For each audit event that changes a file: which arguments are a path, and its folder's descriptor.
CHANGES = {
    "os.mkdir": [(0, 2)],
    "os.remove": [(0, 1)],
    "os.rmdir": [(0, 1)],
    "os.rename": [(0, 2), (1, 3)],
    "os.link": [(1, 3)],
    "os.symlink": [(1, 2)],
    "os.chmod": [(0, 2)],
    "os.utime": [(0, 3)],
}


def is_under(path: str, folder: str) -> bool:
    return os.path.normcase(path + os.sep).startswith(os.path.normcase(os.path.join(folder, "")))


def is_spelt_exactly(path: str, root: str) -> bool:
    """The grader tells Weights.npz from weights.npz, unlike Windows and macOS."""
    folder, name = os.path.split(path)
    return len(path) <= len(root) or (is_spelt_exactly(folder, root) and name in os.listdir(folder))


def needs_wal_files(database: str) -> bool:
    """Even to read a database in WAL mode, SQLite makes two files beside it."""
    try:
        with open(database, "rb") as file:
            header = file.read(20)
    except OSError:
        return False
    is_wal = header.startswith(b"SQLite format 3\0") and header.endswith(b"\2")
    return is_wal and not all(os.path.exists(database + ending) for ending in ("-wal", "-shm"))


class GraderFiles:
    """`folders` says what each is on the grader. The innermost counts, and anywhere else is read-only."""

    def __init__(self, root: str, folders: dict[str, int]) -> None:
        self._root = root
        both_names = {os.path.realpath(folder): kind for folder, kind in folders.items()} | folders
        self._folders = sorted(both_names.items(), key=lambda item: -len(item[0]))

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            self._open(os.fsdecode(arguments[0]), writing=bool(arguments[2] & WRITING))
        elif event in CHANGES:
            for path, descriptor in CHANGES[event]:
                if not isinstance(arguments[path], int) and arguments[descriptor] == -1:
                    self._change(event, os.fsdecode(arguments[path]))
        elif event == "import" and arguments[0] == "sqlite3.dbapi2":
            self._guard_sqlite()

    def _kind(self, path: str) -> int:
        path = os.path.abspath(path)
        if path.startswith("\\\\.\\"):  # a device or a pipe on Windows
            return WRITABLE
        return next((kind for folder, kind in self._folders if is_under(path, folder)), READ_ONLY)

    def _open(self, given: str, *, writing: bool) -> None:
        kind, path = self._kind(given), os.path.abspath(given)
        if writing and kind == READ_ONLY:
            raise OSError(errno.EROFS, "Read-only file system", given)
        is_own = is_under(path, self._root) and os.path.exists(path)
        if kind == ABSENT or (is_own and not is_spelt_exactly(path, self._root)):
            raise FileNotFoundError(errno.ENOENT, "No such file or directory", given)

    def _change(self, event: str, given: str) -> None:
        if self._kind(given) != WRITABLE and not (event == "os.mkdir" and os.path.exists(given)):
            raise OSError(errno.EROFS, "Read-only file system", given)

    def _guard_sqlite(self) -> None:
        """SQLite opens files itself, and permissions don't stop root. So it is asked for read-only access."""
        import _sqlite3
        from pathlib import Path
        from urllib.parse import unquote

        connect = _sqlite3.connect

        def guarded(database: Any, *arguments: Any, **options: Any) -> Any:
            path, query = os.fsdecode(database), ""
            if path.startswith("file:"):
                path, _, query = path.removeprefix("file:").partition("?")
                path = unquote(path.removeprefix("///" if os.name == "nt" else "//"))
            if path in ("", ":memory:") or "mode=memory" in query or self._kind(path) == WRITABLE:
                return connect(database, *arguments, **options)
            if self._kind(path) == ABSENT or ("immutable=" not in query and needs_wal_files(path)):
                raise _sqlite3.OperationalError("unable to open database file")
            read_only = f"{Path(path).absolute().as_uri()}?{query}&mode=ro"  # the last mode counts
            return connect(read_only, *arguments, **{**options, "uri": True})

        vars(_sqlite3)["connect"] = guarded


def graders_folders(root: str, numpy_folder: str, scratch: str | None, home: str | None) -> dict[str, int]:
    library = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    folders = {os.path.dirname(library): ABSENT}
    if home and os.path.dirname(home) != home:  # in a container it may be /
        folders[home] = ABSENT
    python = [os.path.dirname(os.__file__), str(sys.base_prefix), str(sys.base_exec_prefix)]
    upload = [root, os.path.dirname(root)]  # here they are inside a temporary folder, and there they are not
    folders |= dict.fromkeys([*upload, library, os.path.abspath(numpy_folder), *python], READ_ONLY)
    temporary = [os.path.abspath("/tmp"), *([os.path.dirname(scratch)] if scratch else [])]
    return folders | dict.fromkeys(["/dev", *temporary], WRITABLE)


def main(root: str, host: str, entry: str, numpy_folder: str) -> None:
    if sys.platform == "win32":
        import ctypes

        # As counters.run_ahead_of_other_programs does for the referee. A child doesn't inherit it.
        ctypes.windll.kernel32.SetPriorityClass(ctypes.c_void_p(-1), 0x8000)
    scratch, home = os.environ.pop(SCRATCH, None), os.environ.pop(REAL_HOME, None)
    if scratch:  # stderr goes to the terminal, where the launcher can't read it
        faulthandler.enable(os.open(os.path.join(scratch, CRASH_REPORT), os.O_WRONLY | os.O_CREAT))
    sys.addaudithook(GraderFiles(root, graders_folders(root, numpy_folder, scratch, home)).audit)
    sys.argv = [host, entry, numpy_folder]
    runpy.run_path(host, run_name="__main__")


if __name__ == "__main__":
    main(*sys.argv[1:])
