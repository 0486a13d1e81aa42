"""Runs the agent host with files behaving as they do on the grader, so that the check fails where it would.

    python -S grader_files.py ROOT HOST ARGUMENT...

ROOT is the unpacked upload. This only catches honest mistakes: it is no sandbox.
"""

from __future__ import annotations

import errno
import os
import runpy
import sys
from collections.abc import Callable
from typing import Any

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT
CHANGES = ("os.mkdir", "os.remove", "os.rename", "os.rmdir")


def is_under(path: str, folder: str) -> bool:
    return os.path.normcase(path + os.sep).startswith(os.path.normcase(os.path.join(folder, "")))


def is_spelt_exactly(path: str, root: str) -> bool:
    """The grader tells Weights.npz from weights.npz, unlike Windows and macOS."""
    folder, name = os.path.split(path)
    return len(path) <= len(root) or (is_spelt_exactly(folder, root) and name in os.listdir(folder))


def grader_files(root: str, shared: list[str], private: list[str]) -> Callable[[str, tuple[Any, ...]], None]:
    """An audit hook. The grader has the folders in `shared`, but not those in `private` around them."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if (event != "open" and event not in CHANGES) or isinstance(arguments[0], int):
            return
        given = os.fsdecode(arguments[0])
        path = os.path.abspath(given)
        if is_under(path, root):
            if event == "os.mkdir" and os.path.exists(path):
                return
            if event != "open" or arguments[2] & WRITING:
                if event in ("os.remove", "os.rmdir") and arguments[1] != -1:
                    return  # relative to some other folder's descriptor
                raise OSError(errno.EROFS, "Read-only file system", given)
            missing = os.path.exists(path) and not is_spelt_exactly(path, root)
        else:
            missing = any(is_under(path, folder) for folder in private)
            missing = missing and not any(is_under(path, folder) for folder in shared)
        if missing:
            raise FileNotFoundError(errno.ENOENT, "No such file or directory", given)

    return hook


def main(root: str, host: str, entry: str, numpy_folder: str) -> None:
    if sys.platform == "win32":
        import ctypes

        # As counters.run_ahead_of_other_programs does for the referee. A child doesn't inherit it.
        ctypes.windll.kernel32.SetPriorityClass(ctypes.c_void_p(-1), 0x8000)
    library = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    shared = [library, sys.base_prefix, sys.base_exec_prefix, os.path.abspath(numpy_folder)]
    sys.addaudithook(grader_files(root, shared, private=[os.path.dirname(library)]))
    sys.argv = [host, entry, numpy_folder]
    runpy.run_path(host, run_name="__main__")


if __name__ == "__main__":
    main(*sys.argv[1:])
