"""The engine of release 0.1.0, built from this checkout's history."""

import importlib.util
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from arena_common.errors import ArenaError

SOURCE = "c1cf1fb:services/envd/arena_engine/c"
FLAGS = ["-std=c11", "-O3", "-fvisibility=hidden", "-fPIC", "-shared"]  # as its own build had them


def engine() -> Any:
    archive = subprocess.run(["git", "archive", SOURCE], cwd=Path(__file__).parents[2], capture_output=True)
    if archive.returncode:
        raise ArenaError("it needs the repository's history; run `git fetch --unshallow`.")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["tar", "--extract"], input=archive.stdout, cwd=folder, check=True)
        module = Path(folder, "_native.so")
        compiler = ["cc", *sysconfig.get_config_var("CFLAGS").split(), *FLAGS]
        headers = f"-I{sysconfig.get_path('include')}"
        subprocess.run([*compiler, headers, *Path(folder).glob("*.c"), "-lm", "-o", module], check=True)
        spec: Any = importlib.util.spec_from_file_location("first_release._native", module)
        return importlib.util.module_from_spec(spec)
