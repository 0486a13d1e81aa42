"""Other Python versions on this machine, for the kit's tests."""

import functools
import os
import shutil
import subprocess


@functools.cache
def find(version):
    """The interpreter's real path, or None."""
    program = shutil.which(f"python{version}")
    if program is None:
        return None
    variables = {**os.environ, "PYENV_VERSION": version}  # pyenv's shim runs only a selected version
    asked = subprocess.run(
        [program, "-c", "import sys; print(sys.executable)"], env=variables, capture_output=True, text=True
    )
    return asked.stdout.strip() or None
